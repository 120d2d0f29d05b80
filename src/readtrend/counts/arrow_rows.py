"""Read the values of an Arrow IPC file whose record batches are each one row of binary columns.

pyarrow sets up zstd anew for every buffer, which takes as long as decompressing those of a store.
So the buffers are found by Arrow's File.fbs and Message.fbs, and decompressed in one call.
"""

import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from struct import unpack_from
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints

_ZSTD = pa.Codec("zstd")
# The numbers of the fields in their FlatBuffers tables.
_SCHEMA, _BATCHES, _METADATA, _HEADER, _BUFFERS = 1, 3, 2, 2, 2


class ArrowRows:
    """Nothing is validated here. In a damaged file, reading fails or gives other bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file.fileno(), file.seek(0, os.SEEK_END)
        (length,) = unpack_from("<i", self._read(self._size - 10, 4))
        self._footer = footer = self._read(self._size - 10 - length, length)
        self._batches, pairs = _find(footer, 0, _BATCHES), _find(footer, 0, _SCHEMA, _METADATA)
        self.n_rows = _number(footer, self._batches)
        self.metadata = {
            _text(footer, pair, 0): _text(footer, pair, 1)
            for pair in range(pairs + 4, pairs + 4 + 4 * _number(footer, pairs), 4)
        }

    def values(self, rows: Sequence[int], columns: Sequence[int]) -> list[list[Ints]]:
        """The bytes of some columns, given in ascending order, in each of some rows."""
        parts = [part for row in rows for part in self._buffers(row, columns)]
        ends = [0, *accumulate(int.from_bytes(part[:8], "little") for part in parts)]
        frames = b"".join([part[8:] for part in parts])
        data: Ints = np.frombuffer(_ZSTD.decompress(frames, ends[-1]), dtype=np.uint8)
        values = [data[begin:end] for begin, end in pairwise(ends)]
        return [values[at : at + len(columns)] for at in range(0, len(values), len(columns))]

    def _buffers(self, row: int, columns: Sequence[int]) -> list[memoryview]:
        """Each is the length of its content, and then a zstd frame."""
        start, length = unpack_from("<qi", self._footer, self._batches + 4 + 24 * row)
        message = self._read(start, length)
        buffers = _find(message, 8, _HEADER, _BUFFERS) + 4
        # A column's buffers are its validity, its offsets and its bytes.
        spans = [unpack_from("<qq", message, buffers + 16 * (3 * c + 2)) for c in columns]
        first = spans[0][0]
        body = memoryview(self._read(start + length + first, sum(spans[-1]) - first))
        return [body[at - first : at - first + size] for at, size in spans]

    def _read(self, start: int, length: int) -> bytes:
        return os.pread(self._file, min(length, self._size), start)


def _number(data: bytes, at: int) -> int:
    return int(unpack_from("<i", data, at)[0])


def _find(data: bytes, at: int, *fields: int) -> int:
    """Follow the offset that lies `at` to a table, and on through a field of each table."""
    at += _number(data, at)
    for field in fields:
        at += unpack_from("<H", data, at - _number(data, at) + 4 + 2 * field)[0]
        at += _number(data, at)
    return at


def _text(data: bytes, at: int, field: int) -> bytes:
    at = _find(data, at, field)
    return data[at + 4 : at + 4 + _number(data, at)]
