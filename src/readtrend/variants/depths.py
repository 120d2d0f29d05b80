"""Read counts from FORMAT/AD."""

from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.errors import InputError
from readtrend.formats.vcf import Record

_TAB, _COLON, _DOT, _ZERO, _NINE = b"\t:.09"
_COMMA, _SLASH, _BAR = b",/|"
_MAX_READS = 10**7


def allele_depths(path: Path, record: Record, n_people: int) -> Ints | None:
    """Reads of each allele, alleles by people; None unless AD gives one count per allele."""
    text = np.frombuffer(b"\t%b\t" % record.samples.rstrip(), np.uint8)
    starts = np.flatnonzero(text == _TAB)[:-1] + 1
    if len(starts) != n_people:
        raise InputError(
            f"{path}, {record.chrom}:{record.pos}: the line does not have a column for each of "
            f"the {n_people:,} samples. Is the file whole?"
        )
    if "AD" not in record.format:
        return None

    def field(key: str, people: Ints, width: int) -> tuple[Ints, Ints]:
        place = record.format.index(key) if key in record.format else len(record.format)
        return _read_field(text, people, place, width)

    n_alleles = 1 + len(record.alts)
    depths, n_given = field("AD", starts, n_alleles)
    odd = np.flatnonzero(n_given != n_alleles)
    if not len(odd):
        return depths
    called, ploidy = field("GT", starts[odd], 2)
    # Some callers give homozygous-reference people, and those with no reads, just one count.
    may_be_short = (ploidy > 0) & ~called.any(axis=0) | ~depths[:, odd].any(axis=0)
    if (n_given[odd] > n_alleles).any() or not may_be_short.all():
        return None
    bare = (n_given[odd] == 0) & (ploidy > 0) & (called.max(axis=0) < n_alleles)
    (total,), _ = field("DP", starts[odd[bare]], 1)
    # A call without AD is taken at its word. To drop such calls, or only the carriers among
    # them, would bias the frequency in a batch whose caller leaves AD out.
    first, second = called[:, bare]
    depths[first, odd[bare]] = total // 2
    depths[np.where(ploidy[bare] == 1, first, second), odd[bare]] += total - total // 2
    return depths


def counts_by_alternate(records: list[Record], depths: list[Ints]) -> list[Ints]:
    """For records at one position: alt, depth and other reads, as alternates by 3 by people."""
    totals: list[Ints] = [each.sum(axis=0) for each in depths]
    references = [each[0] for each in depths]
    if len(records) > 1 and _are_distinct(records):
        # A split multi-allelic record. Splitters either drop the reads of the other
        # alternates or call them reference; both would make a 1/2 person look wrong.
        alternates = sum(each[1:].sum(axis=0) for each in depths)
        if _agree(totals) and (totals[0] >= alternates).all():
            references = [totals[0] - alternates] * len(records)
        elif _agree(references):
            totals = [references[0] + alternates] * len(records)
    counts = []
    for each, total, reference in zip(depths, totals, references, strict=True):
        block = np.empty((len(each) - 1, 3, len(total)), dtype=np.min_scalar_type(total.max()))
        block[:, 0], block[:, 1], block[:, 2] = each[1:], total, total - reference - each[1:]
        counts.append(block)
    return counts


def _are_distinct(records: list[Record]) -> bool:
    """Whether no allele is there twice, however its record pads it."""
    longest = max((record.ref for record in records), key=len)
    alleles = [alt + longest[len(record.ref) :] for record in records for alt in record.alts]
    return len(set(alleles)) == len(alleles)


def _agree(rows: list[Ints]) -> bool:
    return all(np.array_equal(row, rows[0]) for row in rows)


@kernel
def _read_field(text: Ints, starts: Ints, place: int, width: int) -> tuple[Ints, Ints]:
    """The whole numbers in one FORMAT field, `width` by people, and how many each person gives.

    A dot is 0, and nothing but dots gives none. What cannot be read gives more than `width`.
    """
    values = np.zeros((width, len(starts)), np.int32)
    n_given = np.zeros(len(starts), np.int32)
    for person, at in enumerate(starts):
        passed = 0
        while passed < place and text[at] != _TAB:
            passed += text[at] == _COLON
            at += 1
        slot, number, has_digits = 0, 0, False
        while text[at] != _TAB and text[at] != _COLON:
            byte = text[at]
            if _ZERO <= byte <= _NINE and slot < width:
                number, has_digits = min(10 * number + byte - _ZERO, _MAX_READS), True
                values[slot, person] = number
            elif byte in (_COMMA, _SLASH, _BAR):
                slot, number = slot + 1, 0
            elif byte != _DOT or number:
                slot, has_digits = width, True
            at += 1
        n_given[person] = has_digits * (slot + 1)
    return values, n_given
