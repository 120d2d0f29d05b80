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
from zstandard import ZstdError

from readtrend.arrays import Ints
from readtrend.counts.header import Header
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.errors import InputError
from readtrend.formats.packed import PackedRows, WriteRow, write_packed

VERSION, LAYOUT = b"readtrend counts version", b"layout digest"
FORMAT = b"4"
COMPRESSED_BY_ARROW, WITHOUT_ALIGNERS = b"2", b"3"
"""Earlier formats, which differ in nothing else."""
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
_SIGNS_OF_DAMAGE = (
    *(pa.ArrowException, ZstdError, ArithmeticError, LookupError, MemoryError),
    *(OSError, TypeError, ValueError),
)


class DamagedStore(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path.resolve()} is damaged, or is not a store of counts. Copy it again or, if you "
            "have the alignments that it was counted from, delete it and count again."
        )


@contextmanager
def open_store(
    path: Path, versions: Sequence[bytes], columns: Sequence[int] = ()
) -> Iterator[PackedRows]:
    """Open some columns, or all, of a store of one of these format versions."""
    with pa.OSFile(str(path)) as source:
        try:
            rows = PackedRows(source, columns)
            if (found := rows.about[VERSION]) not in versions:
                raise InputError(
                    f"{path} has format version {int(found)}, where this readtrend expects "
                    f"{int(versions[-1])}. Use the readtrend that wrote it, or a later one."
                )
            yield rows
        except _SIGNS_OF_DAMAGE:
            raise DamagedStore(path) from None


def read_rows(
    path: Path, blocks: Sequence[int] | None, *columns: str, layout: str | None = None
) -> Iterator[list[Ints]]:
    """The bytes of some columns, given in the file's order, for some blocks or for all."""
    wanted = [COLUMNS.index(name) for name in columns]
    with open_store(path, [COMPRESSED_BY_ARROW, WITHOUT_ALIGNERS, FORMAT], wanted) as rows:
        seed, n_rows = layout.encode() if layout else rows.about[LAYOUT], len(rows)
        for row in range(n_rows - 1) if blocks is None else [b % n_rows for b in blocks]:
            values = rows.plain(row) if rows.about[VERSION] == COMPRESSED_BY_ARROW else rows[row]
            content: list[Ints] = [np.frombuffer(v, np.uint8, -1, _CRC_BYTES) for v in values]
            for name, value, data in zip(columns, values, content, strict=True):
                if not value.startswith(_crc(data, seed, row, name)):
                    raise DamagedStore(path)
            yield content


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

    def __init__(self, write: WriteRow, layout: Sequence[Stretch]) -> None:
        self._write_row, self._blocks, self._rows = write, layout, 0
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
            values.append(crc + data)
        self._write_row(values)
        self._rows += 1


@contextmanager
def write_rows(path: Path, layout: Sequence[Stretch]) -> Iterator[RowWriter]:
    about = {VERSION: FORMAT, LAYOUT: layout_digest(layout).encode()}
    with write_packed(path, COLUMNS, about) as write:
        yield RowWriter(write, layout)


def _crc(data: bytes | Ints, layout: bytes, row: int, column: str) -> bytes:
    """It covers the value's place too, so that none can pass for another."""
    place = deflate.crc32(b"%s %d %s" % (layout, row, column.encode()))
    return int(deflate.crc32(data, place)).to_bytes(_CRC_BYTES, "little")
