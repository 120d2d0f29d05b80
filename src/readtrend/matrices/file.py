"""A shard's read counts on disk: matrices of sites by people, as tiles in an Arrow IPC file.

Each record batch is a tile of the three matrices, in one byte a count or, if it is deep, in two.
The last batch is empty, and its metadata says where each tile lies.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints, Reads
from readtrend.files import atomic

BAND_SITES = 256
"""No tile crosses a multiple of this many sites."""
MAX_DEPTH = np.iinfo(np.uint16).max
COVERED_DEPTH = 8
"""The depth from which a base counts as covered."""

_SCHEMA = pa.schema([(name, pa.uint8()) for name in ("alt", "depth", "other")])
_BANDS_KEPT = 3


class _Tile(NamedTuple):
    first_site: int
    first_person: int
    sites: int
    people: int


class MatrixFile:
    """Reads rows of a matrix file. Reference reads are depth - alt - other."""

    def __init__(self, path: Path) -> None:
        self._file = pa.OSFile(str(path))
        self._reads, self._other = _Matrices(self._file, [0, 1]), _Matrices(self._file, [2])
        self.shape = self._reads.shape

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._reads.band.cache_clear()
        self._other.band.cache_clear()

    def reads(self, rows: slice | Ints) -> Reads:
        """Alternate and informative reads of a slice of rows, or of rows in ascending order."""
        return Reads(*self._reads.take(rows))

    def other(self, rows: slice | Ints) -> Ints:
        """Reads of further alternate alleles."""
        other: Ints = self._other.take(rows)[0]
        return other


class _Matrices:
    """Some of the matrices. The latest bands are kept, so gene after gene unpacks each once."""

    def __init__(self, file: pa.OSFile, columns: list[int]) -> None:
        options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
        self._reader, self._n = pa.ipc.open_file(file, options=options), len(columns)
        _, index = self._reader.get_batch_with_custom_metadata(self._reader.num_record_batches - 1)
        self.shape: tuple[int, int] = tuple(json.loads(index[b"shape"]))
        self._tiles: dict[int, dict[int, _Tile]] = defaultdict(dict)
        for batch, tile in enumerate(map(_Tile._make, json.loads(index[b"tiles"]))):
            self._tiles[tile.first_site // BAND_SITES][batch] = tile
        self.band = lru_cache(_BANDS_KEPT)(self._unpack_band)

    def take(self, rows: slice | Ints) -> Ints:
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.shape[0]))
        taken = np.empty((self._n, len(rows), self.shape[1]), dtype=np.uint16)
        bands, within = np.divmod(rows, BAND_SITES)
        for first, last in pairwise([*np.flatnonzero(np.diff(bands, prepend=-1)), len(rows)]):
            taken[:, first:last] = self.band(int(bands[first])).take(within[first:last], axis=1)
        return taken

    def _unpack_band(self, number: int) -> Ints:
        band = np.zeros((self._n, BAND_SITES, self.shape[1]), dtype=np.uint16)
        for batch, tile in self._tiles[number].items():
            places = band[:, tile.first_site % BAND_SITES :, tile.first_person :]
            for place, column in zip(places, self._reader.get_batch(batch).columns, strict=True):
                counts = column.to_numpy().view(f"<u{len(column) // (tile.sites * tile.people)}")
                place[: tile.sites, : tile.people] = counts.reshape(tile.sites, tile.people)
        return band


class MatrixWriter:
    """Fills a matrix file block by block. What is never written reads as zero."""

    def __init__(self, writer: pa.ipc.RecordBatchFileWriter) -> None:
        self._writer = writer
        self.tiles: list[_Tile] = []

    def write(
        self, alt: Ints, depth: Ints, other: Ints, *, first_site: int = 0, first_person: int = 0
    ) -> None:
        """Write a block of sites by people."""
        if not depth.size:
            return
        cuts = range(BAND_SITES - first_site % BAND_SITES, len(depth), BAND_SITES)
        for start, end in pairwise([0, *cuts, len(depth)]):
            counts = _narrowed(alt[start:end], depth[start:end], other[start:end])
            columns = [matrix.ravel().view(np.uint8) for matrix in counts]
            self._writer.write_batch(pa.record_batch(columns, schema=_SCHEMA))
            self.tiles.append(_Tile(first_site + start, first_person, end - start, depth.shape[1]))


def _narrowed(alt: Ints, depth: Ints, other: Ints) -> list[Ints]:
    """Counts too deep for 16 bits are scaled down, keeping their shares."""
    counts, deepest = [alt, depth, other], depth.max()
    if deepest > MAX_DEPTH:
        counts = [c.astype(np.int64) * MAX_DEPTH // np.maximum(depth, MAX_DEPTH) for c in counts]
    return [c.astype(np.uint8 if deepest < 256 else "<u2", order="C") for c in counts]


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), _SCHEMA, options=options) as file:
        writer = MatrixWriter(file)
        yield writer
        index = {"shape": json.dumps([n_sites, n_people]), "tiles": json.dumps(writer.tiles)}
        file.write_batch(pa.RecordBatch.from_pylist([], _SCHEMA), custom_metadata=index)
