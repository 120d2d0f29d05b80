"""One person's counts on disk: an Arrow IPC file with a record batch for each block."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from readtrend.arrays import Ints
from readtrend.counts.container import COMPRESSION, DIGEST, FORMAT, LAYOUT, open_store
from readtrend.counts.layout import Stretch
from readtrend.counts.packing import pack, pack_depth, unpack, unpack_depth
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


_COLUMNS = DIGEST, "contig", "targets", "depth_steps", "depth_jumps", "edges", "cells"


def write_store(path: Path, layout: Sequence[Stretch], counts: Iterable[Counts]) -> None:
    """Write the counts of each block of the layout."""
    digest = hashlib.sha256()
    for block in layout:
        digest.update(block.contig.encode() + block.targets.tobytes())
    metadata = {**FORMAT, LAYOUT: digest.hexdigest()}
    schema = pa.schema([(name, pa.large_binary()) for name in _COLUMNS], metadata)
    options = pa.ipc.IpcWriteOptions(compression=COMPRESSION, use_threads=False)
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema, options=options) as writer:
        for block, block_counts in zip(layout, counts, strict=True):
            row = _encode(block, block_counts)
            digest.update(b"".join(row.values()))
            row[DIGEST] = digest.hexdigest().encode()
            columns = [_one_value(row[name]) for name in _COLUMNS]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))


def _encode(block: Stretch, counts: Counts) -> dict[str, bytes]:
    steps, jumps = pack_depth(np.ascontiguousarray(counts.depth, dtype=np.int32))
    offset, *rest = counts.cells

    def packed(*parts: Ints, as_steps: bool) -> bytes:
        return pack(np.concatenate(parts, axis=None, dtype=np.int64), as_steps).tobytes()

    return {
        "contig": block.contig.encode(),
        "targets": packed(block.targets, as_steps=True),
        "depth_steps": steps.tobytes(),
        "depth_jumps": packed(jumps, as_steps=False),
        "edges": packed(counts.opened, counts.closed, as_steps=True),
        "cells": packed(np.diff(offset, prepend=0), *rest, as_steps=False),
    }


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
        with open_store(paths[0], _indexes("contig", "targets")) as reader:
            self._layout_digest = reader.schema.metadata[LAYOUT]
            rows = (_row(reader, block) for block in range(reader.num_record_batches))
            self.layout = [
                Stretch(contig.tobytes().decode(), unpack(targets, True).reshape(-1, 2))
                for contig, targets in rows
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

    def counts(self, person: int, blocks: Collection[int]) -> Iterator[Counts]:
        """All that is known of one person in each of the blocks."""
        batches = self._read(person, blocks, "depth_steps", "depth_jumps", "edges", "cells")
        for block, (steps, jumps, edges, cells) in zip(blocks, batches, strict=True):
            depth = unpack_depth(steps, unpack(jumps, False))[: self.layout[block].target_bases]
            opened, closed = unpack(edges, True).reshape(2, -1)
            yield Counts(depth, opened, closed, _decode_cells(cells))

    def cells(self, person: int, blocks: Collection[int]) -> Iterator[Cells]:
        """Only the non-reference alleles, which is far quicker."""
        return (_decode_cells(cells) for (cells,) in self._read(person, blocks, "cells"))

    def _read(self, person: int, blocks: Iterable[int], *columns: str) -> Iterator[list[Ints]]:
        with open_store(self.paths[person], _indexes(*columns)) as reader:
            if reader.schema.metadata[LAYOUT] != self._layout_digest:
                raise InputError(
                    f"{self.paths[person]} was counted on other genes than {self.paths[0]}. "
                    "Delete both and run again."
                )
            for block in blocks:
                yield _row(reader, block)


def _indexes(*columns: str) -> list[int]:
    return [_COLUMNS.index(name) for name in columns]


def _row(reader: pa.ipc.RecordBatchFileReader, block: int) -> list[Ints]:
    columns = reader.get_batch(block).columns
    return [np.frombuffer(column[0].as_buffer(), dtype=np.uint8) for column in columns]


def _decode_cells(packed: Ints) -> Cells:
    steps, *rest = unpack(packed, False).reshape(len(Cells._fields), -1)
    return Cells(np.cumsum(steps), *rest)
