"""Pick the usable reads out of raw BAM records."""

from typing import Any

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.header import Filters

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

Rows = Any
"""An array with named `fields`, which kernels read as attributes."""
Row = Any


def fields(names: str, kind: str = "i8") -> np.dtype[np.void]:
    return np.dtype([(name, kind) for name in names.split()], align=True)


ZONE = fields("start end shift core_start core_end")
"""`shift` turns a position in the zone into an offset. A read must reach the zone's core."""
_READ = fields(
    "record cigar cigar_end sequence quality "  # places in the raw bytes
    "first last "  # the bounds of the bases that are not clipped
    "kinds "  # the set of its operations
    "start end zone flag mapping_quality fragment may_overlap mate_start mate flaws word"
)
# Values of `mate`, other than the row of the mate.
ALONE, WAITING, TAKEN = -1, -2, -3

BEYOND = 1 << 62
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
    """Big-endian, so that half-bytes keep their order."""
    value = 0
    for byte in range(8):
        value |= data[np.uint64(at) + np.uint64(byte)] << 56 - 8 * byte
    return value


@kernel
def code_at(data: Ints, sequence: int, index: int) -> int:
    """One of a read's bases, as BAM codes it."""
    return data[np.uint64(sequence + (index >> 1))] >> (~index & 1) * 4 & 15  # type: ignore[no-any-return]


@kernel
def fill_code(data: Ints, sequence: int, index: int, code: int) -> None:
    """Set a base whose code is 0."""
    data[sequence + (index >> 1)] |= code << (~index & 1) * 4


@kernel
def agreeing(one: Ints, a: int, other: Ints, b: int, most: int) -> int:
    """How many half-bytes are the same in two arrays, from the `a`th and the `b`th on."""
    same = 0
    while same < most:  # 14 at a time: from an odd place, eight bytes hold only 15.
        own = int64_at(one, (a >> 1) + (same >> 1)) << 4 * (a & 1)
        theirs = int64_at(other, (b >> 1) + (same >> 1)) << 4 * (b & 1)
        differing, bits = (own ^ theirs) >> 8 & (1 << 56) - 1, 0
        if differing:
            while differing:
                differing, bits = differing >> 1, bits + 1
            return min(same + (56 - bits >> 2), most)
        same += 14
    return most


@kernel
def operation_at(data: Ints, place: int) -> tuple[int, int]:
    """The kind and length of a CIGAR operation."""
    operation = int32_at(data, place) & 0xFFFFFFFF
    return operation & 15, operation >> 4


@kernel
def select_reads(
    data: Ints, contig: int, zones: Rows, filters: Filters, fates: Ints
) -> tuple[Rows, int, int]:
    """Tabulate the usable reads near the targets, and add all that are near to their `fates`.

    Also returns the bytes consumed, and the position up to which all reads have been seen: `BEYOND`
    once they have passed the zones.
    """
    reads = np.empty(len(data) // NAME, _READ)
    n_reads = at = reached = 0
    number, last_end = 0, zones[-1].end
    while at + NAME <= len(data):
        size = 4 + int32_at(data, at)
        cigar = at + NAME + data[np.uint64(at + 12)]
        sequence = cigar_end = cigar + 4 * (int32_at(data, at + 16) & 0xFFFF)
        length = int32_at(data, at + 20)
        quality = sequence + (length + 1) // 2
        if length < 0 or quality + length > at + size:
            raise ValueError("a record is malformed")
        if at + size > len(data):
            break
        record, at = at, at + size
        start = int32_at(data, record + 8)
        if int32_at(data, record + 4) != contig or start >= last_end:
            return reads[:n_reads], at, BEYOND
        if start < reached:
            raise ValueError("the reads are not sorted by position")
        reached = start
        flag, mapping_quality = int32_at(data, record + 16) >> 16, data[np.uint64(record + 13)]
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
        while zones[np.uint64(number)].end <= start:
            number += 1
        zone = zones[np.uint64(number)]
        # A mate that overlaps the read may reach a core for both.
        fragment, low, high = int32_at(data, record + 32), start, end
        is_short = abs(fragment) < 2 * length
        if is_short:
            low, high = min(start, end + fragment), max(end, start + fragment)
        core = zones[np.uint64(min(number + (zone.core_end <= low), len(zones) - 1))]
        if end <= zone.start or end == start or high <= core.core_start or low >= core.core_end:
            continue
        fate = _fate(flag, mapping_quality, filters)
        fates[fate] += 1
        if fate:
            continue
        if used != length:
            raise ValueError("a read's CIGAR and sequence differ in length")
        read = reads[np.uint64(n_reads)]
        read.record, read.cigar, read.cigar_end = record, cigar, cigar_end
        read.sequence, read.quality, read.first, read.last = sequence, quality, first, last
        read.start, read.end, read.kinds, read.zone = start, end, kinds, number
        read.flag, read.mapping_quality = flag, mapping_quality
        read.fragment, read.mate = _hash_name(data, record), ALONE
        mate_contig, read.mate_start = int32_at(data, record + 24), int32_at(data, record + 28)
        has_mate = (flag & (PAIRED | PROPER_PAIR) != 0) & (flag & MATE_UNMAPPED == 0)
        is_here = (mate_contig < 0) | (mate_contig == contig)
        read.may_overlap = has_mate & is_here & (is_short | (read.mate_start < end))
        n_reads += 1
    return reads[:n_reads], at, reached


@kernel
def _fate(flag: int, mapping_quality: int, filters: Filters) -> int:
    if flag & FAILED:
        return 1
    if flag & DUPLICATE and not filters.keep_duplicates:
        return 2
    if flag & (PAIRED | PROPER_PAIR) == PAIRED and not filters.keep_improper_pairs:
        return 3
    return 4 if mapping_quality < filters.min_mapping_quality else 0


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
    last = record + NAME + data[np.uint64(record + 12)] - 4
    key = int32_at(data, last) if last >= record + NAME else data[record + NAME]
    for place in range(record + NAME, last, 4):
        key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + int32_at(data, place)
    return key * 0x2545F4914F6CDD1D >> 33 & 0x7FFFFFFF


@kernel
def keep_unfinished(data: Ints, reads: Rows, consumed: int, fates: Ints) -> int:
    """Move the records that wait for a mate, and any cut-off one, to the start: so many bytes."""
    size = 0
    for row in range(len(reads) + 1):
        if row == len(reads):
            start, end = consumed, len(data)
        elif reads[row].mate == WAITING:
            start = reads[row].record
            end = start + 4 + int32_at(data, start)
            fates[0] -= 1  # It will be selected again.
        else:
            continue
        for place in range(end - start):
            data[np.uint64(size + place)] = data[np.uint64(start + place)]
        size += end - start
    return size
