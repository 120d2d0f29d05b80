"""Write a shard's matrices of sites by people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from readtrend.arrays import NO_MARKS, NO_PHASE, Ints, Marks, Phase
from readtrend.files import atomic
from readtrend.matrices.layout import (
    BAND_SITES,
    EMPTY,
    MAX_DEPTH,
    SCHEMA,
    Cells,
    Shown,
    Totals,
    as_value,
    table_as_value,
    within_limit,
)


class MatrixWriter:
    """Fills a matrix file in order: every band of one run of people, and then of the next."""

    def __init__(self, writer: pa.ipc.RecordBatchFileWriter) -> None:
        self._writer = writer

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

        if (deepest := depth.max(initial=0)) > MAX_DEPTH:
            shown = Shown(*shown[:2], *(scaled(counts, *shown[:2]) for counts in shown[2:]))
            marks = Marks(*marks[:2], *(scaled(counts, *marks[:2]) for counts in marks[2:]))
            depth = within_limit(depth, depth)
        planes = depth, depth >> 8 if deepest > 255 else depth[:0]
        alt = np.bincount(shown.site % BAND_SITES, shown.alt, BAND_SITES)[sites % BAND_SITES]
        totals = Totals(sites, alt.astype(np.int64), depth.sum(axis=1, dtype=np.int64))
        tables: list[Cells] = [totals, shown, marks, phase]
        columns = [
            np.array([first_person]),
            as_value(sites),
            *(as_value(plane.astype(np.uint8, copy=False).ravel()) for plane in planes),
            *map(table_as_value, EMPTY, tables),
        ]
        self._writer.write_batch(pa.record_batch(columns, schema=SCHEMA))


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    schema = SCHEMA.with_metadata({"sites": str(n_sites), "people": str(n_people)})
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as file:
        yield MatrixWriter(file)
