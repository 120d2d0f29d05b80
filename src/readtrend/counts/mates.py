"""Mates that overlap read the same bases of one fragment, which count once."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.records import (
    ALIGNED,
    CIGAR,
    CIGAR_END,
    DELETION,
    END,
    FRAGMENT,
    MATE,
    MATE_UNMAPPED,
    NAME,
    PAIRED,
    PROPER_PAIR,
    QUALITY,
    RECORD,
    SEQUENCE,
    SKIP,
    START,
    TAKEN,
    USES_READ,
    USES_REFERENCE,
    WAITING,
    code_at,
    flag_of,
    int32_at,
    operation_at,
)


@kernel
def pair_mates(data: Ints, reads: Ints, reached: int) -> None:
    """Point each read to its overlapping mate, or mark it as waiting if that is yet to come."""
    mask = 1
    while mask < 2 * len(reads):
        mask = 2 * mask + 1
    slots = np.empty(mask + 1, dtype=np.int32)
    slots.fill(-1)
    for row in _may_overlap(data, reads):
        slot, name = reads[row, FRAGMENT] & mask, reads[row, FRAGMENT]
        while slots[slot] >= 0:
            first = slots[slot]
            is_free = reads[first, FRAGMENT] == name and reads[first, MATE] < 0
            if is_free and _same_name(data, reads[first, RECORD], reads[row, RECORD]):
                break
            slot = slot + 1 & mask
        mate_start = int32_at(data, reads[row, RECORD] + 28)
        if slots[slot] >= 0:
            reads[slots[slot], MATE] = row
            reads[row, MATE] = TAKEN
        elif mate_start >= reads[row, START] or mate_start < 0:
            slots[slot] = row
            if reads[row, END] > reached:
                reads[row, MATE] = WAITING


@kernel
def _may_overlap(data: Ints, reads: Ints) -> Ints:
    """The rows of those reads. Half are, at random, so no branch asks."""
    rows, n_rows = np.empty(len(reads), dtype=np.int64), 0
    for row in range(len(reads)):
        record = reads[row, RECORD]
        flag = flag_of(data, record)
        mate_contig, mate_start = int32_at(data, record + 24), int32_at(data, record + 28)
        paired = (flag & (PAIRED | PROPER_PAIR) != 0) & (flag & MATE_UNMAPPED == 0)
        here = (mate_contig < 0) | (mate_contig == int32_at(data, record + 4))
        near = abs(int32_at(data, record + 32)) < 2 * int32_at(data, record + 20)
        rows[n_rows] = row
        n_rows += paired & here & (near | (mate_start < reads[row, END]))
    return rows[:n_rows]


@kernel
def _same_name(data: Ints, one: int, other: int) -> bool:
    differing = 0
    for i in range(NAME, NAME + min(data[one + 12], data[other + 12])):
        differing |= data[np.uint64(one + i)] ^ data[np.uint64(other + i)]
    return not differing


@kernel
def reconcile_mates(data: Ints, reads: Ints) -> None:
    """Where mates overlap, leave a quality with only one of them, as htslib does.

    Agreement adds the two qualities. Otherwise the better base stays, at 80% of its quality.
    """
    for first in range(len(reads)):
        second = reads[first, MATE]
        if second < 0:
            continue
        favours_first = _favours_first(data, reads[first, RECORD])
        favoured, other = (first, second) if favours_first else (second, first)
        sequence_a, sequence_b = reads[favoured, SEQUENCE], reads[other, SEQUENCE]
        last = min(reads[first, END], reads[second, END])
        position = reads[second, START]
        while position < last:
            kind_a, a, end_a = _locate(data, reads, favoured, position)
            kind_b, b, end_b = _locate(data, reads, other, position)
            n = min(end_a, end_b) - position
            position += n
            quality_a, quality_b = reads[favoured, QUALITY] + a, reads[other, QUALITY] + b
            for i in range(n):
                at_a, at_b = np.uint64(quality_a + i), np.uint64(quality_b + i)
                if kind_a == kind_b == ALIGNED:
                    if code_at(data, sequence_a, a + i) == code_at(data, sequence_b, b + i):
                        data[at_a], data[at_b] = min(data[at_a] + data[at_b], 200), 0
                    elif data[at_a] >= data[at_b]:
                        data[at_a], data[at_b] = data[at_a] * 4 // 5, 0
                    else:
                        data[at_a], data[at_b] = 0, data[at_b] * 4 // 5
                elif kind_a == ALIGNED and kind_b == DELETION:
                    data[at_a] = data[at_a] * 4 // 5
                elif kind_a == DELETION and kind_b == ALIGNED:
                    data[at_b] = 0


@kernel
def _favours_first(data: Ints, record: int) -> bool:
    """htslib chooses between mates by the last bit of their name's X31 hash, mixed by Wang's."""
    key = 0
    for place in range(record + NAME, record + NAME + data[record + 12] - 1):
        key = 31 * key + data[np.uint64(place)]
    key = key + ~(key << 15) & 0xFFFFFFFF
    key ^= key >> 10
    key = key + (key << 3) & 0xFFFFFFFF
    key ^= key >> 6
    key = key + ~(key << 11) & 0xFFFFFFFF
    return bool((key ^ key >> 16) & 1)


@kernel
def _locate(data: Ints, reads: Ints, row: int, position: int) -> tuple[int, int, int]:
    """What a read has at a position (ALIGNED, DELETION or SKIP), at which base, and until where."""
    end, used = reads[row, START], 0
    for place in range(reads[row, CIGAR], reads[row, CIGAR_END], 4):
        kind, length = operation_at(data, place)
        end += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
        if end > position:
            return ALIGNED if ALIGNED >> kind & 1 else kind, used - (end - position), end
    return SKIP, used, end
