"""Turn what is read person by person into the tiles of matrices."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from readtrend.arrays import MARKS, Bools, Ints, Marks, Phase, by_label, take
from readtrend.compiled import kernel
from readtrend.counts.block import Counts, Links, likely
from readtrend.matrices.layout import BAND_SITES, Shown

FOUND_COLUMNS = "row", "person", "alt", "other", "cell"
"""Of a table of what is found in a block of a store. The cell is one of the block's."""
_ROW, _PERSON, _ALT, _OTHER, _CELL = range(len(FOUND_COLUMNS))


class Run:
    """The reads, marks and links of some people. A row is a site of one of the shards."""

    def __init__(self, site_of_row: Ints, most_people: int, most_found: int) -> None:
        self._site_of_row, self._most_found = site_of_row, most_found
        self._depths = np.empty((most_people, len(site_of_row)), dtype=np.uint8)
        room = most_found + len(site_of_row)
        self._found = np.empty((room, len(FOUND_COLUMNS)), dtype=np.int32)
        self._marks = np.empty((2, room, len(MARKS)), dtype=np.uint8)
        self.clear()

    def clear(self) -> None:
        self.people: list[int] = []
        self._linked: list[Ints] = [self._found[:0]]
        self._links: list[Ints] = [np.empty((0, len(Links._fields)), dtype=np.int64)]
        self._cells = self._n_found = 0

    @property
    def is_full(self) -> bool:
        return len(self.people) == len(self._depths) or self._n_found > self._most_found

    def add_block(self, counts: Counts, found: Ints) -> None:
        if len(counts.links.cell):
            links = np.column_stack(counts.links)
            is_linked = np.zeros(len(counts.cells.position), dtype=bool)
            is_linked[links[:, :2]] = True
            linked = found[is_linked[found[:, _CELL]] & (found[:, _ALT] > 0)]
            linked[:, _CELL] += self._cells
            links[:, :2] += self._cells
            self._linked.append(linked)
            self._links.append(links)
            self._cells += len(is_linked)
        first, self._n_found = self._n_found, self._n_found + len(found)
        if counts.marks is None:
            found[:, _CELL] = -1
        else:
            self._marks = self._marks.astype(np.result_type(self._marks, counts.marks), copy=False)
            _copy_marks(counts.marks, found, self._marks, first)
        self._found[first : self._n_found] = found

    def add_person(self, person: int, depth: Ints) -> None:
        """After their blocks."""
        if (deepest := depth.max(initial=0)) > np.iinfo(self._depths.dtype).max:
            wider = np.empty_like(self._depths, np.min_scalar_type(deepest))
            wider[: len(self.people)] = self._depths[: len(self.people)]  # The rest stays unused.
            self._depths = wider
        self._depths[len(self.people)] = depth
        self.people.append(person)

    def likely_rows(self) -> Ints:
        """Those at which somebody may be a carrier."""
        row, person, alt, *_ = self._found[: self._n_found].T
        return np.asarray(row[likely(alt, self._depths[np.searchsorted(self.people, person), row])])

    def tiles(self, with_marks: Bools) -> Iterator[tuple[Ints, Shown, Marks, Phase]]:
        """Of each band of rows. Marks are given only at the rows that are `with_marks`."""
        found, phase = self._found[: self._n_found], self._phase()
        starts, site_of = range(0, len(self._site_of_row), BAND_SITES), self._site_of_row
        bands = (_by_band(rows, len(starts)) for rows in (found[:, _ROW], phase.site))
        phase = phase._replace(site=site_of[phase.site], other_site=site_of[phase.other_site])
        for start, cells, pairs in zip(starts, *bands, strict=True):
            row, person, alt, other, cell = found.take(cells, axis=0).T.copy()
            site = row - (start - site_of[start])
            marked = np.flatnonzero((alt > 0) & (cell >= 0) & with_marks.take(row))
            sides = self._marks.take(cells[marked], axis=1)
            yield (
                self._depths[: len(self.people), start : start + BAND_SITES].T,
                Shown(site, person, alt, other),
                Marks(site[marked], person[marked], *sides),
                take(phase, pairs),
            )

    def _phase(self) -> Phase:
        """Between rows of one shard. An allele of two genes is two rows, each with its links."""
        linked = pd.DataFrame(np.concatenate(self._linked), columns=FOUND_COLUMNS)
        linked["shard"] = linked["row"] - self._site_of_row[linked["row"]]
        later = linked[["shard", "row", "cell"]].set_axis(["shard", "to", "later_cell"], axis=1)
        links = pd.DataFrame(np.concatenate(self._links), columns=Links._fields)
        pairs = links.merge(linked).merge(later)
        rows = np.sort(pairs[["row", "to"]].to_numpy(), axis=1).T
        return Phase(pairs["person"].to_numpy(), *rows, *pairs[["together", "apart"]].to_numpy().T)


@kernel
def _copy_marks(marks: Ints, found: Ints, target: Ints, first: int) -> None:
    for row in range(len(found)):
        cell, place = np.uint32(found[row, _CELL]), np.uint32(first + row)
        for side in range(2):
            for mark in range(len(MARKS)):
                target[side, place, mark] = marks[cell, side, mark]


def _by_band(rows: Ints, n_bands: int) -> Iterator[Ints]:
    """The places of the rows of each band."""
    order, bounds = by_label(rows // BAND_SITES, n_bands)
    return (order[first:last] for first, last in pairwise(bounds))
