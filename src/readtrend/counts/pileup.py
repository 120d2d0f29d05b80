"""Count the bases of paired-up reads, by the rules of `samtools mpileup -B`."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.marks import (
    HALF_FULL,
    MANY_MISMATCHES,
    MISMATCHED,
    READ,
    base_word,
    read_word,
)
from readtrend.counts.records import (
    ALIGNED,
    CIGAR,
    CIGAR_END,
    FIRST,
    FRAGMENT,
    KINDS,
    LAST,
    MATE,
    QUALITY,
    READ_MARKS,
    RECORD,
    SEQUENCE,
    SOFT_CLIP,
    START,
    USES_READ,
    USES_REFERENCE,
    WAITING,
    ZONE,
    code_at,
    int64_at,
    operation_at,
)
from readtrend.counts.reference import BASE_OF_CODE, SAME_AS_REFERENCE, UNKNOWN

# Columns of the table of sightings, which has a row for each non-reference allele in a fragment.
# Two are words: what it adds to the allele's reads, and what it added to the tally of all reads.
OFFSET, ALLELE, SEEN_IN, COUNTED, TALLIED = range(5)

SPARE = 8
"""Bytes and words are taken eight at a time, so both need as many to spare after their end."""
_EACH_HALF = 0x1111111111111111
_LEADING = np.append(0, np.cumsum(15 << 4 * (np.arange(16) ^ 1)))
"""The bits of the first so many bases in eight bytes, where the high half of each comes first."""


@kernel
def aligned_runs(data: Ints, reads: Ints, zones: Ints) -> Ints:
    """Each run of a read's bases in a zone: the read's row, first base, offset and length."""
    runs = np.empty((len(data) // 2, 4), dtype=np.int32)
    n_runs = 0
    for row in range(len(reads)):
        if reads[row, MATE] == WAITING:
            continue
        position, used, zone = reads[row, START], 0, reads[row, ZONE]
        for place in range(reads[row, CIGAR], reads[row, CIGAR_END], 4):
            kind, length = operation_at(data, place)
            while ALIGNED >> kind & 1 and zone < zones.shape[1]:
                start, end = max(position, zones[0, zone]), min(position + length, zones[1, zone])
                run = row, used + start - position, start + zones[2, zone], end - start
                for column, value in enumerate(run):
                    runs[n_runs, column] = value
                n_runs += start < end
                if zones[1, zone] > position + length:
                    break
                zone += 1
            position += length * (USES_REFERENCE >> kind & 1)
            used += length * (USES_READ >> kind & 1)
    return runs[:n_runs]


@kernel
def find_mismatches(data: Ints, reads: Ints, runs: Ints, packed: Ints) -> Ints:
    """The row, base and offset of each base that is not the reference's, 16 bases at a time."""
    found = np.empty((len(data), 3), dtype=np.int32)
    n_found = 0
    for run in range(len(runs)):
        row, first, end = runs[run, 0], runs[run, 1], runs[run, 1] + runs[run, 3]
        sequence, shift, wanted = reads[row, SEQUENCE], runs[run, 2] - first, ~_LEADING[first & 1]
        theirs = (shift + 2 >> 1) + (shift & 1) * (len(packed) >> 1)
        for index in range(first & ~1, end, 16):
            codes = int64_at(data, sequence + (index >> 1))
            differing = codes ^ int64_at(packed, theirs + (index >> 1))
            differing &= wanted & _LEADING[np.uint64(min(end - index, 16))]
            wanted = -1
            while differing:
                below = (differing & -differing) - 1
                half = (below >> 3 & _EACH_HALF) * _EACH_HALF >> 60 & 15
                base = index + (half ^ 1)
                found[n_found, 0], found[n_found, 1], found[n_found, 2] = row, base, base + shift
                n_found += codes >> 4 * half & 15 != SAME_AS_REFERENCE
                differing &= ~(15 << 4 * half)
    return found[:n_found]


@kernel
def mark_reads(data: Ints, reads: Ints, mismatches: Ints, min_quality: int) -> Ints:
    """Give each read its word, and say of each mismatch whether its read is marked without it."""
    flaws = np.zeros(len(reads), dtype=np.int64)
    without = np.zeros(len(mismatches), dtype=np.int64)
    for i in range(len(mismatches)):
        row, index = mismatches[i, 0], mismatches[i, 1]
        if data[reads[row, QUALITY] + index] >= min_quality:
            flaws[row] += 1
            without[i] = -1
    for row in range(len(reads)):
        flaws[row] += MANY_MISMATCHES * (reads[row, KINDS] >> SOFT_CLIP & 1)
        reads[row, READ_MARKS] = read_word(data, reads[row, RECORD])
        reads[row, READ_MARKS] += MISMATCHED * (flaws[row] >= MANY_MISMATCHES)
    for i in range(len(mismatches)):
        without[i] = without[i] + flaws[mismatches[i, 0]] >= MANY_MISMATCHES
    return without


@kernel
def sight_substitutions(
    data: Ints, reads: Ints, mismatches: Ints, marked: Ints, bases: Ints, min_quality: int
) -> Ints:
    """The sightings among the mismatches. Those that are not A, C, G or T lose their quality."""
    sightings = np.empty((len(mismatches), TALLIED + 1), dtype=np.int64)
    n_sightings = 0
    for i in range(len(mismatches)):
        row, index, offset = mismatches[i, 0], mismatches[i, 1], np.int64(mismatches[i, 2])
        allele = BASE_OF_CODE[code_at(data, reads[row, SEQUENCE], index)]
        quality = reads[row, QUALITY] + index
        if allele < 0:
            data[quality] = 0
        elif bases[offset] != UNKNOWN:
            first, last = reads[row, FIRST], reads[row, LAST]
            word = base_word(reads[row, READ_MARKS], index, first, last, data[quality], min_quality)
            word *= word & READ
            own = word if marked[i] else word & ~MISMATCHED
            for column, value in enumerate((offset, allele, reads[row, FRAGMENT], own, word)):
                sightings[n_sightings, column] = value
            n_sightings += 1
    return sightings[:n_sightings]


@kernel
def tally_bases(data: Ints, reads: Ints, runs: Ints, min_quality: int, words: Ints) -> Ints:
    """Add every base to the word of its offset.

    Words are emptied before they can overflow, and returned as rows of offset and word.
    """
    carried, n_carried = np.empty((len(data), 2), dtype=np.int64), 0
    for run in range(len(runs)):
        row, index, offset, length = (
            runs[run, 0],
            runs[run, 1],
            runs[run, 2],
            np.int64(runs[run, 3]),
        )
        read, quality = reads[row, READ_MARKS], reads[row, QUALITY] + index
        first, last = reads[row, FIRST] - index, reads[row, LAST] - index
        fullest = 0
        for i in range(length + 7 & ~7):  # Whole vectors are quicker than a few single bases.
            at, own = np.uint64(offset + i), data[np.uint64(quality + i)]
            words[at] += base_word(read, i, first, last, own, min_quality) * (i < length)
            fullest |= words[at]
        if fullest & HALF_FULL:
            for place in range(offset, offset + length):
                carried[n_carried, 0], carried[n_carried, 1] = place, words[place]
                words[place] = 0
                n_carried += 1
    return carried[:n_carried].copy()
