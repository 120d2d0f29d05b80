"""Where each counted base sits in the arrays of a store.

Targets are padded, because an indel is judged by the reads around it. Padded targets that touch
form a zone, and the zones of a stretch are laid end to end: a base's place there is its offset.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from readtrend.arrays import Bools, Ints
from readtrend.errors import InputError

PADDING = 40
BIN = 8
"""Bases in a bin, the unit in which the extent of reads is kept."""
BLOCK_BASES = 1 << 17
MAX_ZONE_BASES = 100_000_000


class Stretch:
    """Sorted, disjoint targets on one contig, and the zones around them."""

    def __init__(self, contig: str, targets: Ints) -> None:
        self.contig = contig
        self.targets = targets
        starts = np.maximum(targets[:, 0] - PADDING, 0) // BIN * BIN
        ends = -(-(targets[:, 1] + PADDING) // BIN) * BIN
        gap = starts[1:] > ends[:-1]
        self.first_targets = np.flatnonzero(np.append(True, gap))
        self.starts: Ints = starts[self.first_targets]
        self.ends: Ints = ends[np.append(gap, True)]
        self.offsets: Ints = np.append(0, np.cumsum(self.ends - self.starts))
        self.size = int(self.offsets[-1])
        self.target_bases = int(np.diff(targets).sum())

    def offset_of(self, positions: Ints) -> Ints:
        """The offset of each 0-based position, or -1 outside the zones."""
        zone = np.searchsorted(self.starts, positions, side="right") - 1
        inside = (zone >= 0) & (positions < self.ends[zone])
        return np.where(inside, self.offsets[zone] + positions - self.starts[zone], -1)

    def zone_of(self, offsets: Ints) -> Ints:
        return np.searchsorted(self.offsets, offsets, side="right") - 1

    def position_of(self, offsets: Ints) -> Ints:
        zone = self.zone_of(offsets)
        return self.starts[zone] + offsets - self.offsets[zone]

    def on_target(self, positions: Ints) -> Bools:
        edges_passed = np.searchsorted(self.targets.ravel(), positions, side="right")
        return (edges_passed % 2).astype(bool)

    def target_offsets(self) -> Ints:
        """The offset of every target base, in order."""
        lengths = self.targets[:, 1] - self.targets[:, 0]
        skipped = self.offset_of(self.targets[:, 0]) + lengths - np.cumsum(lengths)
        offsets: Ints = np.arange(lengths.sum()) + np.repeat(skipped, lengths)
        return offsets

    def target_bases_before(self, positions: Ints) -> Ints:
        """How many target bases precede each position: for one on target, its place among them."""
        starts, ends = self.targets.T
        target = np.maximum(np.searchsorted(starts, positions, side="right") - 1, 0)
        rest = ends[target] - np.clip(positions, starts[target], ends[target])
        before: Ints = np.cumsum(ends - starts)[target] - rest
        return before

    def split(self, bases: int) -> list["Stretch"]:
        """Cut between zones, into parts of about this many bases."""
        first_zones = np.flatnonzero(np.diff(self.offsets[:-1] // bases)) + 1
        parts = np.split(self.targets, self.first_targets[first_zones])
        return [Stretch(self.contig, part) for part in parts]


def read_layout(targets_bed: Path) -> list[Stretch]:
    """The blocks of a store, for a sorted and merged BED file of three columns."""
    rows = (line.split("\t") for line in targets_bed.read_text().splitlines())
    return list(lay_out((contig, int(start), int(end)) for contig, start, end in rows))


def lay_out(targets: Iterable[tuple[str, int, int]]) -> Iterator[Stretch]:
    """The blocks of a store, for sorted and merged targets."""
    for contig, rows in groupby(targets, key=lambda row: row[0]):
        whole = Stretch(contig, np.array([row[1:] for row in rows], dtype=np.int64))
        if (whole.ends - whole.starts).max() > MAX_ZONE_BASES:
            raise InputError(
                f"The genes cover more than {MAX_ZONE_BASES:,} bases of {contig} without a gap. "
                "Give exons, or analyse the contig in parts."
            )
        yield from whole.split(BLOCK_BASES)
