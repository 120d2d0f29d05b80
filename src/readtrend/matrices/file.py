"""Read a shard's matrices of sites by people."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints, Marks, Phase, Reads, by_label, ranges, stack, take
from readtrend.formats.packed import PackedRows
from readtrend.matrices.layout import BAND_SITES, COLUMNS, EMPTY, Shown, from_planes

_BANDS_KEPT = 3


class MatrixFile:
    """Reads a slice of rows, or rows in ascending order, for everybody or for some `people`.

    These are given in ascending order, and numbered anew. The latest bands are kept, so gene after
    gene unpacks each once.
    """

    def __init__(self, path: Path, people: Ints | None = None) -> None:
        self._file = pa.OSFile(str(path))
        size = PackedRows(self._file).about
        everybody = np.arange(int(size[b"people"]))
        self._people = everybody if people is None else people
        self._column = np.full(len(everybody), -1, dtype=np.int32)
        self._column[self._people] = np.arange(len(self._people))
        self._has_everybody = len(self._people) == len(everybody)
        self.shape = int(size[b"sites"]), len(self._people)
        self._n_bands = -(-self.shape[0] // BAND_SITES)
        self._reader, self._totals = cache(self._open_columns), cache(self._totals_of_band)
        self._depth = lru_cache(_BANDS_KEPT)(self._depth_of_band)
        self._cells = lru_cache(2 * _BANDS_KEPT)(self._cells_of_band)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()
        self._depth.cache_clear()
        self._cells.cache_clear()

    def counts(self, rows: slice | Ints) -> tuple[Ints, Ints, Ints]:
        """Alt, depth and the reads of further alternates, as counted. The rest are reference."""
        depth, shown = self._depth_of(rows), Shown(*self._cells_of("shown", rows))
        return _dense(shown, shown.alt, depth), depth, _dense(shown, shown.other, depth)

    def reads(self, rows: slice | Ints) -> Reads:
        """Reads as those of two alleles, of which the rarer is exactly one allele of the site.

        Further alternates side with the reference, unless the site's own has most of the reads.
        Then the reference is the allele that is tested, and their carriers must not pass for its.
        """
        depth, shown = self._depth_of(rows), Shown(*self._cells_of("shown", rows))
        alt_total, depth_total = self._totals_of(rows)
        joined = 2 * alt_total > depth_total
        return Reads(_dense(shown, shown.alt + shown.other * joined[shown.site], depth), depth)

    def totals(self) -> Reads:
        """Each site's alt and depth, as counted, summed over everybody. No matrix is unpacked."""
        return Reads(*self._totals_of(slice(None)))

    def marks(self, rows: slice | Ints) -> Marks:
        """Sorted by site, which is the place in `rows`, and then by person."""
        return Marks(*self._cells_of("marks", rows))

    def phase(self) -> Phase:
        """Of the whole shard, sorted by site, person and other site."""
        phase = Phase(*self._cells_of("phase", slice(None)))
        return take(phase, np.lexsort([phase.other_site, phase.person, phase.site]))

    def _totals_of(self, rows: slice | Ints) -> Ints:
        parts = (self._totals(band)[:, within] for band, _, within in self._by_band(rows))
        return np.hstack([np.zeros((2, 0), dtype=int), *parts])

    def _depth_of(self, rows: slice | Ints) -> Ints:
        matrix = np.empty((len(self._numbers(rows)), self.shape[1]), dtype=np.uint16)
        for band, places, within in self._by_band(rows):
            depth = self._depth(band)[within]
            matrix[places] = depth if self._has_everybody else depth.take(self._people, axis=1)
        return matrix

    def _cells_of(self, name: str, rows: slice | Ints) -> Any:
        parts = [EMPTY[name]]
        for band, places, within in self._by_band(rows):
            cells, order, bounds = self._cells(name, band)
            sizes = np.diff(bounds)[within]
            wanted = order[ranges(bounds[within], sizes)]
            site = np.repeat(np.arange(places.start, places.stop, dtype=np.int32), sizes)
            parts.append(cells._make(c.take(wanted, axis=0) for c in cells)._replace(site=site))
        return stack(parts)

    def _numbers(self, rows: slice | Ints) -> Ints:
        return np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows

    def _by_band(self, rows: slice | Ints) -> Iterator[tuple[int, slice, Ints]]:
        """Each band that holds some of the rows, with their places in `rows` and in the band."""
        bands, within = np.divmod(self._numbers(rows), BAND_SITES)
        for first, last in pairwise([*np.flatnonzero(np.diff(bands, prepend=-1)), len(bands)]):
            yield int(bands[first]), slice(first, last), within[first:last]

    def _open_columns(self, *names: str) -> PackedRows:
        return PackedRows(self._file, [COLUMNS.index(name) for name in names])

    def _tiles(self, band: int, *names: str) -> Iterator[list[bytes]]:
        """Some columns, given in the file's order, of a band for each run of people."""
        rows = self._reader(*names)
        return (rows[tile] for tile in range(band, len(rows), self._n_bands))

    def _tables(self, band: int, name: str) -> Iterator[Any]:
        """One table of each of a band's tiles."""
        empty: Any = EMPTY[name]
        for values in self._tiles(band, *(f"{name}.{field}" for field in empty._fields)):
            n_rows = len(values[empty._fields.index("site")])
            yield empty._make(
                from_planes(data, n_rows, *like.shape[1:]).astype(like.dtype)
                for data, like in zip(values, empty, strict=True)
            )

    def _depth_of_band(self, band: int) -> Ints:
        matrix = np.zeros((BAND_SITES, len(self._column)), dtype=np.uint8)
        for people, depth, sites in self._tiles(band, "people", "depth", "totals.site"):
            first, end = from_planes(people, 2).tolist()
            tile = from_planes(depth, len(sites), end - first)
            matrix = matrix.astype(np.result_type(matrix, tile), copy=False)
            matrix[np.frombuffer(sites, np.uint8), first:end] = tile
        return matrix

    def _totals_of_band(self, band: int) -> Ints:
        totals = np.zeros((2, BAND_SITES), dtype=int)
        for site, *sums in self._tables(band, "totals"):
            totals[:, site] += sums
        return totals

    def _cells_of_band(self, name: str, band: int) -> tuple[Any, Ints, Ints]:
        """A band's cells, their order by site, and where each site's begin in that."""
        cells = stack(list(self._tables(band, name)))
        if not self._has_everybody:
            cells = cells._replace(person=self._column[cells.person])
            cells = take(cells, np.flatnonzero(cells.person >= 0))
        return cells, *by_label(cells.site, BAND_SITES)


def _dense(cells: Shown, values: Ints, like: Ints) -> Ints:
    matrix = np.zeros_like(like)
    matrix[cells.site, cells.person] = values
    return matrix
