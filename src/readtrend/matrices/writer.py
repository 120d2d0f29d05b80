"""Write a shard's matrices of sites by people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from readtrend.arrays import NO_MARKS, NO_PHASE, Ints, Marks, Phase
from readtrend.formats.packed import WriteRow, write_packed
from readtrend.matrices.layout import (
    BAND_SITES,
    COLUMNS,
    MAX_DEPTH,
    Cells,
    Shown,
    Totals,
    as_planes,
    within_limit,
)


class MatrixWriter:
    """Fills a matrix file in order: every band of one run of people, and then of the next."""

    def __init__(self, write_row: WriteRow) -> None:
        self._write_row = write_row

    def write(self, alt: Ints, depth: Ints, other: Ints) -> None:
        """Write all sites and people at once."""
        for start in range(0, len(depth), BAND_SITES):
            band = np.arange(start, min(start + BAND_SITES, len(depth)))
            self.write_tile(0, band, depth[band], Shown.among(band, alt[band], other[band]))

    def write_tile(
        self,
        first_person: int,
        sites: Ints,
        depth: Ints,
        shown: Shown,
        marks: Marks = NO_MARKS,
        phase: Phase = NO_PHASE,
    ) -> None:
        """Write some `sites` of the next band. The rest have no reads.

        Cells are numbered as in the shard, and those of a site are sorted by person.
        """

        def scaled(counts: Ints, site: Ints, person: Ints) -> Ints:
            return within_limit(
                counts.T, depth[np.searchsorted(sites, site), person - first_person]
            ).T

        depth = np.ascontiguousarray(depth)
        if depth.max(initial=0) > MAX_DEPTH:
            shown = Shown(*shown[:2], *(scaled(counts, *shown[:2]) for counts in shown[2:]))
            marks = Marks(*marks[:2], *(scaled(counts, *marks[:2]) for counts in marks[2:]))
            depth = within_limit(depth, depth)
        alt = np.bincount(shown.site.astype(np.uint8), shown.alt, BAND_SITES)[sites % BAND_SITES]
        totals = Totals(sites, alt.astype(np.int64), depth.sum(axis=1, dtype=np.int64))
        tables: list[Cells] = [totals, shown, marks, phase]
        values = [np.array([first_person, first_person + depth.shape[1]]), depth]
        for table in tables:
            values += table._replace(site=table.site.astype(np.uint8))
        self._write_row(map(as_planes, values))


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    about = {b"sites": b"%d" % n_sites, b"people": b"%d" % n_people}
    with write_packed(path, COLUMNS, about) as write_row:
        yield MatrixWriter(write_row)
