"""Accumulate one person's reads over a stretch of targets."""

from collections.abc import Iterator, Sequence

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.alleles import is_indel
from readtrend.counts.bgzf import Chunks
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import BIN, Stretch
from readtrend.counts.pileup import (
    ALLELE,
    COUNTS,
    OFFSET,
    SPANS_WINDOW,
    count_bases,
    count_indels,
    reconcile_mates,
)
from readtrend.counts.records import pair_mates, select_reads, unfinished
from readtrend.counts.store import Cells, Counts


class Tally:
    """Counts that grow as records are added, from any number of files."""

    def __init__(
        self, stretch: Stretch, bases: Ints, min_mapping_quality: int, min_base_quality: int
    ) -> None:
        self._stretch = stretch
        self._bases = bases
        self._min_mapping_quality = min_mapping_quality
        self._min_base_quality = max(min_base_quality, 1)  # 0 marks the unused one of two mates.
        self._zones = np.array(
            [stretch.starts, stretch.ends, stretch.offsets[:-1] - stretch.starts]
        )
        self._depth = np.zeros(stretch.size, dtype=np.int32)
        self._edges = np.zeros((2, stretch.size // BIN + 1), dtype=np.int32)
        self._sightings: list[Ints] = [np.empty((0, 4), dtype=np.int64)]

    def add(self, contig: int, zones: slice, chunks: Chunks) -> None:
        """Count sorted BAM records in some of the zones, reading no further than those need."""
        bounds = np.ascontiguousarray(self._zones[:, zones])
        end = bounds[1, -1]
        left_over = b""
        for chunk in chunks:
            left_over, reached = self._count([left_over, *chunk], contig, bounds, 0)
            if reached >= end:
                return
        if self._count([left_over], contig, bounds, end)[0]:
            raise ValueError("the last record is cut short")

    def _count(
        self, pieces: list[bytes | bytearray], contig: int, zones: Ints, seen_to: int
    ) -> tuple[bytes, int]:
        data = np.frombuffer(bytearray().join(pieces), dtype=np.uint8)
        reads, consumed, reached = select_reads(
            data, contig, zones[0], zones[1], self._min_mapping_quality
        )
        reached = max(reached, seen_to)
        pair_mates(data, reads, reached if reached < zones[1, -1] else np.iinfo(np.int64).max)
        reconcile_mates(data, reads)
        self._sightings += [
            count_bases(
                data, reads, zones, self._bases, self._min_base_quality, self._depth
            ).copy(),
            count_indels(data, reads, zones, self._bases, self._edges).copy(),
        ]
        return unfinished(data, reads, consumed).tobytes(), reached

    def counts(self, blocks: Sequence[Stretch]) -> Iterator[Counts]:
        """The counts of each of the blocks that make up the stretch."""
        opened, closed = np.cumsum(self._edges, axis=1)
        cells = self._cells(opened, closed)
        start = 0
        for block in blocks:
            end = start + block.size
            bins = slice(start // BIN, end // BIN)
            rows = slice(*np.searchsorted(cells.offset, [start, end]))
            offset, *rest = (column[rows] for column in cells)
            earlier = closed[bins.start]
            yield Counts(
                self._depth[start:end][block.target_offsets()],
                opened[bins] - earlier,
                closed[bins] - earlier,
                Cells(offset - start, *rest),
            )
            start = end

    def _cells(self, opened: Ints, closed: Ints) -> Cells:
        seen = np.concatenate(self._sightings)
        on_target = self._stretch.on_target(self._stretch.position_of(seen[:, OFFSET]))
        seen = seen[on_target | is_indel(seen[:, ALLELE])]
        seen = seen[np.lexsort((seen[:, ALLELE], seen[:, OFFSET]))]
        firsts = np.flatnonzero(np.diff(seen[:, [OFFSET, ALLELE]], axis=0, prepend=-1).any(axis=1))
        offset, allele = seen[firsts, OFFSET], seen[firsts, ALLELE]
        reads = np.add.reduceat(seen[:, COUNTS], firsts)
        informative = self._depth[offset].astype(np.int64)

        indel = is_indel(allele)
        bins = windows(self._stretch, self._bases, offset[indel], allele[indel])
        spanning_with_indel = np.add.reduceat(seen[:, SPANS_WINDOW], firsts)[indel]
        without_indel = np.maximum(spanning(opened, closed, bins) - spanning_with_indel, 0)
        informative[indel] = reads[indel] + without_indel
        return Cells(offset, allele, reads, informative)
