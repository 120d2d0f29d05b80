"""Write and read a shard's matrices of sites by people."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints, Marks, Phase, Reads, stack, take
from readtrend.files import atomic
from readtrend.matrices import layout
from readtrend.matrices.layout import BAND_SITES, NO_MARKS, NO_PHASE, SCHEMA

MAX_DEPTH = np.iinfo(np.uint16).max
COVERED_DEPTH = 8
"""The depth from which a base counts as covered."""

_BANDS_KEPT = 3
_TOTALS = ("alt_total", "depth_total", "other_total")


class MatrixFile:
    """Reads a slice of rows, or rows in ascending order.

    The latest bands are kept, so gene after gene unpacks each once.
    """

    def __init__(self, path: Path) -> None:
        self._file = pa.OSFile(str(path))
        size = pa.ipc.open_file(self._file).schema.metadata
        self.shape = int(size[b"sites"]), int(size[b"people"])
        self._n_bands = -(-self.shape[0] // BAND_SITES)
        self._reader, self._totals = cache(self._open_columns), cache(self._totals_of_band)
        self._counts = lru_cache(3 * _BANDS_KEPT)(self._counts_of_band)
        self._marks = lru_cache(_BANDS_KEPT)(self._marks_of_band)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._counts.cache_clear()
        self._marks.cache_clear()

    def counts(self, rows: slice | Ints) -> tuple[Ints, Ints, Ints]:
        """Alt, depth and the reads of further alternates, as counted. The rest are reference."""
        return self._matrix("alt", rows), self._matrix("depth", rows), self._matrix("other", rows)

    def reads(self, rows: slice | Ints) -> Reads:
        """Reads as those of two alleles, of which the rarer is exactly one allele of the site.

        Further alternates side with the reference, unless the site's own has most of the reads.
        Then the reference is the allele that is tested, and their carriers must not pass for its.
        """
        rows = self._numbers(rows)
        alt_total, depth_total, other_total = self._totals_of(rows)
        alt, joined = self._matrix("alt", rows), (2 * alt_total > depth_total) & (other_total > 0)
        alt[joined] += self._matrix("other", rows[joined])
        return Reads(alt, self._matrix("depth", rows))

    def totals(self) -> Reads:
        """Each site's alt and depth, as counted, summed over people. No matrix is unpacked."""
        alt, depth, _ = self._totals_of(slice(None))
        return Reads(alt, depth)

    def marks(self, rows: slice | Ints) -> Marks:
        """Sorted by site, which is the place in `rows`, and then by person."""
        rows, parts = self._numbers(rows), [NO_MARKS]
        for band, places, within in self._by_band(rows):
            marks = self._marks(band)
            starts, ends = np.searchsorted(marks.site, [within, within + 1])
            sizes = ends - starts
            cells = np.arange(sizes.sum()) + np.repeat(ends - np.cumsum(sizes), sizes)
            site = np.repeat(np.arange(places.start, places.stop, dtype=np.int32), sizes)
            parts.append(take(marks, cells)._replace(site=site))
        return stack(parts)

    def phase(self) -> Phase:
        """Of the whole shard."""
        parts = [NO_PHASE]
        for band in range(self._n_bands):
            for within, run in self._runs(band, "phase"):
                site, person, *others = layout.as_cells(within, run["phase"])
                parts.append(Phase(person, band * BAND_SITES + site, *others))
        return stack(parts)

    def _totals_of(self, rows: slice | Ints) -> Ints:
        parts = (self._totals(band)[:, within] for band, _, within in self._by_band(rows))
        return np.hstack([np.zeros((len(_TOTALS), 0), dtype=int), *parts])

    def _matrix(self, name: str, rows: slice | Ints) -> Ints:
        matrix = np.empty((len(self._numbers(rows)), self.shape[1]), dtype=np.uint16)
        for band, places, within in self._by_band(rows):
            self._counts(name, band).take(within, axis=0, out=matrix[places], mode="clip")
        return matrix

    def _numbers(self, rows: slice | Ints) -> Ints:
        return np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows

    def _by_band(self, rows: slice | Ints) -> Iterator[tuple[int, slice, Ints]]:
        """Each band that holds some of the rows, with their places in `rows` and in the band."""
        bands, within = np.divmod(self._numbers(rows), BAND_SITES)
        for first, last in pairwise([*np.flatnonzero(np.diff(bands, prepend=-1)), len(bands)]):
            yield int(bands[first]), slice(first, last), within[first:last]

    def _open_columns(self, *names: str) -> pa.ipc.RecordBatchFileReader:
        fields = [SCHEMA.names.index(name) for name in ("site", *names)]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        return pa.ipc.open_file(self._file, options=options)

    def _runs(self, band: int, *names: str) -> Iterator[tuple[Ints, pa.RecordBatch]]:
        """Some columns of a band for each run of people, with the places of its rows."""
        reader = self._reader(*names)
        for batch in range(band, reader.num_record_batches, self._n_bands):
            if (run := reader.get_batch(batch)).num_rows:
                yield run["site"].to_numpy() % BAND_SITES, run

    def _counts_of_band(self, name: str, band: int) -> Ints:
        matrix = np.zeros((BAND_SITES, self.shape[1]), dtype=np.uint16)
        for within, run in self._runs(band, "first_person", name):
            counts = run[name].values.to_numpy().reshape(len(within), -1)
            first = run["first_person"][0].as_py()
            matrix[within, first : first + counts.shape[1]] = counts
        return matrix

    def _totals_of_band(self, band: int) -> Ints:
        totals = np.zeros((len(_TOTALS), BAND_SITES), dtype=int)
        for within, run in self._runs(band, *_TOTALS):
            totals[:, within] += [run[name].to_numpy() for name in _TOTALS]
        return totals

    def _marks_of_band(self, band: int) -> Marks:
        runs = self._runs(band, "marks")
        marks = stack([NO_MARKS, *(Marks(*layout.as_cells(at, run["marks"])) for at, run in runs)])
        return take(marks, np.argsort(marks.site.astype(np.uint16), kind="stable"))


class MatrixWriter:
    """Fills a matrix file in order: every band of one run of people, and then of the next."""

    def __init__(self, writer: pa.ipc.RecordBatchFileWriter) -> None:
        self._writer = writer

    def write(
        self,
        alt: Ints,
        depth: Ints,
        other: Ints,
        *,
        first_person: int = 0,
        marks: Marks | None = None,
        phase: Phase | None = None,
    ) -> None:
        """Write all sites of a run. The sites and people of `marks` and `phase` are the shard's."""
        marks, phase = marks or NO_MARKS, phase or NO_PHASE
        marks = take(marks, np.lexsort([marks.person, marks.site]))
        phase = take(phase, np.lexsort([phase.other_site, phase.person, phase.site]))
        marked_depth = depth[marks.site, marks.person - first_person, None]
        marks = Marks(marks.site, marks.person, *_narrowed(marked_depth, marks.alt, marks.rest))
        sites = np.arange(len(depth))
        for band in (slice(start, start + BAND_SITES) for start in sites[::BAND_SITES]):
            counts = alt[band], depth[band], other[band]
            self.write_band(sites[band], counts, first_person, marks, phase)

    def write_band(
        self,
        sites: Ints,
        counts: tuple[Ints, ...],
        first_person: int = 0,
        marks: Marks = NO_MARKS,
        phase: Phase = NO_PHASE,
    ) -> None:
        """Write the alt, depth and other of some `sites` of the next band. The rest have none."""
        matrices = _narrowed(counts[1], *counts)
        ends = np.arange(len(sites) + 1, dtype=np.int32) * np.int32(counts[1].shape[1])
        phased = [phase.person, phase.other_site, phase.together, phase.apart]
        columns = [
            sites.astype(np.int32),
            np.full(len(sites), first_person, dtype=np.int32),
            *(pa.ListArray.from_arrays(ends, matrix.ravel()) for matrix in matrices),
            layout.as_lists(sites, marks.site, list(marks[1:]), layout.MARKED),
            layout.as_lists(sites, phase.site, phased, layout.PHASED),
            *(matrix.sum(axis=1, dtype=np.int64) for matrix in matrices),
        ]
        self._writer.write_batch(pa.record_batch(columns, schema=SCHEMA))


def _narrowed(depth: Ints, *counts: Ints) -> list[Ints]:
    """Counts too deep for 16 bits are scaled down, keeping their shares of the depth."""
    if depth.max(initial=0) > MAX_DEPTH:
        counts = tuple(c.astype(np.int64) * MAX_DEPTH // depth.clip(MAX_DEPTH) for c in counts)
    return [each.astype(np.uint16, order="C", copy=False) for each in counts]


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    schema = SCHEMA.with_metadata({"sites": str(n_sites), "people": str(n_people)})
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as file:
        yield MatrixWriter(file)
