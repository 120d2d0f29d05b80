"""A store on disk: an Arrow IPC file with a row of verified bytes for each block, then the header.

This module does not load the code that decodes counts, so that planning a run stays quick.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import deflate
import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints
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
_CRC_BYTES = 4


class DamagedStore(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged, or is not a store of counts. Copy it again or, if it lies in a "
            "results folder, delete it and run again."
        )


@contextmanager
def open_arrow(
    path: Path, version: bytes, columns: Sequence[int] = ()
) -> Iterator[pa.ipc.RecordBatchFileReader]:
    """Open some columns, or all, of a store of this format version."""
    options = pa.ipc.IpcReadOptions(included_fields=list(columns), use_threads=False)
    with pa.OSFile(str(path)) as source:
        try:
            reader = pa.ipc.open_file(source, options=options)
            found = reader.schema.metadata[VERSION]
            if found != version:
                raise InputError(
                    f"{path} has format version {int(found)}, where this readtrend expects "
                    f"{int(version)}. Use the readtrend that wrote it, or a later one."
                )
            yield reader
        except (pa.ArrowException, ArithmeticError, LookupError, OSError, TypeError, ValueError):
            raise DamagedStore(path) from None


def read_rows(
    path: Path, blocks: Sequence[int] | None, *columns: str, layout: str | None = None
) -> Iterator[list[Ints]]:
    """The bytes of some columns, given in the file's order, for some blocks or for all."""
    with open_arrow(path, FORMAT, [COLUMNS.index(name) for name in columns]) as reader:
        seed = (layout or reader.schema.metadata[LAYOUT].decode()).encode()
        n_rows = reader.num_record_batches
        for block in range(n_rows - 1) if blocks is None else blocks:
            values = reader.get_batch(block % n_rows).columns
            row = [np.frombuffer(value.buffers()[2], dtype=np.uint8) for value in values]
            for name, data in zip(columns, row, strict=True):
                if data[:_CRC_BYTES].tobytes() != _crc(
                    data[_CRC_BYTES:], seed, block % n_rows, name
                ):
                    raise DamagedStore(path)
            yield [data[_CRC_BYTES:] for data in row]


def read_header(path: Path) -> Header:
    ((text,),) = read_rows(path, [-1], "header")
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
            crc = _crc(data, self._layout.encode(), self._rows, name)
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


def _crc(data: bytes | Ints, layout: bytes, row: int, column: str) -> bytes:
    """It covers the value's place too, so that none can pass for another."""
    place = deflate.crc32(b"%s %d %s" % (layout, row, column.encode()))
    return int(deflate.crc32(data, place)).to_bytes(_CRC_BYTES, "little")


def _one_value(data: bytes) -> pa.Array:
    # pyarrow.array would import pandas, which takes as long as counting a small file.
    bounds = np.array([0, len(data)], dtype=np.int64)
    return pa.Array.from_buffers(
        pa.large_binary(), 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )
