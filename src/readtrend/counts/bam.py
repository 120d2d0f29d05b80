"""Raw records from a BAM file, found through the linear part of its BAI index."""

import struct
from collections.abc import Callable, Generator, Iterator
from io import BufferedReader
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.alignment import STALE_INDEX, Alignment, UnusableAlignment
from readtrend.counts.bgzf import MAX_BLOCK, inflate_from
from readtrend.counts.indexes import read_bai
from readtrend.counts.layout import Stretch

Runs = Generator[tuple[slice, Iterator[bytearray]], None, None]
"""Runs of zones, each with the records from the first that may touch it."""
Reader = Callable[[str, Stretch], Runs]
"""Reads a stretch of a contig, which it takes by the file's name for it."""

_WINDOW_BITS = 14


def bai_reader(file: Alignment) -> Reader:
    try:
        windows = dict(zip(file.lengths, read_bai(file.index), strict=False))
    except (struct.error, ValueError):
        raise UnusableAlignment(file.path, STALE_INDEX) from None
    return lambda contig, stretch: _read(file.path, windows.get(contig, np.empty(0, int)), stretch)


def _read(path: Path, windows: Ints, stretch: Stretch) -> Runs:
    """Read through zones that lie close together in the file, and seek between the others."""
    if not len(windows):
        return
    begins = windows.take(stretch.starts >> _WINDOW_BITS, mode="clip")
    leaves = windows.take((stretch.ends >> _WINDOW_BITS) + 1, mode="clip")
    worth_a_seek = begins[1:] // MAX_BLOCK - leaves[:-1] // MAX_BLOCK > MAX_BLOCK
    with path.open("rb", buffering=2 * MAX_BLOCK) as file:
        stream = cast(BufferedReader, file)
        for first, last in pairwise([0, *np.flatnonzero(worth_a_seek) + 1, len(begins)]):
            yield slice(first, last), inflate_from(stream, int(begins[first]))
