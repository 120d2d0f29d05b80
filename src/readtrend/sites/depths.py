"""Read counts from FORMAT/AD."""

from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.errors import InputError
from readtrend.inputs.vcf import Record

_TAB, _RETURN, _COLON, _COMMA, _DOT, _ZERO, _ONE, _NINE = b"\t\r:,.019"
_MAX_READS = 10**7
_PARSED, _WRONG_COUNTS, _WRONG_COLUMNS = range(3)


def allele_depths(path: Path, record: Record, n_people: int) -> Ints | None:
    """Reads of each allele, alleles by people; None unless all give one count per allele."""
    depths = np.zeros((1 + len(record.alts), n_people), dtype=np.int32)
    places = (
        record.format.index(key) if key in record.format else -1 for key in ("GT", "AD", "DP")
    )
    outcome = _parse(np.frombuffer(record.samples, np.uint8), depths, *places)
    if outcome == _WRONG_COLUMNS:
        raise InputError(
            f"{path}, {record.chrom}:{record.pos}: the line does not have a column for each of "
            f"the {n_people:,} samples. Is the file whole?"
        )
    return depths if outcome == _PARSED and "AD" in record.format else None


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
def _parse(text: Ints, depths: Ints, gt_field: int, ad_field: int, dp_field: int) -> int:
    """Fill `depths` from the sample columns of one line."""
    n_alleles, n_people = depths.shape
    size, at = len(text), 0
    for person in range(n_people):
        if at >= size:
            return _WRONG_COLUMNS
        field = allele = count = total = 0
        has_counts = called_reference = called_other = False
        while at < size:
            byte = text[at]
            if byte <= _RETURN:  # a tab, or the end of the line
                break
            at += 1
            if byte == _COLON:
                field += 1
                if field > ad_field and (has_counts or field > dp_field):
                    while at < size and text[at] != _TAB:
                        at += 1
            elif field == ad_field:
                if _ZERO <= byte <= _NINE and allele < n_alleles:
                    count = min(10 * count + byte - _ZERO, _MAX_READS)
                    depths[allele, person], has_counts = count, True
                elif byte == _COMMA:
                    allele, count = allele + 1, 0
                elif byte != _DOT:
                    return _WRONG_COUNTS
            elif field == gt_field:
                called_reference |= byte == _ZERO
                called_other |= byte == _DOT or _ONE <= byte <= _NINE
            elif field == dp_field and _ZERO <= byte <= _NINE:
                total = min(10 * total + byte - _ZERO, _MAX_READS)
        at += 1
        is_reference = called_reference and not called_other
        if has_counts and allele != n_alleles - 1 and not is_reference:
            return _WRONG_COUNTS
        # Without this, only carriers would have reads where callers omit the others' AD.
        if is_reference and not has_counts:
            depths[0, person] = total
    return _WRONG_COLUMNS if at < size and text[at] > _RETURN else _PARSED
