"""A store on disk: an Arrow IPC file with a row of verified bytes for each block, then the header.

This module does not load the code that decodes counts, so that planning a run stays quick.
"""

import hashlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

import deflate
import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints
from readtrend.counts.arrow_rows import ArrowRows
from readtrend.counts.header import Header
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.errors import InputError
from readtrend.files import atomic

VERSION, LAYOUT = b"readtrend counts version", b"layout digest"
FORMAT = b"2"
COLUMNS = (
    "header",
    "contig",
    "targets",
    "depth_steps",
    "depth_jumps",
    "edges",
    "cells",
    "alt_marks",
    "other_marks",
    "links",
)
_CRC_BYTES, _ROWS_AT_ONCE = 4, 16


class DamagedStore(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged, or is not a store of counts. Copy it again or, if it lies in a "
            "results folder, delete it and run again."
        )


@contextmanager
def open_rows(path: Path, version: bytes) -> Iterator[ArrowRows]:
    """Open a store of this format version."""
    with path.open("rb", buffering=0) as file:
        try:
            rows = ArrowRows(file)
            if (found := rows.metadata[VERSION]) != version:
                raise InputError(
                    f"{path} has format version {int(found)}, where this readtrend expects "
                    f"{int(version)}. Use the readtrend that wrote it, or a later one."
                )
            yield rows
        except (pa.ArrowException, struct.error, ArithmeticError, LookupError, OSError, ValueError):
            raise DamagedStore(path) from None


def read_rows(
    path: Path, blocks: Sequence[int] | None, *names: str, layout: str | None = None
) -> Iterator[list[Ints]]:
    """The bytes of some columns, given in the file's order, for some blocks or for all."""
    columns = [COLUMNS.index(name) for name in names]
    with open_rows(path, FORMAT) as file:
        seed = layout or file.metadata[LAYOUT].decode()
        wanted = range(file.n_rows - 1) if blocks is None else [b % file.n_rows for b in blocks]
        for first in range(0, len(wanted), _ROWS_AT_ONCE):
            rows = wanted[first : first + _ROWS_AT_ONCE]
            found = file.values(rows, columns)
            content = [[value[_CRC_BYTES:] for value in values] for values in found]
            for (row, name), value, data in zip(
                product(rows, names), chain(*found), chain(*content), strict=True
            ):
                if value[:_CRC_BYTES].tobytes() != _crc(data, seed, row, name):
                    raise DamagedStore(path)
            yield from content


def read_header(path: Path) -> Header:
    ((text,),) = read_rows(path, [-1], "header")
    if not len(text):  # The last rows are lost.
        raise DamagedStore(path)
    return Header.from_json(text.tobytes())


def is_whole(path: Path) -> bool:
    """Whether all of a store passes its checks."""
    try:
        return bool(read_header(path) and sum(1 for _ in read_rows(path, None, *COLUMNS)))
    except InputError:
        return False


def read_blocks(path: Path) -> list[Stretch]:
    """The layout of a store."""
    return [
        Stretch(contig.tobytes().decode(), np.cumsum(targets.view("<i4")).reshape(-1, 2))
        for contig, targets in read_rows(path, None, "contig", "targets")
    ]


class RowWriter:
    """Takes the row of each block in turn, and then the header."""

    def __init__(self, file: pa.ipc.RecordBatchFileWriter, layout: Sequence[Stretch]) -> None:
        self._file, self._blocks, self._rows = file, layout, 0
        self._layout = layout_digest(layout)
        self._digest = hashlib.sha256(self._layout.encode())

    def add(self, row: Mapping[str, bytes]) -> None:
        block = self._blocks[self._rows]
        targets = np.diff(block.targets.ravel(), prepend=0).astype("<i4")
        self._write({"contig": block.contig.encode(), "targets": targets.tobytes(), **row})

    def finish(self, header: Header) -> None:
        header = replace(header, layout=self._layout, digest=self._digest.hexdigest())
        self._write({"header": header.to_json().encode()})

    def _write(self, row: Mapping[str, bytes]) -> None:
        values = []
        for name in COLUMNS:
            data = row.get(name, b"")
            crc = _crc(data, self._layout, self._rows, name)
            self._digest.update(crc)
            values.append(_one_value(crc + data))
        self._file.write_batch(pa.RecordBatch.from_arrays(values, COLUMNS))
        self._rows += 1


@contextmanager
def write_rows(path: Path, layout: Sequence[Stretch]) -> Iterator[RowWriter]:
    metadata = {VERSION: FORMAT, LAYOUT: layout_digest(layout)}
    schema = pa.schema([(name, pa.large_binary()) for name in COLUMNS], metadata)
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as file:
        yield RowWriter(file, layout)


def _crc(data: bytes | Ints, layout: str, row: int, column: str) -> bytes:
    """It covers the value's place too, so that none can pass for another."""
    place = deflate.crc32(f"{layout} {row} {column}".encode())
    return int(deflate.crc32(data, place)).to_bytes(_CRC_BYTES, "little")


def _one_value(data: bytes) -> pa.Array:
    # pyarrow.array would import pandas, which takes as long as counting a small file.
    bounds = np.array([0, len(data)], dtype=np.int64)
    return pa.Array.from_buffers(
        pa.large_binary(), 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )
