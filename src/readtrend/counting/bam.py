"""Raw BAM records, inflated by libdeflate and found through the linear part of a BAI index."""

import struct
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO

import deflate
import numpy as np

from readtrend.arrays import Ints
from readtrend.counting.layout import Stretch

Chunks = Iterator[list[bytes]]
"""Consecutive pieces of a stream of records, a few at a time."""

_WINDOW_BITS = 14
_BLOCK_HEADER = 18
_MAX_BLOCK = 1 << 16
_CHUNK_BLOCKS = 16


def inflate(stream: BinaryIO) -> Iterator[bytes]:
    """The content of each BGZF block from here on."""
    while header := stream.read(_BLOCK_HEADER):
        if header[:2] + header[12:14] != b"\x1f\x8bBC":
            raise ValueError("no compressed block starts where one should")
        size = int.from_bytes(header[16:], "little") + 1
        block = header + stream.read(size - _BLOCK_HEADER)
        if len(block) < size:
            raise ValueError("the last block is cut short")
        if any(block[-4:]):
            try:
                yield deflate.gzip_decompress(block)
            except deflate.DeflateError:
                raise ValueError("a compressed block is damaged") from None


def in_chunks(blocks: Iterator[bytes], skip: int) -> Chunks:
    """Group blocks, less their first bytes. Chunks start small, since the reader may stop soon."""
    taken = 0
    while chunk := list(islice(blocks, min(1 + taken // 8, _CHUNK_BLOCKS))):
        taken += len(chunk)
        while skip and chunk:
            first = chunk.pop(0)
            if len(first) > skip:
                chunk.insert(0, first[skip:])
            skip = max(skip - len(first), 0)
        yield chunk


def read_linear_index(path: Path) -> list[Ints]:
    """For each contig, the virtual offset of the first read that overlaps each 16 kb window."""
    index = path.read_bytes()
    int32 = struct.Struct("<i").unpack_from
    contigs: list[Ints] = []
    at = 8
    for _ in range(int32(index, 4)[0]):
        n_bins, at = int32(index, at)[0], at + 4
        for _ in range(n_bins):
            at += 8 + 16 * int32(index, at + 4)[0]
        offsets = np.frombuffer(index, "<i8", int32(index, at)[0], at + 4)
        at += 4 + offsets.nbytes
        # Some indexers leave 0 for a window without reads.
        filled = offsets[offsets > 0]
        contigs.append(np.maximum.accumulate(offsets).clip(filled[0]) if len(filled) else filled)
    return contigs


def read_bam(path: Path, linear: Ints, stretch: Stretch) -> Iterator[tuple[slice, Chunks]]:
    """For each run of nearby zones, the records from the first that may touch it."""
    first_windows = stretch.starts >> _WINDOW_BITS
    begins = linear[first_windows[first_windows < len(linear)]]
    if not len(begins):
        return
    next_windows = (stretch.ends[: len(begins) - 1] >> _WINDOW_BITS) + 1
    leaves = linear[np.minimum(next_windows, len(linear) - 1)]
    worth_a_seek = (begins[1:] >> 16) - (leaves >> 16) > _MAX_BLOCK
    with path.open("rb", buffering=_MAX_BLOCK) as stream:
        for first, last in pairwise([0, *np.flatnonzero(worth_a_seek) + 1, len(begins)]):
            block, skip = divmod(int(begins[first]), 1 << 16)
            stream.seek(block)
            yield slice(first, last), in_chunks(inflate(stream), skip)
