"""Write one person's counts, and read those of many."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from readtrend.arrays import MARKS, Ints
from readtrend.counts.alleles import is_indel
from readtrend.counts.block import Cells, Counts, Links
from readtrend.counts.container import COLUMNS, read_blocks, read_rows, write_rows
from readtrend.counts.header import Header
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.counts.packing import add_up, pack, pack_depth, unpack, unpack_depth

if TYPE_CHECKING:
    import pandas as pd

_COUNTS = COLUMNS[COLUMNS.index("depth_steps") :]


def write_store(
    path: Path, layout: Sequence[Stretch], counts: Iterable[Counts], header: Callable[[], Header]
) -> None:
    """Write the counts of each block of the layout. The header is asked for after the last."""
    bases, alleles = 0, np.zeros(2)
    with write_rows(path, layout) as writer:
        for block, own in zip(layout, counts, strict=True):
            writer.add(dict(zip(_COUNTS, _encode(own), strict=True)))
            bases += int(own.depth.sum())
            on_target = own.cells.allele[block.on_target(own.cells.position)]
            alleles += np.bincount(is_indel(on_target), minlength=2)
        depth = bases / max(sum(block.target_bases for block in layout), 1)
        substitutions, indels = np.maximum(alleles - 1, 0) / max(bases, 1)
        writer.finish(
            replace(header(), mean_depth=depth, substitution_rate=substitutions, indel_rate=indels)
        )


def _encode(counts: Counts) -> Iterator[bytes]:
    def packed(*parts: Ints, as_steps: bool = False) -> bytes:
        return pack(np.concatenate(parts, dtype=np.int64), as_steps).tobytes()

    steps, jumps = pack_depth(np.ascontiguousarray(counts.depth, dtype=np.int32))
    yield from (steps.tobytes(), packed(jumps), packed(counts.opened, counts.closed, as_steps=True))
    yield packed(np.diff(counts.cells.position, prepend=0), *counts.cells[1:])
    if counts.marks is None:
        yield from (b"", b"")
    else:
        narrow = np.min_scalar_type(counts.marks.max(initial=0)).newbyteorder("<")
        yield from (side.astype(narrow).tobytes() for side in counts.marks.transpose(1, 2, 0))
    yield packed(*counts.links)


def decode(block: Stretch, steps: Ints, jumps: Ints, edges: Ints, cells: Ints) -> Counts:
    """The counts in the columns that every version of the format has."""
    depth = unpack_depth(steps, unpack(jumps, False))[: block.target_bases]
    sums = unpack(edges, True)
    return Counts(depth, sums[: len(sums) // 2], sums[len(sums) // 2 :], _decode_cells(cells))


def _decode_cells(packed: Ints) -> Cells:
    cells = Cells(*unpack(packed, False).reshape(len(Cells._fields), -1))
    add_up(cells.position)
    return cells


def _decode_marks(alt: Ints, other: Ints, n_cells: int) -> Ints | None:
    if n_cells and not len(alt):
        return None
    width = len(alt) // (n_cells * len(MARKS)) if n_cells else 1
    marks = np.concatenate([alt, other]).view(f"<u{width}")
    return marks.reshape(2, len(MARKS), n_cells).transpose(2, 0, 1)


class Stores:
    """The stores of several people, which have the same targets."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.layout = read_blocks(paths[0])
        self._digest = layout_digest(self.layout)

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

    def counts(self, person: int, blocks: Sequence[int]) -> Iterator[Counts]:
        """All that is known of one person in each of the blocks."""
        rows = read_rows(self.paths[person], blocks, *_COUNTS, layout=self._digest)
        for block, (*common, alt, other, links) in zip(blocks, rows, strict=True):
            counts = decode(self.layout[block], *common)
            yield counts._replace(
                marks=_decode_marks(alt, other, len(counts.cells.position)),
                links=Links(*unpack(links, False).reshape(len(Links._fields), -1)),
            )

    def cells(self, person: int, blocks: Sequence[int]) -> Iterator[Cells]:
        """Only the non-reference alleles, which is far quicker."""
        rows = read_rows(self.paths[person], blocks, "cells", layout=self._digest)
        return (_decode_cells(cells) for (cells,) in rows)
