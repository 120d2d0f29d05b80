"""One person's counts on disk: an Arrow IPC file with a record batch for each block."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints
from readtrend.counting.container import COMPRESSION, DIGEST, FORMAT, LAYOUT, open_store
from readtrend.counting.layout import Stretch
from readtrend.counting.varint import pack, unpack
from readtrend.errors import InputError
from readtrend.files import atomic

if TYPE_CHECKING:
    import pandas as pd


class Cells(NamedTuple):
    """The non-reference alleles that some read shows, ordered by offset and allele."""

    offset: Ints
    allele: Ints
    reads: Ints
    informative: Ints
    """All reads that tell this allele from others."""


class Counts(NamedTuple):
    """What one person's reads show in one block."""

    depth: Ints
    """Usable bases at each target base."""
    opened: Ints
    """Fragments whose first whole bin is this bin or an earlier one."""
    closed: Ints
    """Fragments whose last whole bin is earlier than this bin."""
    cells: Cells


_DENSE = Counts._fields[:-1]
_COLUMNS = DIGEST, "contig", "targets", *_DENSE, *Cells._fields
_AS_STEPS = {"targets", "offset", *_DENSE}


def write_store(path: Path, layout: Sequence[Stretch], counts: Iterable[Counts]) -> None:
    """Write the counts of each block of the layout."""
    where = hashlib.sha256()
    for block in layout:
        where.update(block.contig.encode() + block.targets.tobytes())
    metadata = {**FORMAT, LAYOUT: where.hexdigest()}
    schema = pa.schema([(name, pa.large_binary()) for name in _COLUMNS], metadata)
    options = pa.ipc.IpcWriteOptions(compression=COMPRESSION, use_threads=False)
    content = where.copy()
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as writer:
        for block, (*dense, cells) in zip(layout, counts, strict=True):
            packed = [
                pack(np.ascontiguousarray(values, dtype=np.int64), name in _AS_STEPS).tobytes()
                for name, values in zip(
                    _COLUMNS[2:], (block.targets.ravel(), *dense, *cells), strict=True
                )
            ]
            for column in packed:
                content.update(column)
            row = [content.hexdigest().encode(), block.contig.encode(), *packed]
            writer.write_batch(
                pa.RecordBatch.from_arrays(list(map(_one_value, row)), schema=schema)
            )


def _one_value(data: bytes) -> pa.Array:
    # pyarrow.array would import pandas, which takes as long as counting a small file.
    bounds = np.array([0, len(data)], dtype=np.int64)
    return pa.Array.from_buffers(
        pa.large_binary(), 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )


class Stores:
    """The stores of several people, who were counted on the same targets."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        with open_store(paths[0], _indexes(["contig", "targets"])) as reader:
            self._layout_digest = reader.schema.metadata[LAYOUT]
            self.layout = [
                Stretch(batch[0][0].as_py().decode(), _column(batch, "targets").reshape(-1, 2))
                for batch in map(reader.get_batch, range(reader.num_record_batches))
            ]

    def blocks_near(self, regions: "pd.DataFrame") -> "dict[int, pd.DataFrame]":
        """The number of each block that some region reaches, with those regions."""
        chrom, start, end = (regions[name].to_numpy() for name in ("chrom", "start", "end"))
        contigs = set(chrom)
        reaching = {
            number: (chrom == block.contig) & (start < block.ends[-1]) & (end > block.starts[0])
            for number, block in enumerate(self.layout)
            if block.contig in contigs
        }
        return {number: regions[rows] for number, rows in reaching.items() if rows.any()}

    def counts(self, person: int, blocks: Iterable[int]) -> Iterator[Counts]:
        """All that is known of one person in each of the blocks."""
        for *dense, offset, allele, reads, informative in self._read(
            person, blocks, (*_DENSE, *Cells._fields)
        ):
            yield Counts._make((*dense, Cells(offset, allele, reads, informative)))

    def cells(self, person: int, blocks: Iterable[int]) -> Iterator[Cells]:
        """Only the non-reference alleles, which is far quicker."""
        return map(Cells._make, self._read(person, blocks, Cells._fields))

    def _read(
        self, person: int, blocks: Iterable[int], columns: Sequence[str]
    ) -> Iterator[list[Ints]]:
        with open_store(self.paths[person], _indexes(columns)) as reader:
            if reader.schema.metadata[LAYOUT] != self._layout_digest:
                raise InputError(
                    f"{self.paths[person]} was counted on other genes than {self.paths[0]}. "
                    "Delete both and run again."
                )
            for block in blocks:
                batch = reader.get_batch(block)
                yield [_column(batch, name) for name in columns]


def _indexes(columns: Sequence[str]) -> list[int]:
    return [_COLUMNS.index(name) for name in columns]


def _column(batch: pa.RecordBatch, name: str) -> Ints:
    packed = np.frombuffer(batch.column(name)[0].as_buffer(), dtype=np.uint8)
    return unpack(packed, name in _AS_STEPS)
