"""Accumulate one person's reads over a stretch of targets."""

from collections.abc import Iterator

import numpy as np

from readtrend.arrays import Ints, ranges
from readtrend.compiled import kernel
from readtrend.counts.alleles import BASES, is_indel
from readtrend.counts.bgzf import MAX_BLOCK
from readtrend.counts.block import Cells, Counts, likely
from readtrend.counts.gaps import count_indels
from readtrend.counts.header import Filters
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import BIN, PADDING, Stretch
from readtrend.counts.marks import COUNTERS
from readtrend.counts.mates import pair_mates, reconcile_mates
from readtrend.counts.phase import link_cells
from readtrend.counts.pileup import (
    ALLELE,
    COUNTED,
    OFFSET,
    SEEN_IN,
    TALLIED,
    VECTOR,
    compare_reads,
    sight_substitutions,
    spell_out,
    tally_bases,
)
from readtrend.counts.records import BEYOND, FATES, ZONE, Rows, keep_unfinished, select_reads
from readtrend.counts.reference import pack_bases

_CHUNK_BYTES = 1 << 19
"""The records that are counted at once stay in the processor's cache."""


class Tally:
    """Counts that grow as records are added, from any number of files."""

    def __init__(self, stretch: Stretch, bases: Ints, filters: Filters) -> None:
        self._stretch, self._filters = stretch, filters
        self._bases, self._packed = bases, pack_bases(bases)
        first, last = stretch.first_targets, np.append(stretch.first_targets[1:], 0) - 1
        cores = stretch.targets[first, 0] - PADDING - BIN, stretch.targets[last, 1] + PADDING + BIN
        shifts = stretch.offsets[:-1] - stretch.starts
        zones = np.column_stack([stretch.starts, stretch.ends, shifts, *cores])
        self._zones = zones.view(ZONE).ravel()
        words = np.zeros(stretch.size + VECTOR, dtype=np.int64)
        self._words = words[-words.ctypes.data // 8 % VECTOR :]  # Aligned for vectors.
        self._carried: list[Ints] = [np.empty((0, 2), dtype=np.int64)]
        self._edges = np.zeros((stretch.size // BIN + 1, 2, COUNTERS), dtype=np.int32)
        self._fates = np.zeros(len(FATES), dtype=np.int64)
        self._sightings: list[Ints] = [np.empty((0, TALLIED + 1), dtype=np.int64)]
        self._fragments: list[Ints] = [np.empty((0, 3), dtype=np.int32)]

    def add(self, contig: int, zones: slice, blocks: Iterator[bytearray]) -> None:
        """Count sorted BAM records in some of the zones, reading no further than those need."""
        given = contig, self._zones[zones], self._filters, self._bases, self._packed
        sums = self._words, self._edges, self._fates

        def count(is_last: bool) -> int:
            data = np.frombuffer(buffer, np.uint8, size)
            kept, carried, fragments, *sightings = _count_chunk(data, is_last, *given, *sums)
            self._carried.append(carried)
            self._fragments.append(fragments)
            self._sightings += sightings
            return kept

        buffer, size, enough = bytearray(), 0, 0
        for n_blocks, block in enumerate(blocks):
            start, size = size, size + len(block)
            if len(buffer) < size + VECTOR:
                buffer = buffer + bytes(size + VECTOR)
            buffer[start:size] = block
            if size >= enough:
                if (size := count(is_last=False)) < 0:
                    return
                # Chunks start small, since the zones may soon end.
                enough = 2 * size + min(n_blocks * MAX_BLOCK // 8, _CHUNK_BYTES)
        if count(is_last=True) > 0:
            raise ValueError("the last record is cut short")

    def finish(self) -> tuple[Counts, dict[str, int]]:
        """The counts, and what became of the reads and of their bases on target."""
        stretch = self._stretch
        _accumulate(self._edges.reshape(len(self._edges), -1))
        opened, closed = self._edges[:-1].transpose(1, 0, 2)
        targets, carried = stretch.target_offsets(), np.concatenate(self._carried)
        depth, rejected = (
            _counter_at(targets, which, self._words, carried) for which in (0, COUNTERS - 1)
        )
        fates = dict(zip(FATES, self._fates.tolist(), strict=True))
        fates |= {"kept_bases": int(depth.sum()), "base_quality": int(rejected.sum())}

        seen, firsts = self._sightings_by_cell()
        offset, allele = seen[firsts, OFFSET], seen[firsts, ALLELE]
        alt, tallied = (_sums(seen[:, column].copy(), firsts) for column in (COUNTED, TALLIED))
        everybody = np.column_stack(
            [_counter_at(offset, which, self._words, carried) for which in range(COUNTERS)]
        )
        indel = is_indel(allele)
        bins = windows(stretch, self._bases, offset[indel], allele[indel])
        everybody[indel] = spanning(opened, closed, bins)
        rest = np.maximum(everybody - tallied, 0)
        marks = np.stack([alt, np.minimum(rest, rest[:, :1])], axis=1)[:, :, 1:-1]
        position = stretch.position_of(offset)
        cells = Cells(position, allele, alt[:, 0], alt[:, 0] + rest[:, 0])

        spans = np.array([position, position + 1])
        spans[:, indel] = (bins + np.array([[0], [1]])) * BIN + (position - offset)[indel]
        rows = np.flatnonzero(likely(cells.reads, cells.informative))
        sizes = np.diff(firsts, append=len(seen))[rows]
        shown = np.column_stack([seen[ranges(firsts[rows], sizes), SEEN_IN], rows.repeat(sizes)])
        links = link_cells(rows, position[rows], spans[:, rows], shown, self._fragments)
        opened, closed = opened[:, 0].astype(np.int64), closed[:, 0].astype(np.int64)
        return Counts(depth, opened, closed, cells, marks, links), fates

    def _sightings_by_cell(self) -> tuple[Ints, Ints]:
        """The sightings in order, and the first row of each cell."""
        seen = _in_cells(np.concatenate(self._sightings), self._stretch.size)
        key = seen[:, ALLELE].copy()
        inserted = key >= len(BASES)  # Their codes leave no room for the offset.
        key[inserted] = len(BASES) + np.unique(key[inserted], return_inverse=True)[1]
        key += seen[:, OFFSET] << 32
        order = np.argsort(key)
        return seen.take(order, axis=0), np.flatnonzero(np.diff(key[order], prepend=-1 << 32))


@kernel
def _count_chunk(
    data: Ints,
    is_last: bool,
    contig: int,
    zones: Rows,
    filters: Filters,
    bases: Ints,
    packed: Ints,
    words: Ints,
    edges: Ints,
    fates: Ints,
) -> tuple[int, Ints, Ints, Ints, Ints]:
    """The bytes kept for the next chunk (-1 past the zones), and tables to `finish` with."""
    quality = max(filters.min_base_quality, 1)  # 0 marks the unused one of two mates.
    reads, consumed, reached = select_reads(data, contig, zones, filters, fates)
    pair_mates(data, reads, BEYOND if is_last else reached)
    runs, mismatches = compare_reads(data, reads, zones, packed, quality)
    reconcile_mates(data, reads)
    substitutions = sight_substitutions(data, reads, mismatches, bases, quality)
    carried = tally_bases(data, reads, runs, quality, words)
    spell_out(data, reads, runs, packed)
    indels, fragments = count_indels(data, reads, zones, bases, edges)
    kept = -1 if reached == BEYOND else keep_unfinished(data, reads, consumed, fates)
    return kept, carried, fragments, substitutions, indels


@kernel
def _in_cells(seen: Ints, size: int) -> Ints:
    """A rejected base makes no cell, but in one it still shows which fragments have the allele."""
    kinds, is_cell = np.empty(len(seen), dtype=np.uint8), np.zeros(size, dtype=np.uint8)
    for row in range(len(seen)):
        is_base = 0 <= seen[row, ALLELE] < len(BASES)
        kinds[row] = 1 << (seen[row, ALLELE] if is_base else len(BASES))
        is_cell[seen[row, OFFSET]] |= kinds[row] * ((seen[row, COUNTED] != 0) | (not is_base))
    kept = 0
    for row in range(len(seen)):
        for column in range(TALLIED + 1):
            seen[kept, column] = seen[row, column]
        kept += is_cell[seen[row, OFFSET]] & kinds[row] != 0
    return seen[:kept]


@kernel
def _counter_at(offsets: Ints, counter: int, words: Ints, carried: Ints) -> Ints:
    """One counter at some offsets, with what was carried over."""
    earlier = np.zeros(len(words), dtype=np.int32)
    for row in range(len(carried)):
        earlier[carried[row, 0]] += carried[row, 1] >> 8 * counter & 255
    totals = np.empty(len(offsets), dtype=np.int32)
    for i, offset in enumerate(offsets):
        totals[i] = (words[offset] >> 8 * counter & 255) + earlier[offset]
    return totals


@kernel
def _sums(words: Ints, firsts: Ints) -> Ints:
    """The counters of each run of words."""
    sums, run = np.zeros((len(firsts), COUNTERS), dtype=np.int32), -1
    for row, word in enumerate(words):
        run += run + 1 < len(firsts) and row == firsts[run + 1]
        for counter in range(COUNTERS):
            sums[run, counter] += word >> 8 * counter & 255
    return sums


@kernel
def _accumulate(rows: Ints) -> None:
    """In place, and several times quicker than `cumsum` down short rows."""
    for row in range(1, len(rows)):
        for column in range(2 * COUNTERS):
            rows[row, column] += rows[row - 1, column]
