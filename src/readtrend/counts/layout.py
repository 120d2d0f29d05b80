"""Where each counted base sits in the arrays of a store.

Targets are padded, because an indel is judged by the reads around it. Padded targets that touch
form a zone, and the zones of a stretch are laid end to end: a base's place there is its offset.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from readtrend.arrays import Bools, Ints, ranges
from readtrend.errors import InputError

PADDING = 40
BIN = 8
"""Bases in a bin, the unit in which the extent of reads is kept."""
BLOCK_BASES = 1 << 18
MAX_BLOCK_BASES = 100_000_000
PHASE_REACH = 500
"""How far apart two alleles may be for their phase to be kept. No such pair lies in two blocks."""


class Stretch:
    """Sorted, disjoint targets on one contig, and the zones around them."""

    def __init__(self, contig: str, targets: Ints, padding: int = PADDING) -> None:
        self.contig = contig
        self.targets = targets
        starts = np.maximum(targets[:, 0] - padding, 0) // BIN * BIN
        ends = -(-(targets[:, 1] + padding) // BIN) * BIN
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
        starts, ends = self.targets.T
        return ranges(self.offset_of(starts), ends - starts)

    def target_bases_before(self, positions: Ints) -> Ints:
        """How many target bases precede each position: for one on target, its place among them."""
        starts, ends = self.targets.T
        target = np.maximum(np.searchsorted(starts, positions, side="right") - 1, 0)
        rest = ends[target] - np.clip(positions, starts[target], ends[target])
        before: Ints = np.cumsum(ends - starts)[target] - rest
        return before

    def split(self, bases: int) -> list["Stretch"]:
        """Cut between distant zones, into parts of about this many bases."""
        distant = np.flatnonzero(self.starts[1:] - self.ends[:-1] > PHASE_REACH) + 1
        first_zones = distant[np.diff(self.offsets[distant] // bases, prepend=0) > 0]
        parts = np.split(self.targets, self.first_targets[first_zones])
        return [Stretch(self.contig, part) for part in parts]


def joined(blocks: Sequence[Stretch], padding: int = PADDING) -> Stretch:
    """Consecutive blocks of one contig, as one stretch."""
    return Stretch(blocks[0].contig, np.concatenate([block.targets for block in blocks]), padding)


def by_contig(layout: Iterable[Stretch]) -> dict[str, Ints]:
    """The targets on each contig."""
    contigs = groupby(layout, key=lambda block: block.contig)
    return {contig: np.concatenate([b.targets for b in blocks]) for contig, blocks in contigs}


def shared(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """The starts and ends of what two tables of sorted, disjoint intervals have in common."""
    first = np.searchsorted(other[:, 1], one[:, 0], side="right")
    overlaps = np.searchsorted(other[:, 0], one[:, 1]) - first
    one, other = np.repeat(one, overlaps, axis=0), other[ranges(first, overlaps)]
    return np.maximum(one[:, 0], other[:, 0]), np.minimum(one[:, 1], other[:, 1])


def layout_digest(layout: Iterable[Stretch]) -> str:
    blocks = (block.contig.encode() + block.targets.astype("<i8").tobytes() for block in layout)
    return hashlib.sha256(b"".join(blocks)).hexdigest()


def read_layout(targets_bed: Path) -> list[Stretch]:
    """The blocks of a store, for a sorted and merged BED file of three columns."""
    rows = (line.split("\t") for line in targets_bed.read_text().splitlines())
    return list(lay_out((contig, int(start), int(end)) for contig, start, end in rows))


def lay_out(targets: Iterable[tuple[str, int, int]]) -> Iterator[Stretch]:
    """The blocks of a store, for sorted and merged targets."""
    for contig, rows in groupby(targets, key=lambda row: row[0]):
        whole = Stretch(contig, np.array([row[1:] for row in rows], dtype=np.int64))
        blocks = whole.split(BLOCK_BASES)
        if max(block.size for block in blocks) > MAX_BLOCK_BASES:
            raise InputError(
                f"The genes cover more than {MAX_BLOCK_BASES:,} bases of {contig} without a gap. "
                "Give exons, or analyse the contig in parts."
            )
        yield from blocks
