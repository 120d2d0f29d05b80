"""What one person's reads show in a block of targets, and the same cut to other targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readtrend.arrays import MARKS, Bools, Ints, stack, take
from readtrend.compiled import kernel
from readtrend.counts.alleles import is_indel
from readtrend.counts.layout import BIN, Stretch, shared


class Cells(NamedTuple):
    """The non-reference alleles that some read shows, ordered by position and allele."""

    position: Ints
    allele: Ints
    reads: Ints
    informative: Ints
    """All reads that tell this allele from others."""


class Links(NamedTuple):
    """Pairs of cells that some fragments cover both of, showing one allele or both."""

    cell: Ints
    later_cell: Ints
    together: Ints
    apart: Ints


NO_CELLS = Cells(*np.empty((4, 0), dtype=np.int64))
NO_LINKS = Links(*np.empty((4, 0), dtype=np.int64))


class Counts(NamedTuple):
    depth: Ints
    """Usable bases at each target base."""
    opened: Ints
    """Fragments whose first whole bin is this bin or an earlier one."""
    closed: Ints
    """Fragments whose last whole bin is earlier than this bin."""
    cells: Cells
    marks: Ints | None = None
    """Cells by (the allele's reads, the other reads) by `MARKS`, if they were counted."""
    links: Links = NO_LINKS


def likely(reads: Ints, informative: Ints) -> Bools:
    """Whether reads favour a heterozygote over even the rarest errors."""
    return 10 * reads > informative


def no_reads(block: Stretch) -> Counts:
    opened, closed = np.zeros((2, block.size // BIN), dtype=np.int64)
    marks = np.empty((0, 2, len(MARKS)), dtype=np.int64)
    return Counts(np.zeros(block.target_bases, dtype=np.int32), opened, closed, NO_CELLS, marks)


def join(parts: Sequence[Counts]) -> Counts:
    """The counts of consecutive blocks, as those of one stretch."""
    fragments = np.cumsum([0, *(part.opened[-1] for part in parts)])
    cells = np.cumsum([0, *(len(part.cells.position) for part in parts)])
    marks = [part.marks for part in parts if part.marks is not None]
    return Counts(
        np.concatenate([part.depth for part in parts]),
        np.concatenate([part.opened + n for part, n in zip(parts, fragments, strict=False)]),
        np.concatenate([part.closed + n for part, n in zip(parts, fragments, strict=False)]),
        stack([part.cells for part in parts]),
        np.concatenate(marks) if len(marks) == len(parts) else None,
        stack([_renumbered(part.links, n) for part, n in zip(parts, cells, strict=False)]),
    )


def cut(counts: Counts, source: Stretch, block: Stretch) -> Counts:
    """The counts of a block, from those of another stretch. Beyond that there are no reads."""
    depth, opened, closed, *_ = no_reads(block)
    starts, ends = shared(block.targets, source.targets)
    places = source.target_bases_before(starts), block.target_bases_before(starts)
    _copy_runs(counts.depth, depth, *places, ends - starts)

    starts, ends = shared(*(np.column_stack([s.starts, s.ends]) for s in (block, source)))
    runs = source.offset_of(starts) // BIN, block.offset_of(starts) // BIN, (ends - starts) // BIN
    closed.fill(-1)
    _copy_runs(counts.opened, opened, *runs)
    _copy_runs(counts.closed, closed, *runs)
    opened = np.maximum.accumulate(opened)
    closed = np.where(closed < 0, opened, closed)  # No fragment spans a bin that was not counted.

    first, last = np.searchsorted(counts.cells.position, [block.starts[0], block.ends[-1]])
    position, allele, *_ = take(counts.cells, slice(first, last))
    wanted = np.where(is_indel(allele), block.offset_of(position) >= 0, block.on_target(position))
    rows = first + np.flatnonzero(wanted)
    links = take(
        counts.links, np.isin(counts.links.cell, rows) & np.isin(counts.links.later_cell, rows)
    )
    cell, later_cell = np.searchsorted(rows, links[:2])
    links = links._replace(cell=cell, later_cell=later_cell)
    marks = None if counts.marks is None else counts.marks[rows]
    return Counts(
        depth, opened - closed[0], closed - closed[0], take(counts.cells, rows), marks, links
    )


def _renumbered(links: Links, first: int) -> Links:
    return links._replace(cell=links.cell + first, later_cell=links.later_cell + first)


@kernel
def _copy_runs(source: Ints, target: Ints, starts: Ints, places: Ints, lengths: Ints) -> None:
    for run in range(len(lengths)):
        for i in range(lengths[run]):
            target[np.uint64(places[run] + i)] = source[np.uint64(starts[run] + i)]
