"""The gaps of a read, in one spelling however the aligner wrote them."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import MAX_DELETION, MAX_INSERTION
from readtrend.counts.records import (
    ALIGNED,
    DELETION,
    INSERTION,
    USES_READ,
    USES_REFERENCE,
    Row,
    code_at,
    int64_at,
    operation_at,
)
from readtrend.counts.reference import BASE_OF_CODE

MIN_SLIPPED_REPEAT = 8
"""The bases of a repeat, beyond the gap's own, that make a slip likelier than another gap."""
GAPS = 1 << INSERTION | 1 << DELETION
_ANY_BASE = 15
_EACH_BYTE = 0x0101010101010101


@kernel
def gaps_as_written(data: Ints, read: Row) -> list[tuple[int, int]]:
    """The position of the base before each gap, and its allele."""
    gaps = []
    position, used = read.start, 0
    for place in range(read.cigar, read.cigar_end, 4):
        kind, length = operation_at(data, place)
        if GAPS >> kind & 1 and length:
            change = length if kind == INSERTION else -length
            gaps.append((position - 1, _allele(data, read.sequence, used, change)))
        position += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
    return gaps


@kernel
def _allele(data: Ints, sequence: int, index: int, change: int) -> int:
    """The code of a gap at one of a read's bases, or 0 if it has none."""
    if not -MAX_DELETION <= change <= MAX_INSERTION:
        return 0
    allele = min(change, 1)
    for inserted in range(index, index + change):
        base = BASE_OF_CODE[code_at(data, sequence, inserted)]
        allele = allele << 2 | base if allele and base >= 0 else 0
    return allele


@kernel
def as_one_gap(
    data: Ints, read: Row, gaps: list[tuple[int, int]], bases: Ints, origin: int
) -> list[tuple[int, int]]:
    """One gap in place of the aligner's, if it explains the read with no further mismatch.

    Aligners cut a long gap into pieces, and near a read's end they prefer a short gap to a slip of
    a repeat. So either end of the read may move. The gap in the longest repeat is the likeliest.
    """
    codes = _codes_to_match(data, read, bases, origin)
    n = len(codes)
    if n < MIN_SLIPPED_REPEAT:
        return gaps
    left, right = read.start - origin, read.end - origin - n
    from_left, from_right = _matching(codes, bases, left, 1), _matching(codes, bases, right, -1)
    change, start, after = left - right, left, from_right
    longest = from_left + from_right - n
    found = len(gaps) > 1 and change != 0 and longest + max(change, 0) >= 0
    longest = max(longest, MIN_SLIPPED_REPEAT - 1)
    first_eight, last_eight = int64_at(codes, 0), int64_at(codes, n - 8)
    for size in range(1, min(MAX_DELETION + 1, n - MIN_SLIPPED_REPEAT)):
        for slip in (-size, size):
            if _match(last_eight, bases, left - slip + n - 8):
                tail = _matching(codes, bases, left - slip, -1)
                if from_left + tail - n > longest:
                    found, longest, change = True, from_left + tail - n, slip
                    start, after = left, tail
            if _match(first_eight, bases, right + slip):
                head = _matching(codes, bases, right + slip, 1)
                if head + from_right - n > longest:
                    found, longest, change = True, head + from_right - n, slip
                    start, after = right + slip, from_right
    if not found:
        return gaps
    before = max(n - after - max(change, 0), 1)
    allele = _allele(data, read.sequence, read.first + before, change)
    return [(origin + start + before - 1, allele)]


@kernel
def _codes_to_match(data: Ints, read: Row, bases: Ints, origin: int) -> Ints:
    """The read's unclipped bases. Those that the aligner took for mismatches match anything."""
    codes = np.empty(read.last, dtype=np.uint8)
    place, used = read.start - origin, 0
    for operation in range(read.cigar, read.cigar_end, 4):
        kind, length = operation_at(data, operation)
        sequence, is_aligned = read.sequence, ALIGNED >> kind & 1
        for i in range(min(length * (USES_READ >> kind & 1), len(codes) - used)):
            code = code_at(data, sequence, used + i)
            is_wrong = is_aligned and code != bases[np.uint64(place + i)]
            codes[np.uint64(used + i)] = _ANY_BASE if is_wrong else code
        place += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
    return codes[read.first :]


@kernel
def _match(eight_codes: int, bases: Ints, start: int) -> bool:
    """Whether eight bases all match, as they must in a slipped repeat. That rules out most."""
    place = min(max(start, 0), len(bases) - 8)
    shared = eight_codes & int64_at(bases, place)
    return (place == start) & (shared + 15 * _EACH_BYTE & 16 * _EACH_BYTE == 16 * _EACH_BYTE)


@kernel
def _matching(codes: Ints, bases: Ints, start: int, step: int) -> int:
    """How many bases match from one end, if a read is laid on the reference at `start`."""
    first = 0 if step > 0 else len(codes) - 1
    room = len(bases) - start if step > 0 else start + len(codes)
    most, count = min(len(codes), room) * (0 <= start + first < len(bases)), 0
    for index in range(first, first + step * most, step):
        if not codes[np.uint64(index)] & bases[np.uint64(start + index)]:
            break
        count += 1
    return count
