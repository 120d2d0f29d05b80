"""Find the indels that fragments show, each in one spelling however the aligner wrote it."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import MAX_DELETION, MAX_INSERTION
from readtrend.counts.indels import inserted_bases, left_align, window
from readtrend.counts.layout import BIN
from readtrend.counts.marks import COUNTERS
from readtrend.counts.pileup import ALLELE, OFFSET, TALLIED
from readtrend.counts.records import (
    ALIGNED,
    ALONE,
    CIGAR,
    CIGAR_END,
    DELETION,
    END,
    FIRST,
    FRAGMENT,
    INSERTION,
    KINDS,
    LAST,
    MATE,
    READ_MARKS,
    SEQUENCE,
    SKIP,
    START,
    USES_READ,
    USES_REFERENCE,
    ZONE,
    code_at,
    int32_at,
    operation_at,
)
from readtrend.counts.reference import BASE_OF_CODE

MIN_SLIPPED_REPEAT = 8
"""The bases of a repeat, beyond the gap's own, that make a slip likelier than another gap."""

# Mates that share fewer bases can hardly both span an indel's window, and are two fragments to it.
_MIN_SHARED = 2 * BIN
_GAPS = 1 << INSERTION | 1 << DELETION
_ANY_BASE = 15


@kernel
def count_indels(
    data: Ints, reads: Ints, zones: Ints, bases: Ints, edges: Ints
) -> tuple[Ints, Ints]:
    """Tally each fragment's first and last whole bin.

    Returns the sightings of indels, and the hash, start and end of each fragment.
    """
    sightings = np.empty((len(data) // 4, TALLIED + 1), dtype=np.int64)
    fragments = np.empty((len(reads), 3), dtype=np.int32)
    n_sightings = n_earlier = n_fragments = 0
    for first in range(len(reads)):
        second = reads[first, MATE]
        if second < ALONE:
            continue
        joined = (
            second >= 0
            and reads[first, END] - reads[second, START] >= _MIN_SHARED
            and not (reads[first, KINDS] | reads[second, KINDS]) >> SKIP & 1
        )
        for row in (first, second):
            if row < 0 or reads[row, KINDS] >> SKIP & 1:
                continue
            start, end, word = reads[row, START], reads[row, END], reads[row, READ_MARKS]
            if joined:
                start, end = reads[first, START], max(reads[first, END], reads[second, END])
                word = reads[first if reads[row, FRAGMENT] & 1 else second, READ_MARKS]
            if row == first or not joined:
                n_earlier = n_sightings
                _tally_extent(zones, reads[row, ZONE], start, end, word, edges)
                for column, value in enumerate((reads[row, FRAGMENT], start, end)):
                    fragments[n_fragments, column] = value
                n_fragments += 1
            if reads[row, KINDS] & _GAPS:
                own, n_own = sightings[n_earlier:], n_sightings - n_earlier
                n_own = _sight(data, reads[row], zones, bases, (start, end, word), own, n_own)
                n_sightings = n_earlier + n_own
    return sightings[:n_sightings].copy(), fragments[:n_fragments]


@kernel
def _tally_extent(zones: Ints, zone: int, start: int, end: int, word: int, edges: Ints) -> None:
    while zone < zones.shape[1] and zones[0, zone] < end:
        first = np.uint64(max(start, zones[0, zone]) + zones[2, zone] + BIN - 1) // np.uint64(BIN)
        after = np.uint64(min(end, zones[1, zone]) + zones[2, zone]) // np.uint64(BIN)
        if first < after:
            for counter in range(COUNTERS):
                edges[first, 0, counter] += word >> 8 * counter & 1
                edges[after, 1, counter] += word >> 8 * counter & 1
        zone += 1


@kernel
def _sight(
    data: Ints,
    read: Ints,
    zones: Ints,
    bases: Ints,
    fragment: tuple[int, int, int],
    sightings: Ints,
    n_sightings: int,
) -> int:
    """Add a read's indels to its fragment's sightings, unless its mate showed them already."""
    (start, end, word), zone = fragment, read[ZONE]
    gaps = _gaps_as_written(data, read)
    if zones[0, zone] <= read[START] and read[END] <= zones[1, zone]:
        around = bases[zones[0, zone] + zones[2, zone] : zones[1, zone] + zones[2, zone]]
        gaps = _as_one_gap(data, read, gaps, around, zones[0, zone])
    for anchor, allele in gaps:
        while zone < zones.shape[1] - 1 and zones[1, zone] <= anchor:
            zone += 1
        if allele == 0 or not zones[0, zone] <= anchor < zones[1, zone] - 1 + min(allele, 0):
            continue
        shift = zones[2, zone]
        zone_start, zone_end = zones[0, zone] + shift, zones[1, zone] + shift
        anchor, allele = left_align(bases, zone_start, anchor + shift, allele)
        first, last = window(bases, zone_start, zone_end, anchor, allele)
        left, right = first * BIN - (start + shift), end + shift - (last + 1) * BIN
        # An insertion uses up bases of the read, and a deletion spares some.
        gained = allele if allele < 0 else inserted_bases(allele)
        counted = word * (min(left + gained // 2, right + (gained + 1) // 2) >= 0)
        tallied = word * (min(left, right) >= 0)
        for column, value in enumerate((anchor, allele, read[FRAGMENT], counted, tallied)):
            sightings[n_sightings, column] = value
        new = True
        for seen in range(n_sightings):
            new &= sightings[seen, OFFSET] != anchor or sightings[seen, ALLELE] != allele
        n_sightings += new
    return n_sightings


@kernel
def _gaps_as_written(data: Ints, read: Ints) -> list[tuple[int, int]]:
    """The position of the base before each gap, and its allele."""
    gaps = []
    position, used = read[START], 0
    for place in range(read[CIGAR], read[CIGAR_END], 4):
        kind, length = operation_at(data, place)
        if _GAPS >> kind & 1 and length:
            change = length if kind == INSERTION else -length
            gaps.append((position - 1, _allele(data, read[SEQUENCE], used, change)))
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
def _as_one_gap(
    data: Ints, read: Ints, gaps: list[tuple[int, int]], bases: Ints, origin: int
) -> list[tuple[int, int]]:
    """One gap in place of the aligner's, if it explains the read with no further mismatch.

    Aligners cut a long gap into pieces, and near a read's end they prefer a short gap to a slip of
    a repeat. So either end of the read may move. The gap in the longest repeat is the likeliest.
    """
    codes = _codes_to_match(data, read, bases, origin)
    n = len(codes)
    if n < MIN_SLIPPED_REPEAT:
        return gaps
    left, right = read[START] - origin, read[END] - origin - n
    from_left, from_right = _matching(codes, bases, left, 1), _matching(codes, bases, right, -1)
    change, start, after = left - right, left, from_right
    longest = from_left + from_right - n
    found = len(gaps) > 1 and change != 0 and longest + max(change, 0) >= 0
    longest = max(longest, MIN_SLIPPED_REPEAT - 1)
    first_four, last_four = int32_at(codes, 0), int32_at(codes, n - 4)
    for size in range(1, min(MAX_DELETION + 1, n - MIN_SLIPPED_REPEAT)):
        for slip in (-size, size):
            if _match(last_four, bases, left - slip + n - 4):
                tail = _matching(codes, bases, left - slip, -1)
                if from_left + tail - n > longest:
                    found, longest, change = True, from_left + tail - n, slip
                    start, after = left, tail
            if _match(first_four, bases, right + slip):
                head = _matching(codes, bases, right + slip, 1)
                if head + from_right - n > longest:
                    found, longest, change = True, head + from_right - n, slip
                    start, after = right + slip, from_right
    if not found:
        return gaps
    before = max(n - after - max(change, 0), 1)
    allele = _allele(data, read[SEQUENCE], read[FIRST] + before, change)
    return [(origin + start + before - 1, allele)]


@kernel
def _codes_to_match(data: Ints, read: Ints, bases: Ints, origin: int) -> Ints:
    """The read's unclipped bases. Those that the aligner took for mismatches match anything."""
    codes = np.empty(read[LAST], dtype=np.uint8)
    place, used = read[START] - origin, 0
    for operation in range(read[CIGAR], read[CIGAR_END], 4):
        kind, length = operation_at(data, operation)
        for i in range(min(length * (USES_READ >> kind & 1), len(codes) - used)):
            code = code_at(data, read[SEQUENCE], used + i)
            codes[used + i] = (
                _ANY_BASE if ALIGNED >> kind & 1 and code != bases[place + i] else code
            )
        place += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
    return codes[read[FIRST] :]


@kernel
def _match(four_codes: int, bases: Ints, start: int) -> bool:
    """Whether four bases all match: a quick way to rule out most slips."""
    if not 0 <= start <= len(bases) - 4:
        return False
    return (four_codes & int32_at(bases, start)) + 0x7F7F7F7F & 0x80808080 == 0x80808080


@kernel
def _matching(codes: Ints, bases: Ints, start: int, step: int) -> int:
    """How many bases match from one end, if a read is laid on the reference at `start`."""
    index, count = 0 if step > 0 else len(codes) - 1, 0
    while count < len(codes) and 0 <= start + index < len(bases):
        if not codes[index] & bases[start + index]:
            break
        index += step
        count += 1
    return count
