"""Count the fragments that show each indel, and those that span any window."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.indels import inserted_bases, left_align, window
from readtrend.counts.layout import BIN
from readtrend.counts.marks import COUNTERS
from readtrend.counts.pileup import ALLELE, OFFSET, TALLIED
from readtrend.counts.records import (
    ALONE,
    END,
    FRAGMENT,
    KINDS,
    MATE,
    READ_MARKS,
    SKIP,
    START,
    ZONE,
)
from readtrend.counts.spelling import GAPS, as_one_gap, gaps_as_written

# Mates that share fewer bases can hardly both span an indel's window, and are two fragments to it.
_MIN_SHARED = 2 * BIN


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
            if reads[row, KINDS] & GAPS:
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
    gaps = gaps_as_written(data, read)
    if zones[0, zone] <= read[START] and read[END] <= zones[1, zone]:
        around = bases[zones[0, zone] + zones[2, zone] : zones[1, zone] + zones[2, zone]]
        gaps = as_one_gap(data, read, gaps, around, zones[0, zone])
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
