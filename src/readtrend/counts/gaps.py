"""Count the fragments that show each indel, and those that span any window."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.indels import inserted_bases, left_align, window
from readtrend.counts.layout import BIN
from readtrend.counts.marks import COUNTERS
from readtrend.counts.pileup import ALLELE, OFFSET, TALLIED
from readtrend.counts.records import ALONE, SKIP, Row, Rows
from readtrend.counts.spelling import GAPS, as_one_gap, gaps_as_written

# Mates that share fewer bases can hardly both span an indel's window, and are two fragments to it.
_MIN_SHARED = 2 * BIN


@kernel
def count_indels(
    data: Ints, reads: Rows, zones: Rows, bases: Ints, edges: Ints
) -> tuple[Ints, Ints]:
    """Tally each fragment's first and last whole bin.

    Returns the sightings of indels, and the hash, start and end of each fragment.
    """
    sightings = np.empty((len(data) // 4, TALLIED + 1), dtype=np.int64)
    fragments = np.empty((len(reads), 3), dtype=np.int32)
    n_sightings = n_earlier = n_fragments = 0
    for first in reads:
        if first.mate < ALONE:
            continue
        second = reads[np.uint64(first.mate)] if first.mate >= 0 else first
        joined = first.mate >= 0 and first.end - second.start >= _MIN_SHARED
        joined &= not (first.kinds | second.kinds) >> SKIP & 1
        for is_second in range(1 + (first.mate >= 0)):
            read = second if is_second else first
            if read.kinds >> SKIP & 1:
                continue
            start, end, word, lost = read.start, read.end, read.word, _bases_lost(read)
            if joined:
                start, end = first.start, max(first.end, second.end)
                word = first.word if read.fragment & 1 else second.word
                lost = max(_bases_lost(first), _bases_lost(second))
            # A deletion must not help a fragment to span the window of another allele.
            reach = start + (lost + 1) // 2, end - lost // 2
            if not (joined and is_second):
                n_earlier = n_sightings
                _tally_extent(zones, read.zone, *reach, word, edges)
                for column, value in enumerate((read.fragment, start, end)):
                    fragments[np.uint64(n_fragments), column] = value
                n_fragments += 1
            if read.kinds & GAPS:
                own, n_own = sightings[n_earlier:], n_sightings - n_earlier
                n_own = _sight(data, read, zones, bases, (start, end, word, *reach), own, n_own)
                n_sightings = n_earlier + n_own
    return sightings[:n_sightings].copy(), fragments[:n_fragments]


@kernel
def _bases_lost(read: Row) -> int:
    """How many more bases of the reference a read covers than it has."""
    return int(max(read.end - read.start - (read.last - read.first), 0))


@kernel
def _tally_extent(zones: Rows, number: int, start: int, end: int, word: int, edges: Ints) -> None:
    while number < len(zones) and zones[np.uint64(number)].start < end:
        zone = zones[np.uint64(number)]
        first = np.uint64((max(start, zone.start) + zone.shift + BIN - 1) // BIN)
        after = np.uint64((min(end, zone.end) + zone.shift) // BIN)
        if first < after:
            for counter in range(COUNTERS):
                edges[first, 0, counter] += word >> 8 * counter & 1
                edges[after, 1, counter] += word >> 8 * counter & 1
        number += 1


@kernel
def _sight(
    data: Ints,
    read: Row,
    zones: Rows,
    bases: Ints,
    fragment: tuple[int, int, int, int, int],
    sightings: Ints,
    n_sightings: int,
) -> int:
    """Add a read's indels to its fragment's sightings, unless its mate showed them already."""
    (start, end, word, reach_start, reach_end), number, zone = fragment, read.zone, zones[read.zone]
    gaps = gaps_as_written(data, read)
    if zone.start <= read.start and read.end <= zone.end:
        around = bases[zone.start + zone.shift : zone.end + zone.shift]
        gaps = as_one_gap(data, read, gaps, around, zone.start)
    for anchor, allele in gaps:
        while number < len(zones) - 1 and zone.end <= anchor:
            number, zone = number + 1, zones[number + 1]
        if allele == 0 or not zone.start <= anchor < zone.end - 1 + min(allele, 0):
            continue
        shift, zone_start, zone_end = zone.shift, zone.start + zone.shift, zone.end + zone.shift
        anchor, allele = left_align(bases, zone_start, anchor + shift, allele)
        first, last = window(bases, zone_start, zone_end, anchor, allele)
        low, high = first * BIN - shift, (last + 1) * BIN - shift
        # An insertion uses up bases of the read, and a deletion spares some.
        gained = allele if allele < 0 else inserted_bases(allele)
        counted = word * (start - gained // 2 <= low and high <= end + (gained + 1) // 2)
        tallied = word * (reach_start <= low and high <= reach_end)
        for column, value in enumerate((anchor, allele, read.fragment, counted, tallied)):
            sightings[n_sightings, column] = value
        new = True
        for seen in range(n_sightings):
            new &= sightings[seen, OFFSET] != anchor or sightings[seen, ALLELE] != allele
        n_sightings += new
    return n_sightings
