"""A shard's read counts on disk: an Arrow table with a row for each site and run of people.

Each record batch is a band of sites for one run. The bands of a run follow each other, so a file
can be written person by person and read site by site, with no index.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from readtrend.arrays import MARKS, Ints, Marks, Phase, Reads, stack, take
from readtrend.files import atomic

BAND_SITES = 256
MAX_DEPTH = np.iinfo(np.uint16).max
COVERED_DEPTH = 8
"""The depth from which a base counts as covered."""

_BY_PERSON, _BY_MARK = pa.list_(pa.uint16()), pa.list_(pa.uint16(), len(MARKS))
_MARKED = pa.struct({"person": pa.int32(), "alt": _BY_MARK, "rest": _BY_MARK})
_PHASED = pa.struct(dict.fromkeys(["person", "other_site", "together", "apart"], pa.int32()))
_SCHEMA = pa.schema(
    {"site": pa.int32(), "first_person": pa.int32()}
    | dict.fromkeys(["alt", "depth", "other"], _BY_PERSON)
    | {"marks": pa.list_(_MARKED), "phase": pa.list_(_PHASED)}
)
_NONE = np.zeros(0, dtype=np.int32)
_NO_MARKS = Marks(_NONE, _NONE, *np.zeros((2, 0, len(MARKS)), dtype=np.uint16))
_NO_PHASE = Phase(_NONE, _NONE, _NONE, _NONE, _NONE)
_BANDS_KEPT = 3


class MatrixFile:
    """Reads a slice of rows, or rows in ascending order. Reference reads are depth - alt - other.

    The latest bands are kept, so gene after gene unpacks each once.
    """

    def __init__(self, path: Path) -> None:
        self._file = pa.OSFile(str(path))
        self._readers = {name: _column_reader(self._file, name) for name in _SCHEMA.names[2:]}
        size = self._readers["depth"].schema.metadata
        self.shape = int(size[b"sites"]), int(size[b"people"])
        self._n_bands = -(-self.shape[0] // BAND_SITES)
        self._counts = lru_cache(2 * _BANDS_KEPT)(self._counts_of_band)
        self._marks = lru_cache(_BANDS_KEPT)(self._marks_of_band)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._counts.cache_clear()
        self._marks.cache_clear()

    def reads(self, rows: slice | Ints) -> Reads:
        """Alternate and informative reads."""
        return Reads(self._matrix("alt", rows), self._matrix("depth", rows))

    def other(self, rows: slice | Ints) -> Ints:
        """Reads of further alternate alleles."""
        return self._matrix("other", rows)

    def marks(self, rows: slice | Ints) -> Marks:
        """Sorted by site, which is the place in `rows`, and then by person."""
        parts = [_NO_MARKS]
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
        parts = [_NO_PHASE]
        for band in range(self._n_bands):
            for run in self._runs("phase", band):
                site, (person, *others) = _cells(run)
                parts.append(Phase(person, band * BAND_SITES + site, *others))
        return stack(parts)

    def _matrix(self, name: str, rows: slice | Ints) -> Ints:
        bands = list(self._by_band(rows))
        matrix = np.empty((bands[-1][1].stop if bands else 0, self.shape[1]), dtype=np.uint16)
        for band, places, within in bands:
            self._counts(name, band).take(within, axis=0, out=matrix[places], mode="clip")
        return matrix

    def _by_band(self, rows: slice | Ints) -> Iterator[tuple[int, slice, Ints]]:
        """Each band that holds some of the rows, with their places in `rows` and in the band."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.shape[0]))
        elif len(rows) and not 0 <= np.min(rows) <= np.max(rows) < self.shape[0]:
            raise IndexError(f"the file has {self.shape[0]} rows")
        bands, within = np.divmod(rows, BAND_SITES)
        for first, last in pairwise([*np.flatnonzero(np.diff(bands, prepend=-1)), len(rows)]):
            yield int(bands[first]), slice(first, last), within[first:last]

    def _runs(self, name: str, band: int) -> Iterator[pa.ListArray]:
        reader = self._readers[name]
        for batch in range(band, reader.num_record_batches, self._n_bands):
            yield reader.get_batch(batch).column(0)

    def _counts_of_band(self, name: str, band: int) -> Ints:
        runs = self._runs(name, band)
        return np.hstack([run.values.to_numpy().reshape(len(run), -1) for run in runs])

    def _marks_of_band(self, band: int) -> Marks:
        runs = map(_cells, self._runs("marks", band))
        marks = stack([Marks(site, *fields) for site, fields in runs])
        return take(marks, np.argsort(marks.site.astype(np.uint16), kind="stable"))


def _column_reader(file: pa.OSFile, name: str) -> pa.ipc.RecordBatchFileReader:
    only = pa.ipc.IpcReadOptions(included_fields=[_SCHEMA.names.index(name)], use_threads=False)
    return pa.ipc.open_file(file, options=only)


def _cells(lists: pa.ListArray) -> tuple[Ints, list[Ints]]:
    """For each item of a column of lists: its row, and its fields."""
    fields = [
        field.values.to_numpy().reshape(-1, len(MARKS))
        if field.type == _BY_MARK
        else field.to_numpy()
        for field in lists.values.flatten()
    ]
    return lists.value_parent_indices().to_numpy(), fields


class MatrixWriter:
    """Fills a matrix file in order: every site of one run of people, and then of the next."""

    def __init__(self, writer: pa.ipc.RecordBatchFileWriter) -> None:
        self._writer = writer

    def write(
        self,
        alt: Ints,
        depth: Ints,
        other: Ints,
        *,
        first_site: int = 0,
        first_person: int = 0,
        marks: Marks | None = None,
        phase: Phase | None = None,
    ) -> None:
        """Write whole bands. The sites and people of `marks` and `phase` are the shard's."""
        assert first_site % BAND_SITES == 0
        marks, phase = marks or _NO_MARKS, phase or _NO_PHASE
        marks = take(marks, np.lexsort([marks.person, marks.site]))
        phase = take(phase, np.lexsort([phase.other_site, phase.person, phase.site]))
        marked_depth = depth[marks.site - first_site, marks.person - first_person, None]
        marked = [marks.person, *_narrowed(marked_depth, marks.alt, marks.rest)]
        phased = [phase.person, phase.other_site, phase.together, phase.apart]
        for start in range(0, len(depth), BAND_SITES):
            band = slice(start, start + BAND_SITES)
            counts = _narrowed(depth[band], alt[band], depth[band], other[band])
            n_sites, n_people = counts[0].shape
            ends = np.arange(n_sites + 1, dtype=np.int32)
            sites = first_site + start + ends
            columns = [
                sites[:-1],
                np.full(n_sites, first_person, dtype=np.int32),
                *(pa.ListArray.from_arrays(ends * n_people, each.ravel()) for each in counts),
                _lists(np.searchsorted(marks.site, sites), marked, _MARKED),
                _lists(np.searchsorted(phase.site, sites), phased, _PHASED),
            ]
            self._writer.write_batch(pa.record_batch(columns, schema=_SCHEMA))


def _narrowed(depth: Ints, *counts: Ints) -> list[Ints]:
    """Counts too deep for 16 bits are scaled down, keeping their shares of the depth."""
    if depth.max(initial=0) > MAX_DEPTH:
        counts = tuple(c.astype(np.int64) * MAX_DEPTH // depth.clip(MAX_DEPTH) for c in counts)
    return [each.astype(np.uint16, order="C", copy=False) for each in counts]


def _lists(bounds: Ints, fields: list[Ints], kind: pa.StructType) -> pa.ListArray:
    """A list of the cells between each two bounds."""
    cells = [field[bounds[0] : bounds[-1]] for field in fields]
    arrays = [
        pa.FixedSizeListArray.from_arrays(field.ravel(), len(MARKS))
        if field.ndim == 2
        else field.astype(np.int32)
        for field in cells
    ]
    items = pa.StructArray.from_arrays(arrays, fields=list(kind))
    return pa.ListArray.from_arrays((bounds - bounds[0]).astype(np.int32), items)


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    schema = _SCHEMA.with_metadata({"sites": str(n_sites), "people": str(n_people)})
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as file:
        yield MatrixWriter(file)
