"""Pick the usable reads out of raw BAM records."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel

MATCH, INSERTION, DELETION, SKIP, SOFT_CLIP, HARD_CLIP, PAD, EQUAL, UNEQUAL = range(9)
# Sets of CIGAR operations, one bit for each.
ALIGNED = 1 << MATCH | 1 << EQUAL | 1 << UNEQUAL
USES_REFERENCE = ALIGNED | 1 << DELETION | 1 << SKIP
USES_READ = ALIGNED | 1 << INSERTION | 1 << SOFT_CLIP

PAIRED, PROPER_PAIR, MATE_UNMAPPED, REVERSE, SECOND_OF_PAIR = 0x1, 0x2, 0x8, 0x10, 0x80
FAILED, DUPLICATE = 0x200, 0x400
NOT_PRIMARY = 0x904
"""Unmapped, secondary or supplementary."""

FATES = "kept", "failed", "duplicate", "improper_pair", "mapping_quality"
"""What becomes of a read: it is kept, or dropped by the first of these filters that it fails."""

# Columns of the table of reads. The first five are places in the raw bytes. FIRST and LAST bound
# the read's bases that are not clipped, and KINDS is the set of its operations.
RECORD, CIGAR, CIGAR_END, SEQUENCE, QUALITY, START, END, FIRST, LAST = range(9)
KINDS, ZONE, FRAGMENT, MATE, READ_MARKS = range(9, 14)
# Values of MATE, other than the row of the mate.
ALONE, WAITING, TAKEN = -1, -2, -3

NAME = 36
"""Where a record's name starts."""
_LONG_CIGAR = int.from_bytes(b"CGBI", "little")
_VALUE_BYTES = np.zeros(256, dtype=np.int64)
_VALUE_BYTES[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8


@kernel
def int32_at(data: Ints, at: int) -> int:
    place = np.uint64(at)
    low = data[place] | data[place + np.uint64(1)] << 8
    high = data[place + np.uint64(2)] | data[place + np.uint64(3)] << 8
    return np.int64(np.int32(low | high << 16))  # type: ignore[return-value]


@kernel
def int64_at(data: Ints, at: int) -> int:
    value = 0
    for byte in range(8):
        value |= data[np.uint64(at) + np.uint64(byte)] << 8 * byte
    return value


@kernel
def flag_of(data: Ints, record: int) -> int:
    return int32_at(data, record + 16) >> 16


@kernel
def code_at(data: Ints, sequence: int, index: int) -> int:
    """One of a read's bases, as BAM codes it."""
    return data[np.uint64(sequence + (index >> 1))] >> (~index & 1) * 4 & 15  # type: ignore[no-any-return]


@kernel
def operation_at(data: Ints, place: int) -> tuple[int, int]:
    """The kind and length of a CIGAR operation."""
    operation = int32_at(data, place) & 0xFFFFFFFF
    return operation & 15, operation >> 4


@kernel
def select_reads(
    data: Ints, contig: int, zones: Ints, filters: tuple[int, bool, bool], fates: Ints
) -> tuple[Ints, int, int]:
    """Tabulate the usable reads near the targets, and add all that are near to their `fates`.

    `zones` has five rows: each zone's start and end, what turns a position in it into an offset,
    and the start and end of its core, which a read must reach.
    Also returns the bytes consumed, and the position up to which all reads have been seen.
    """
    reads = np.empty((len(data) // NAME, READ_MARKS + 1), dtype=np.int64)
    n_reads = at = zone = reached = 0
    while at + NAME <= len(data):
        size = 4 + int32_at(data, at)
        cigar = at + NAME + data[at + 12]
        sequence = cigar_end = cigar + 4 * (int32_at(data, at + 16) & 0xFFFF)
        length = int32_at(data, at + 20)
        quality = sequence + (length + 1) // 2
        if length < 0 or quality + length > at + size:
            raise ValueError("a record is malformed")
        if at + size > len(data):
            break
        record, at = at, at + size
        start = int32_at(data, record + 8)
        if int32_at(data, record + 4) != contig or start >= zones[1, -1]:
            return reads[:n_reads], at, zones[1, -1]
        if start < reached:
            raise ValueError("the reads are not sorted by position")
        reached = start
        flag = flag_of(data, record)
        if flag & NOT_PRIMARY or length == 0:
            continue
        if cigar < cigar_end and operation_at(data, cigar) == (SOFT_CLIP, length):
            cigar, cigar_end = _long_cigar(data, quality + length, at)
        end, used, first, last, kinds = start, 0, 0, 0, 0
        for place in range(cigar, cigar_end, 4):
            kind, run = operation_at(data, place)
            end += run * (USES_REFERENCE >> kind & 1)
            used += run * (USES_READ >> kind & 1)
            kinds |= 1 << kind
            if kind != SOFT_CLIP and kind != HARD_CLIP:
                last = used
            elif last == 0:
                first = used
        while zones[1, zone] <= start:
            zone += 1
        # A mate that overlaps the read may reach a core for both.
        fragment, low, high = int32_at(data, record + 32), start, end
        if abs(fragment) < 2 * length:
            low, high = min(start, end + fragment), max(end, start + fragment)
        core = min(zone + (zones[4, zone] <= low), zones.shape[1] - 1)
        if end <= zones[0, zone] or end == start or high <= zones[3, core] or low >= zones[4, core]:
            continue
        fate = _fate(flag, data[record + 13], filters)
        fates[fate] += 1
        if fate:
            continue
        if used != length:
            raise ValueError("a read's CIGAR and sequence differ in length")
        row = record, cigar, cigar_end, sequence, quality, start, end, first, last, kinds, zone
        for column, value in enumerate((*row, _hash_name(data, record), ALONE)):
            reads[n_reads, column] = value
        n_reads += 1
    return reads[:n_reads], at, reached


@kernel
def _fate(flag: int, mapping_quality: int, filters: tuple[int, bool, bool]) -> int:
    min_mapping_quality, keep_duplicates, keep_improper_pairs = filters
    if flag & FAILED:
        return 1
    if flag & DUPLICATE and not keep_duplicates:
        return 2
    if flag & (PAIRED | PROPER_PAIR) == PAIRED and not keep_improper_pairs:
        return 3
    return 4 if mapping_quality < min_mapping_quality else 0


@kernel
def _long_cigar(data: Ints, tag: int, end: int) -> tuple[int, int]:
    """Where the CG tag holds a CIGAR that was too long for its field. Empty if there is none."""
    while tag + 8 <= end:
        kind, after = data[tag + 2], tag + 3
        if kind == ord("B"):
            after += 5 + _VALUE_BYTES[data[tag + 3]] * (int32_at(data, tag + 4) & 0xFFFFFFFF)
        elif _VALUE_BYTES[kind]:
            after += _VALUE_BYTES[kind]
        else:
            while after < end and data[after]:
                after += 1
            after += 1
        if int32_at(data, tag) == _LONG_CIGAR and after <= end:
            return tag + 8, after
        tag = after
    return end, end


@kernel
def _hash_name(data: Ints, record: int) -> int:
    """31 bits that mates share."""
    last = record + NAME + data[record + 12] - 4
    key = int32_at(data, last) if last >= record + NAME else data[record + NAME]
    for place in range(record + NAME, last, 4):
        key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + int32_at(data, place)
    return key * 0x2545F4914F6CDD1D >> 33 & 0x7FFFFFFF


@kernel
def unfinished(data: Ints, reads: Ints, consumed: int, fates: Ints) -> Ints:
    """The records that wait for a mate, and any cut-off record, to go before the next bytes."""
    kept = np.empty(len(data), dtype=np.uint8)
    size = 0
    for row in range(len(reads) + 1):
        if row == len(reads):
            start, end = consumed, len(data)
        elif reads[row, MATE] == WAITING:
            start = reads[row, RECORD]
            end = start + 4 + int32_at(data, start)
            fates[0] -= 1  # It will be selected again.
        else:
            continue
        for place in range(start, end):
            kept[size] = data[place]
            size += 1
    return kept[:size]
