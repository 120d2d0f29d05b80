"""Raw records from a BAM file, found through the linear part of its BAI index."""

import struct
from collections.abc import Generator, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Ints
from readtrend.counting.bgzf import MAX_BLOCK, Chunks, in_chunks, inflate_from
from readtrend.counting.layout import Stretch

Runs = Generator[tuple[slice, Chunks], None, None]
"""Runs of zones, each with the records from the first that may touch it."""

_WINDOW_BITS = 14
_SUMMARY_BIN = 37450


class ContigIndex(NamedTuple):
    """Virtual offsets into the reads of one contig."""

    windows: Ints
    """The first read that overlaps each window of 16 kb. Empty if the contig has no reads."""
    end: int
    """The end of the last read, or 0 if the index does not say."""


def read_bai(path: Path) -> Iterator[ContigIndex]:
    """The index of each contig in turn."""
    index = path.read_bytes()
    int32, bin_header = struct.Struct("<i").unpack_from, struct.Struct("<II").unpack_from
    at = 8
    for _ in range(int32(index, 4)[0]):
        n_bins, at, end = int32(index, at)[0], at + 4, 0
        for _ in range(n_bins):
            number, n_chunks = bin_header(index, at)
            if number == _SUMMARY_BIN:
                (end,) = struct.unpack_from("<q", index, at + 16)
            at += 8 + 16 * n_chunks
        offsets = np.frombuffer(index, "<i8", int32(index, at)[0], at + 4)
        at += 4 + offsets.nbytes
        # Some indexers leave 0 for a window without reads.
        known = offsets[offsets > 0]
        yield ContigIndex(
            np.maximum.accumulate(offsets).clip(known[0]) if len(known) else known, end
        )


def read_bam(path: Path, index: ContigIndex, stretch: Stretch) -> Runs:
    """Read through zones that lie close together in the file, and seek between the others."""
    if not len(index.windows):
        return
    begins = index.windows.take(stretch.starts >> _WINDOW_BITS, mode="clip")
    leaves = index.windows.take((stretch.ends >> _WINDOW_BITS) + 1, mode="clip")
    worth_a_seek = begins[1:] // MAX_BLOCK - leaves[:-1] // MAX_BLOCK > MAX_BLOCK
    with path.open("rb", buffering=MAX_BLOCK) as stream:
        for first, last in pairwise([0, *np.flatnonzero(worth_a_seek) + 1, len(begins)]):
            yield slice(first, last), in_chunks(inflate_from(stream, int(begins[first])))
