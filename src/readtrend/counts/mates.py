"""Mates that overlap read the same bases of one fragment, which count once."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.records import (
    ALIGNED,
    DELETION,
    NAME,
    SKIP,
    TAKEN,
    USES_READ,
    USES_REFERENCE,
    WAITING,
    Row,
    Rows,
    agreeing,
    operation_at,
)


@kernel
def pair_mates(data: Ints, reads: Rows, reached: int) -> None:
    """Point each read to its overlapping mate, or mark it as waiting if that is yet to come."""
    mask = 1
    while mask < 2 * len(reads):
        mask = 2 * mask + 1
    slots = np.empty(mask + 1, dtype=np.int32)
    slots.fill(-1)
    for row, read in enumerate(reads):
        if not read.may_overlap:
            continue
        slot = read.fragment & mask
        while slots[slot] >= 0:
            first = reads[slots[slot]]
            is_free = first.fragment == read.fragment and first.mate < 0
            if is_free and _same_name(data, first.record, read.record):
                first.mate, read.mate = row, TAKEN
                break
            slot = slot + 1 & mask
        else:
            if not 0 <= read.mate_start < read.start:
                slots[slot] = row
                read.mate = WAITING if read.end > reached else read.mate


@kernel
def _same_name(data: Ints, one: int, other: int) -> bool:
    n = 2 * min(data[one + 12], data[other + 12])
    return bool(agreeing(data, 2 * (one + NAME), data, 2 * (other + NAME), n) == n)


@kernel
def reconcile_mates(data: Ints, reads: Rows) -> None:
    """Where mates overlap, leave a quality with only one of them, as htslib does.

    Agreement adds the two qualities. Otherwise the better base stays, at 80% of its quality.
    """
    for first in reads:
        if first.mate < 0:
            continue
        second = reads[first.mate]
        position, last = second.start, min(first.end, second.end)
        one, other = (first, second) if _favours_first(data, first.record) else (second, first)
        while position < last:
            kind_a, a, end_a = _locate(data, one, position)
            kind_b, b, end_b = _locate(data, other, position)
            n, same = min(end_a, end_b) - position, 0
            if kind_a == kind_b == ALIGNED:
                same = agreeing(data, 2 * one.sequence + a, data, 2 * other.sequence + b, n)
            a, b = one.quality + a, other.quality + b
            for i in range(same):
                at_a, at_b = np.uint64(a + i), np.uint64(b + i)
                data[at_a], data[at_b] = min(np.int16(data[at_a] + data[at_b]), np.int16(200)), 0
            position += max(same, 1)
            if same:
                continue
            if kind_a == kind_b == ALIGNED:
                is_better = data[a] >= data[b]
                data[a], data[b] = data[a] * is_better * 4 // 5, data[b] * (not is_better) * 4 // 5
            elif kind_a == ALIGNED and kind_b == DELETION:
                data[a] = data[a] * 4 // 5
            elif kind_a == DELETION and kind_b == ALIGNED:
                data[b] = 0
            else:
                position += n - 1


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
def _locate(data: Ints, read: Row, position: int) -> tuple[int, int, int]:
    """What a read has at a position (ALIGNED, DELETION or SKIP), at which base, and until where."""
    end, used = read.start, 0
    for place in range(read.cigar, read.cigar_end, 4):
        kind, length = operation_at(data, place)
        end += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
        if end > position:
            return ALIGNED if ALIGNED >> kind & 1 else kind, used - (end - position), end
    return SKIP, used, end
