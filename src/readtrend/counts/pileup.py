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
    SOFT_CLIP,
    USES_READ,
    USES_REFERENCE,
    WAITING,
    Rows,
    agreeing,
    code_at,
    fields,
    fill_code,
    operation_at,
)
from readtrend.counts.reference import BASE_OF_CODE, SAME_AS_REFERENCE, UNKNOWN
from readtrend.counts.spelling import GAPS

# Columns of the table of sightings, which has a row for each non-reference allele in a fragment.
# Two are words: what it adds to the allele's reads, and what it added to the tally of all reads.
OFFSET, ALLELE, SEEN_IN, COUNTED, TALLIED = range(5)

VECTOR = 8
"""Bytes and words are taken eight at a time, so both need as many to spare after their end."""
_ROOM = 128
"""The reads that a word can take while it is not half full."""
_RUN = fields("row index offset length", "i4")
"""A read's consecutive bases in a zone, from its base `index` on."""
_MISMATCH = fields("row index offset is_flaw", "i4")


@kernel
def compare_reads(
    data: Ints, reads: Rows, zones: Rows, packed: Ints, min_quality: int
) -> tuple[Rows, Rows]:
    """The runs of the reads, and their bases that are not the reference's. Marks the reads."""
    runs, mismatches = np.empty(len(data) // 2, _RUN), np.empty(len(data), _MISMATCH)
    n_runs = n_mismatches = 0
    for row, read in enumerate(reads):
        if read.mate == WAITING:
            continue
        position, used, number = read.start, 0, read.zone
        flaws = MANY_MISMATCHES * (read.kinds >> SOFT_CLIP & 1)
        for place in range(read.cigar, read.cigar_end, 4):
            kind, length = operation_at(data, place)
            while ALIGNED >> kind & 1 and number < len(zones):
                zone, run = zones[np.uint64(number)], runs[np.uint64(n_runs)]
                start, end = max(position, zone.start), min(position + length, zone.end)
                index, offset, n = used + start - position, start + zone.shift, end - start
                run.row, run.index, run.offset, run.length = row, index, offset, n
                n_runs += n > 0
                own = 2 * read.sequence + index
                i = agreeing(data, own, packed, offset, n)
                while i < n:
                    found = mismatches[np.uint64(n_mismatches)]
                    found.row, found.index, found.offset = row, index + i, offset + i
                    found.is_flaw = data[np.uint64(read.quality + index + i)] >= min_quality
                    differs = code_at(data, read.sequence, index + i) != SAME_AS_REFERENCE
                    n_mismatches += differs
                    flaws += differs & found.is_flaw
                    i += 1 + agreeing(data, own + i + 1, packed, offset + i + 1, n - i - 1)
                if zone.end > position + length:
                    break
                number += 1
            position += length * (USES_REFERENCE >> kind & 1)
            used += length * (USES_READ >> kind & 1)
        read.flaws = flaws
        read.word = read_word(read) + MISMATCHED * (flaws >= MANY_MISMATCHES)
    return runs[:n_runs], mismatches[:n_mismatches]


@kernel
def spell_out(data: Ints, reads: Rows, runs: Rows, packed: Ints) -> None:
    """Put the reference's bases for `=` in reads with gaps, since the gaps may be moved."""
    for run in runs:
        read = reads[np.uint64(run.row)]
        for i in range(run.length if read.kinds & GAPS else 0):
            if code_at(data, read.sequence, run.index + i) == SAME_AS_REFERENCE:
                fill_code(data, read.sequence, run.index + i, code_at(packed, 0, run.offset + i))


@kernel
def sight_substitutions(
    data: Ints, reads: Rows, mismatches: Rows, bases: Ints, min_quality: int
) -> Ints:
    """The sightings among the mismatches. Those that are not A, C, G or T lose their quality."""
    sightings = np.empty((len(mismatches), TALLIED + 1), dtype=np.int64)
    n_sightings = 0
    for found in mismatches:
        read = reads[found.row]
        allele = BASE_OF_CODE[code_at(data, read.sequence, found.index)]
        quality = read.quality + found.index
        if allele < 0:
            data[quality] = 0
        elif bases[found.offset] != UNKNOWN:
            word = base_word(
                read.word, found.index, read.first, read.last, data[quality], min_quality
            )
            word *= word & READ
            # No mismatch marks its own read.
            own = word if read.flaws - found.is_flaw >= MANY_MISMATCHES else word & ~MISMATCHED
            sightings[n_sightings] = np.int64(found.offset), allele, read.fragment, own, word
            n_sightings += 1
    return sightings[:n_sightings]


@kernel
def tally_bases(data: Ints, reads: Rows, runs: Rows, min_quality: int, words: Ints) -> Ints:
    """Add every base to the word of its offset.

    Words are emptied before they can overflow, and returned as rows of offset and word.
    """
    carried, n_carried = np.empty((len(data), 2), dtype=np.int64), 0
    for batch in range(0, len(runs), _ROOM):
        low, high = len(words), 0
        for run in runs[batch : batch + _ROOM]:
            # Whole, aligned vectors are quicker than a few single bases.
            read, early, length = reads[np.uint64(run.row)], run.offset % VECTOR, run.length
            index, offset = run.index - early, run.offset - early
            word, quality = read.word, read.quality + index
            first, last = read.first - index, read.last - index
            for i in range(early + length + VECTOR - 1 & -VECTOR):
                own = data[np.uint64(quality + i)]
                added = base_word(word, i, first, last, own, min_quality)
                words[np.uint64(offset + i)] += added * (np.uint64(i - early) < np.uint64(length))
            low, high = min(low, offset), max(high, run.offset + length)
        for place in range(np.uint64(low), np.uint64(high)):
            if words[place] & HALF_FULL:
                carried[n_carried, 0], carried[n_carried, 1] = place, words[place]
                words[place] = 0
                n_carried += 1
    return carried[:n_carried].copy()
