"""Read counts from the FORMAT fields in which callers write them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.errors import InputError
from readtrend.formats.calls import EVERYBODY, BinaryCalls, Calls, Numbers, TextCalls
from readtrend.formats.vcf import Header, Record, read_header

NO_DEPTHS = "AD is absent, or is not one count per allele"
BARE_CALLS = "many 0/0 calls have neither AD nor DP"
MOST_BARE_CALLS = 0.5
"""With more, the people who have reads are too often carriers."""

People = slice | Ints


def _from_ad(calls: Calls, n_alleles: int, people: People) -> Numbers:
    return calls.numbers("AD", n_alleles, people)


def _from_local(calls: Calls, n_alleles: int, people: People) -> Numbers:
    """LAD holds the reads of the reference, and then of the alternates that LAA numbers."""
    local, alleles = (
        calls.numbers("LAD", n_alleles, people),
        calls.numbers("LAA", n_alleles, people),
    )
    depths = np.zeros_like(local.values)
    depths[0] = local.values[0]
    for place in range(min(alleles.given.max(initial=0), n_alleles - 1)):
        allele = alleles.values[place]
        named = np.flatnonzero((allele > 0) & (allele < n_alleles))
        depths[allele[named], named] = local.values[place + 1, named]
    given = np.where(local.given == alleles.given + 1, n_alleles, local.given.clip(max=1))
    given[(alleles.values.max(axis=0) >= n_alleles) | (local.given > n_alleles)] = n_alleles + 1
    return Numbers(depths, given)


def _from_pair(reference: str, alternates: str) -> Callable[[Calls, int, People], Numbers]:
    def read(calls: Calls, n_alleles: int, people: People) -> Numbers:
        first = calls.numbers(reference, 1, people)
        rest = calls.numbers(alternates, n_alleles - 1, people)
        return Numbers(np.vstack([first.values, rest.values]), first.given + rest.given)

    return read


SOURCES = {
    ("AD",): _from_ad,
    ("LAD", "LAA"): _from_local,
    ("RO", "AO"): _from_pair("RO", "AO"),  # freebayes
    ("RD", "AD"): _from_pair("RD", "AD"),  # VarScan
}
"""Each person's reads come from the first of these that has any numbers."""


class DepthReader:
    """Reads the records of one file, for people who may be in another order or not all in it."""

    def __init__(self, path: Path, samples: list[str], header: Header | None = None) -> None:
        header = header or read_header(path)
        self.path, self._n_columns = path, len(header.samples)
        self._columns, self._bare_calls = None, np.zeros(self._n_columns, dtype=int)
        if header.samples != samples:
            self._columns = pd.Index(header.samples).get_indexer(pd.Index(samples))
        single = header.formats.get("AD", "").startswith("Number=1,")
        self.sources = [keys for keys in SOURCES if not (single and keys == ("AD",))]

    def has_depths(self, record: Record) -> bool:
        return any(set(keys) <= set(record.format) for keys in self.sources)

    def counts(self, records: list[Record]) -> list[Ints | str]:
        """For each alternate of the records at one position: alt, depth and other, or a reason."""
        found = [(record, self.depths(record)) for record in records]
        usable = [(record, each) for record, each in found if not isinstance(each, str)]
        blocks = iter(_counts_by_alternate([r for r, _ in usable], [each for _, each in usable]))
        return [
            counts
            for record, each in found
            for counts in ([each] * len(record.alts) if isinstance(each, str) else next(blocks))
        ]

    def depths(self, record: Record) -> Ints | str:
        """Reads of each allele, alleles by people, or the reason why they cannot be told."""
        calls, n_alleles = self._calls(record), 1 + len(record.alts)
        fields = set(record.format)
        readers = [SOURCES[keys] for keys in self.sources if fields.issuperset(keys)]
        if not readers:
            return NO_DEPTHS
        found = readers[0](calls, n_alleles, EVERYBODY)
        for read in readers[1:]:
            people = np.flatnonzero(found.given == 0)
            found.values[:, people], found.given[people] = read(calls, n_alleles, people)
        is_whole = (found.given == n_alleles).all()
        fault = "" if is_whole else self._complete(found, calls, record.format)
        return fault or self._in_order(found.values)

    def bare_calls(self) -> Ints:
        """Each person's 0/0 calls so far that had neither AD nor DP."""
        return self._in_order(self._bare_calls)

    def _in_order(self, values: Ints) -> Ints:
        if self._columns is None:
            return values
        return np.asarray(values.take(self._columns, axis=-1) * (self._columns >= 0))

    def _complete(self, found: Numbers, calls: Calls, keys: list[str]) -> str:
        """Fill in the people who lack a count for each allele, or say why that cannot be done."""
        depths, n_alleles = found.values, len(found.values)

        def field(key: str, width: int, who: Ints) -> Numbers:
            return calls.numbers(key, width, who) if key in keys else Numbers.none(width, len(who))

        odd = np.flatnonzero(found.given != n_alleles)
        given, (called, ploidy) = found.given[odd], field("GT", 2, odd)
        is_reference = (ploidy > 0) & ~called.any(axis=0)
        # Some callers give homozygous-reference people, and those with no reads, just one count.
        may_be_short = is_reference | ~depths.take(odd, axis=1).any(axis=0)
        if (given > n_alleles).any() or not may_be_short.all():
            return NO_DEPTHS
        # A call without AD is taken at its word. To drop such calls, or only the carriers among
        # them, would bias the frequency in a batch whose caller leaves AD out.
        only_called = (given == 0) & (ploidy > 0) & (called.max(axis=0) < n_alleles)
        people, (first, second) = odd[only_called], called[:, only_called]
        (total,), has_total = field("DP", 1, people)
        depths[first, people] = total // 2
        depths[np.where(ploidy[only_called] == 1, first, second), people] += total - total // 2
        bare = people[is_reference[only_called] & (has_total == 0)]
        self._bare_calls[bare] += 1
        # Where carriers lack both too, that only says that there were no reads.
        is_selective = len(bare) == np.count_nonzero(has_total == 0)
        return BARE_CALLS if is_selective and len(bare) > MOST_BARE_CALLS * self._n_columns else ""

    def _calls(self, record: Record) -> Calls:
        if not isinstance(record.samples, bytes):
            return BinaryCalls(record)
        calls = TextCalls(record)
        if len(calls.starts) != self._n_columns:
            raise InputError(
                f"{self.path}, {record.chrom}:{record.pos}: the line does not have a column for "
                f"each of the {self._n_columns:,} samples. Is the file whole?"
            )
        return calls


def _counts_by_alternate(records: list[Record], depths: list[Ints]) -> list[Ints]:
    """For records at one position: alt, depth and other reads, as alternates by 3 by people."""
    totals: list[Ints] = [each.sum(axis=0, dtype=np.int32) for each in depths]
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
        is_alone = len(depths) == 1 and len(each) == 2
        block[:, 0], block[:, 1] = each[1:], total
        block[:, 2] = 0 if is_alone else total - reference - each[1:]
        counts.append(block)
    return counts


def _are_distinct(records: list[Record]) -> bool:
    """Whether no allele is there twice, however its record pads it."""
    longest = max((record.ref for record in records), key=len)
    alleles = [alt + longest[len(record.ref) :] for record in records for alt in record.alts]
    return len(set(alleles)) == len(alleles)


def _agree(rows: list[Ints]) -> bool:
    return all(np.array_equal(row, rows[0]) for row in rows)
