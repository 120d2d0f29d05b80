"""A shard's read counts on disk: HDF5 matrices of sites by people."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import h5py
import numpy as np

from readtrend.arrays import Ints, Reads
from readtrend.files import atomic

CHUNK_SITES = 128
CHUNK_PEOPLE = 256
MAX_DEPTH = np.iinfo(np.uint16).max
_NAMES = "alt", "depth", "other"
# Holds a band of chunks across all people, so that gene after gene unpacks each chunk once.
_CACHE_BYTES = 32 << 20


class MatrixFile:
    """Reads rows of a matrix file. Reference reads are depth - alt - other."""

    def __init__(self, path: Path) -> None:
        self._file = h5py.File(path, "r", locking=False, rdcc_nbytes=_CACHE_BYTES)
        self._alt, self._depth, self._other = (self._file[name] for name in _NAMES)
        self.shape: tuple[int, int] = self._alt.shape

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def reads(self, rows: slice | Ints) -> Reads:
        """Alternate and informative reads of a slice of rows, or of rows in ascending order."""
        return Reads(_take(self._alt, rows), _take(self._depth, rows))

    def other(self, rows: slice | Ints) -> Ints:
        """Reads of further alternate alleles."""
        return _take(self._other, rows)


def _take(dataset: h5py.Dataset, rows: slice | Ints) -> Ints:
    if isinstance(rows, slice):
        return np.asarray(dataset[rows])
    # HDF5 selects scattered rows slowly, so read a slice of each band and pick from that.
    taken = np.empty((len(rows), dataset.shape[1]), dtype=np.uint16)
    bands = rows // CHUNK_SITES
    for band in np.unique(bands):
        wanted = rows[bands == band]
        taken[bands == band] = dataset[wanted[0] : wanted[-1] + 1][wanted - wanted[0]]
    return taken


class MatrixWriter:
    """Fills a matrix file block by block. What is never written reads as zero."""

    def __init__(self, file: h5py.File, shape: tuple[int, int]) -> None:
        chunks = min(shape[0], CHUNK_SITES), min(shape[1], CHUNK_PEOPLE)
        packing = {"chunks": chunks, "shuffle": True, "compression": "lzf"} if all(shape) else {}
        self._datasets = [file.create_dataset(n, shape, np.uint16, **packing) for n in _NAMES]

    def write(
        self, alt: Ints, depth: Ints, other: Ints, *, first_site: int = 0, first_person: int = 0
    ) -> None:
        """Write a block. Counts too deep for 16 bits are scaled down, keeping their shares."""
        if not depth.size:
            return
        if depth.max() > MAX_DEPTH:
            ceiling = np.maximum(depth, MAX_DEPTH)
            alt, depth, other = (
                counts.astype(np.int64) * MAX_DEPTH // ceiling for counts in (alt, depth, other)
            )
        sites = slice(first_site, first_site + depth.shape[0])
        people = slice(first_person, first_person + depth.shape[1])
        for dataset, counts in zip(self._datasets, (alt, depth, other), strict=True):
            dataset[sites, people] = np.ascontiguousarray(counts, dtype=np.uint16)


@contextmanager
def write_matrices(path: Path, n_sites: int, n_people: int) -> Iterator[MatrixWriter]:
    """Create a matrix file, which appears at `path` once it is complete."""
    with (
        atomic(path) as partial,
        h5py.File(partial, "w", locking=False, rdcc_nbytes=_CACHE_BYTES) as file,
    ):
        yield MatrixWriter(file, (n_sites, n_people))
