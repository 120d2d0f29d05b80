"""Pick the usable reads out of raw BAM records, and pair the mates that may overlap."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel

MATCH, INSERTION, DELETION, SKIP, SOFT_CLIP, HARD_CLIP, PAD, EQUAL, UNEQUAL = range(9)
# Sets of CIGAR operations, one bit for each.
ALIGNED = 1 << MATCH | 1 << EQUAL | 1 << UNEQUAL
USES_REFERENCE = ALIGNED | 1 << DELETION | 1 << SKIP
USES_READ = ALIGNED | 1 << INSERTION | 1 << SOFT_CLIP

PAIRED, PROPER_PAIR, MATE_UNMAPPED = 0x1, 0x2, 0x8
UNUSABLE = 0xF04
"""Unmapped, secondary, failed, duplicate or supplementary."""

# Columns of the table of reads. RECORD, CIGAR, SEQUENCE and QUALITY are places in the raw bytes.
RECORD, CIGAR, SEQUENCE, QUALITY, START, END, ZONE, NAME_HASH, MATE = range(9)
# Values of MATE, other than the row of the mate.
ALONE, WAITING, TAKEN = -1, -2, -3

_NAME = 36


@kernel
def int32_at(data: Ints, at: int) -> int:
    place = np.uint64(at)
    low = data[place] | data[place + np.uint64(1)] << 8
    high = data[place + np.uint64(2)] | data[place + np.uint64(3)] << 8
    return np.int64(np.int32(low | high << 16))  # type: ignore[return-value]


@kernel
def select_reads(
    data: Ints, contig: int, zone_starts: Ints, zone_ends: Ints, min_mapping_quality: int
) -> tuple[Ints, int, int]:
    """Tabulate the usable reads that touch a zone.

    Also returns the bytes consumed, and the position up to which all reads have been seen.
    """
    reads = np.empty((len(data) // _NAME, MATE + 1), dtype=np.int64)
    n_reads = at = zone = reached = 0
    while at + _NAME <= len(data):
        size = 4 + int32_at(data, at)
        cigar = at + _NAME + data[at + 12]
        sequence = cigar + 4 * (int32_at(data, at + 16) & 0xFFFF)
        length = int32_at(data, at + 20)
        quality = sequence + (length + 1) // 2
        if length < 0 or quality + length > at + size:
            raise ValueError("a record is malformed")
        if at + size > len(data):
            break
        record, at = at, at + size
        start = int32_at(data, record + 8)
        if int32_at(data, record + 4) != contig or start >= zone_ends[-1]:
            return reads[:n_reads], at, zone_ends[-1]
        if start < reached:
            raise ValueError("the reads are not sorted by position")
        reached = start
        flag = int32_at(data, record + 16) >> 16
        orphan = flag & (PAIRED | PROPER_PAIR) == PAIRED
        if flag & UNUSABLE or orphan or data[record + 13] < min_mapping_quality or length == 0:
            continue
        end, used = start, 0
        for place in range(cigar, sequence, 4):
            operation = int32_at(data, place) & 0xFFFFFFFF
            end += (operation >> 4) * (USES_REFERENCE >> (operation & 15) & 1)
            used += (operation >> 4) * (USES_READ >> (operation & 15) & 1)
        while zone_ends[zone] <= start:
            zone += 1
        if end <= zone_starts[zone] or end == start:
            continue
        if used != length:
            raise ValueError("a read's CIGAR and sequence differ in length")
        reads[n_reads, RECORD] = record
        reads[n_reads, CIGAR] = cigar
        reads[n_reads, SEQUENCE] = sequence
        reads[n_reads, QUALITY] = quality
        reads[n_reads, START] = start
        reads[n_reads, END] = end
        reads[n_reads, ZONE] = zone
        reads[n_reads, MATE] = ALONE
        n_reads += 1
    return reads[:n_reads], at, reached


@kernel
def pair_mates(data: Ints, reads: Ints, reached: int) -> None:
    """Point each read to its overlapping mate, or mark it as waiting if that is yet to come."""
    mask = 1
    while mask < 2 * len(reads):
        mask = 2 * mask + 1
    slots = np.empty(mask + 1, dtype=np.int32)
    slots.fill(-1)
    for row in range(len(reads)):
        record = reads[row, RECORD]
        flag = int32_at(data, record + 16) >> 16
        mate_contig, mate_start = int32_at(data, record + 24), int32_at(data, record + 28)
        far = abs(int32_at(data, record + 32)) >= 2 * int32_at(data, record + 20)
        if (
            flag & (PROPER_PAIR | MATE_UNMAPPED) != PROPER_PAIR
            or 0 <= mate_contig != int32_at(data, record + 4)
            or (far and mate_start >= reads[row, END])
        ):
            continue
        reads[row, NAME_HASH] = _hash_name(data, record)
        slot = reads[row, NAME_HASH] & mask
        while slots[slot] >= 0 and not _is_mate(data, reads, slots[slot], row):
            slot = slot + 1 & mask
        if slots[slot] >= 0:
            reads[slots[slot], MATE] = row
            reads[row, MATE] = TAKEN
        elif mate_start >= reads[row, START] or mate_start < 0:
            slots[slot] = row
            if reads[row, END] > reached:
                reads[row, MATE] = WAITING


@kernel
def _is_mate(data: Ints, reads: Ints, first: int, second: int) -> bool:
    if reads[first, NAME_HASH] != reads[second, NAME_HASH] or reads[first, MATE] >= 0:
        return False
    shift = reads[second, RECORD] - reads[first, RECORD]
    for place in range(reads[first, RECORD] + _NAME, reads[first, CIGAR]):
        if data[place] != data[place + shift]:
            return False
    return True


@kernel
def _hash_name(data: Ints, record: int) -> int:
    """The X31 hash mixed by Wang's, because htslib breaks ties between mates by its last bit."""
    key = 0
    for place in range(record + _NAME, record + _NAME + data[record + 12] - 1):
        key = 31 * key + data[np.uint64(place)]
    key = key + ~(key << 15) & 0xFFFFFFFF
    key ^= key >> 10
    key = key + (key << 3) & 0xFFFFFFFF
    key ^= key >> 6
    key = key + ~(key << 11) & 0xFFFFFFFF
    return key ^ key >> 16


@kernel
def unfinished(data: Ints, reads: Ints, consumed: int) -> Ints:
    """The records that wait for a mate, and any cut-off record, to go before the next bytes."""
    kept = np.empty(len(data), dtype=np.uint8)
    size = 0
    for row in range(len(reads) + 1):
        if row == len(reads):
            start, end = consumed, len(data)
        elif reads[row, MATE] == WAITING:
            start = reads[row, RECORD]
            end = start + 4 + int32_at(data, start)
        else:
            continue
        for place in range(start, end):
            kept[size] = data[place]
            size += 1
    return kept[:size]
