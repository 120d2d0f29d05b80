"""Count the bases and indels of paired-up reads, by the rules of `samtools mpileup -B`."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import MAX_DELETION, MAX_INSERTION
from readtrend.counts.indels import inserted_bases, left_align, window
from readtrend.counts.layout import BIN
from readtrend.counts.records import (
    ALIGNED,
    ALONE,
    CIGAR,
    DELETION,
    END,
    INSERTION,
    MATE,
    NAME_HASH,
    QUALITY,
    SEQUENCE,
    SKIP,
    START,
    USES_READ,
    USES_REFERENCE,
    WAITING,
    ZONE,
    int32_at,
)
from readtrend.counts.reference import BASE_OF_CODE, UNKNOWN

# Columns of the table of sightings, which has a row for each non-reference allele in a fragment.
OFFSET, ALLELE, COUNTS, SPANS_WINDOW = range(4)

# Mates that share fewer bases can hardly both span an indel's window, and are two fragments to it.
_MIN_SHARED = 2 * BIN
_SAME_AS_REFERENCE = 0


@kernel
def _code_at(data: Ints, sequence: int, index: int) -> int:
    return data[np.uint64(sequence + (index >> 1))] >> (~index & 1) * 4 & 15  # type: ignore[no-any-return]


@kernel
def _operation_at(data: Ints, place: int) -> tuple[int, int]:
    operation = int32_at(data, place) & 0xFFFFFFFF
    return operation & 15, operation >> 4


@kernel
def reconcile_mates(data: Ints, reads: Ints) -> None:
    """Where mates overlap, leave a quality with only one of them, as htslib does.

    Agreement adds the two qualities. Otherwise the better base stays, at 80% of its quality.
    """
    for first in range(len(reads)):
        second = reads[first, MATE]
        if second < 0:
            continue
        favoured, other = (first, second) if reads[first, NAME_HASH] & 1 else (second, first)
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
                    if _code_at(data, reads[favoured, SEQUENCE], a + i) == _code_at(
                        data, reads[other, SEQUENCE], b + i
                    ):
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
def _locate(data: Ints, reads: Ints, row: int, position: int) -> tuple[int, int, int]:
    """What a read has at a position (ALIGNED, DELETION or SKIP), at which base, and until where."""
    end, used = reads[row, START], 0
    for place in range(reads[row, CIGAR], reads[row, SEQUENCE], 4):
        kind, length = _operation_at(data, place)
        end += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
        if end > position:
            return ALIGNED if ALIGNED >> kind & 1 else kind, used - (end - position), end
    return SKIP, used, end


@kernel
def count_bases(
    data: Ints, reads: Ints, zones: Ints, bases: Ints, min_quality: int, depth: Ints
) -> Ints:
    """Add to the depth, and return the sightings of substitutions.

    `zones` has three rows: each zone's start, its end, and what turns a position into an offset.
    """
    sightings = np.empty((len(data), 4), dtype=np.int64)
    n_sightings = 0
    for row in range(len(reads)):
        if reads[row, MATE] == WAITING:
            continue
        position, used, zone = reads[row, START], 0, reads[row, ZONE]
        sequence, quality = reads[row, SEQUENCE], reads[row, QUALITY]
        for place in range(reads[row, CIGAR], sequence, 4):
            kind, length = _operation_at(data, place)
            while ALIGNED >> kind & 1 and zone < zones.shape[1]:
                first = max(position, zones[0, zone])
                offset, index = first + zones[2, zone], used + first - position
                for i in range(min(position + length, zones[1, zone]) - first):
                    code = _code_at(data, sequence, index + i)
                    good = data[np.uint64(quality + index + i)] >= min_quality
                    at = np.uint64(offset + i)
                    if code == bases[at] or code == _SAME_AS_REFERENCE:
                        depth[at] += good
                    elif good and BASE_OF_CODE[code] >= 0:
                        depth[at] += 1
                        sightings[n_sightings, OFFSET] = at
                        sightings[n_sightings, ALLELE] = BASE_OF_CODE[code]
                        sightings[n_sightings, COUNTS] = 1
                        sightings[n_sightings, SPANS_WINDOW] = 0
                        n_sightings += bases[at] != UNKNOWN
                if zones[1, zone] > position + length:
                    break
                zone += 1
            position += length * (USES_REFERENCE >> kind & 1)
            used += length * (USES_READ >> kind & 1)
    return sightings[:n_sightings]


@kernel
def count_indels(data: Ints, reads: Ints, zones: Ints, bases: Ints, edges: Ints) -> Ints:
    """Tally each fragment's first and last whole bin, and return the sightings of indels."""
    sightings = np.empty((len(data) // 4, 4), dtype=np.int64)
    n_sightings = n_earlier = 0
    for first in range(len(reads)):
        second = reads[first, MATE]
        if second < ALONE:
            continue
        joined = (
            second >= 0
            and reads[first, END] - reads[second, START] >= _MIN_SHARED
            and not (_is_spliced(data, reads, first) or _is_spliced(data, reads, second))
        )
        for row in (first, second):
            if row < 0 or _is_spliced(data, reads, row):
                continue
            fragment = reads[row, START], reads[row, END]
            if joined:
                fragment = reads[first, START], max(reads[first, END], reads[second, END])
            if row == first or not joined:
                n_earlier = n_sightings
                _tally_extent(zones, reads[row, ZONE], fragment, edges)
            n_operations = (reads[row, SEQUENCE] - reads[row, CIGAR]) // 4
            if n_operations >= 3:
                own, n_own = sightings[n_earlier:], n_sightings - n_earlier
                n_own = _sight_indels(data, reads[row], zones, bases, fragment, own, n_own)
                n_sightings = n_earlier + n_own
    return sightings[:n_sightings]


@kernel
def _is_spliced(data: Ints, reads: Ints, row: int) -> bool:
    for place in range(reads[row, CIGAR], reads[row, SEQUENCE], 4):
        if data[place] & 15 == SKIP:
            return True
    return False


@kernel
def _tally_extent(zones: Ints, zone: int, fragment: tuple[int, int], edges: Ints) -> None:
    start, end = fragment
    while zone < zones.shape[1] and zones[0, zone] < end:
        first = (max(start, zones[0, zone]) + zones[2, zone] + BIN - 1) // BIN
        last = (min(end, zones[1, zone]) + zones[2, zone]) // BIN - 1
        if first <= last:
            edges[0, first] += 1
            edges[1, last + 1] += 1
        zone += 1


@kernel
def _sight_indels(
    data: Ints,
    read: Ints,
    zones: Ints,
    bases: Ints,
    fragment: tuple[int, int],
    sightings: Ints,
    n_sightings: int,
) -> int:
    """Add a read's indels to its fragment's sightings, unless its mate showed them already."""
    position, used, zone = read[START], 0, read[ZONE]
    for place in range(read[CIGAR], read[SEQUENCE], 4):
        kind, length = _operation_at(data, place)
        anchor, allele = position - 1, 0
        if kind == DELETION and length <= MAX_DELETION:
            allele = -length
        elif kind == INSERTION and 0 < length <= MAX_INSERTION:
            allele = 1
            for index in range(used, used + length):
                base = BASE_OF_CODE[_code_at(data, read[SEQUENCE], index)]
                allele = allele << 2 | base if allele and base >= 0 else 0
        position += length * (USES_REFERENCE >> kind & 1)
        used += length * (USES_READ >> kind & 1)
        while zone < zones.shape[1] - 1 and zones[1, zone] <= anchor:
            zone += 1
        if allele == 0 or anchor < zones[0, zone] or position >= zones[1, zone]:
            continue
        shift = zones[2, zone]
        zone_start, zone_end = zones[0, zone] + shift, zones[1, zone] + shift
        anchor, allele = left_align(bases, zone_start, anchor + shift, allele)
        first, last = window(bases, zone_start, zone_end, anchor, allele)
        left = first * BIN - (fragment[0] + shift)
        right = fragment[1] + shift - (last + 1) * BIN
        # An insertion uses up bases of the read, and a deletion spares some.
        gained = allele if allele < 0 else inserted_bases(allele)
        sightings[n_sightings, OFFSET] = anchor
        sightings[n_sightings, ALLELE] = allele
        sightings[n_sightings, COUNTS] = min(left + gained // 2, right + (gained + 1) // 2) >= 0
        sightings[n_sightings, SPANS_WINDOW] = min(left, right) >= 0
        new = True
        for seen in range(n_sightings):
            new &= sightings[seen, OFFSET] != anchor or sightings[seen, ALLELE] != allele
        n_sightings += new
    return n_sightings
