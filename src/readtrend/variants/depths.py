"""Read counts from the FORMAT fields in which callers write them."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.errors import InputError
from readtrend.formats.calls import ALL, BinaryCalls, Calls, Numbers, TextCalls
from readtrend.formats.vcf import Header, Record, read_header

NO_DEPTHS = "AD is absent, or is not one count per allele"
BARE_CALLS = "many 0/0 calls have neither AD nor DP"
MOST_BARE_CALLS = 0.5
"""With more, the people who have reads are too often carriers."""

_CALLS_AT_ONCE = 1 << 16
"""Enough to be worth the cost of starting an array operation, and few enough for the cache."""

Chosen = slice | Ints


def _from_ad(calls: Calls, n_alleles: int, chosen: Chosen) -> Numbers:
    return calls.numbers("AD", n_alleles, chosen)


def _from_local(calls: Calls, n_alleles: int, chosen: Chosen) -> Numbers:
    """LAD holds the reads of the reference, and then of the alternates that LAA numbers."""
    local, alleles = (calls.numbers(key, n_alleles, chosen) for key in ("LAD", "LAA"))
    depths = np.zeros_like(local.values)
    depths[0] = local.values[0]
    for place in range(min(alleles.given.max(initial=0), n_alleles - 1)):
        allele = alleles.values[place]
        named = np.flatnonzero((allele > 0) & (allele < n_alleles))
        depths[allele[named], named] = local.values[place + 1, named]
    given = np.where(local.given == alleles.given + 1, n_alleles, local.given.clip(max=1))
    given[(alleles.values.max(axis=0) >= n_alleles) | (local.given > n_alleles)] = n_alleles + 1
    return Numbers(depths, given)


def _from_pair(reference: str, alternates: str) -> Callable[[Calls, int, Chosen], Numbers]:
    def read(calls: Calls, n_alleles: int, chosen: Chosen) -> Numbers:
        first = calls.numbers(reference, 1, chosen)
        rest = calls.numbers(alternates, n_alleles - 1, chosen)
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
        """For each record: alternates by (alt, depth, other) by people, or why it has no reads."""
        kinds: dict[object, list[int]] = defaultdict(list)
        for number, record in enumerate(records):
            kinds[len(record.alts), *record.format].append(number)
        found: dict[int, Ints | str] = {}
        size = 1 + _CALLS_AT_ONCE // max(self._n_columns, 1)
        for numbers in kinds.values():
            for part in (numbers[first : first + size] for first in range(0, len(numbers), size)):
                found.update(zip(part, self._of_one_kind([records[n] for n in part]), strict=True))
        usable = {n: each for n in range(len(records)) if not isinstance(each := found[n], str)}
        for _, together in groupby(usable, lambda number: records[number][:2]):
            if len(split := [*together]) > 1 and _are_distinct([records[n] for n in split]):
                found.update(zip(split, _rejoined([usable[n] for n in split]), strict=True))
        return [found[number] for number in range(len(records))]

    def bare_calls(self) -> Ints:
        """Each person's 0/0 calls so far that had neither AD nor DP."""
        return self._in_order(self._bare_calls)

    def _of_one_kind(self, records: list[Record]) -> list[Ints | str]:
        """The counts of records that have the same FORMAT and number of alleles."""
        calls, keys, n_alleles = self._calls(records), records[0].format, 1 + len(records[0].alts)
        readers = [SOURCES[source] for source in self.sources if set(source) <= set(keys)]
        if not readers:
            return [NO_DEPTHS] * len(records)
        found = readers[0](calls, n_alleles, ALL)
        for read in readers[1:]:
            if len(empty := np.flatnonzero(found.given == 0)):
                found.values[:, empty], found.given[empty] = read(calls, n_alleles, empty)
        is_whole = (found.given == n_alleles).all()
        faults = [""] * len(records) if is_whole else self._complete(found, calls, keys)
        reads = self._in_order(found.values.reshape(n_alleles, len(records), -1))
        alt, depth = reads[1:], reads.sum(axis=0, dtype=np.int32)
        counts = _narrow(alt, depth, depth - reads[0] - alt if n_alleles > 2 else 0).swapaxes(0, 1)
        return [fault or own for fault, own in zip(faults, counts, strict=True)]

    def _in_order(self, values: Ints) -> Ints:
        if self._columns is None:
            return values
        return np.asarray(values.take(self._columns, axis=-1) * (self._columns >= 0))

    def _complete(self, found: Numbers, calls: Calls, keys: list[str]) -> list[str]:
        """Fill in the calls that lack a count for each allele. Returns each record's fault."""
        depths, n_alleles, n_people = found.values, len(found.values), self._n_columns

        def field(key: str, width: int, who: Ints) -> Numbers:
            is_there = key in keys and len(who)
            return calls.numbers(key, width, who) if is_there else Numbers.none(width, len(who))

        def by_record(who: Ints) -> Ints:
            return np.bincount(who // n_people, minlength=len(found.given) // n_people)

        odd = np.flatnonzero(found.given != n_alleles)
        given, (called, ploidy) = found.given[odd], field("GT", 2, odd)
        is_reference = (ploidy > 0) & ~called.any(axis=0)
        # Some callers give homozygous-reference people, and those with no reads, just one count.
        may_be_short = is_reference | ~depths.take(odd, axis=1).any(axis=0)
        unreadable = by_record(odd[(given > n_alleles) | ~may_be_short]) > 0
        # A call without AD is taken at its word. To drop such calls, or only the carriers among
        # them, would bias the frequency in a batch whose caller leaves AD out.
        only_called = (given == 0) & (ploidy > 0) & (ploidy <= 2) & ~unreadable[odd // n_people]
        only_called &= called.max(axis=0) < n_alleles
        who, (first, second) = odd[only_called], called[:, only_called]
        (total,), has_total = field("DP", 1, who)
        depths[first, who] = total // 2
        depths[np.where(ploidy[only_called] == 1, first, second), who] += total - total // 2
        bare = who[is_reference[only_called] & (has_total == 0)]
        np.add.at(self._bare_calls, bare % n_people, 1)
        # Where carriers lack both too, that only says that there were no reads.
        is_selective = by_record(bare) == by_record(who[has_total == 0])
        is_biased = is_selective & (by_record(bare) > MOST_BARE_CALLS * n_people)
        return [("", BARE_CALLS, NO_DEPTHS)[fault] for fault in is_biased + 2 * unreadable]

    def _calls(self, records: list[Record]) -> Calls:
        if not isinstance(records[0].samples, bytes):
            return BinaryCalls(records)
        calls = TextCalls(records)
        for number in np.flatnonzero(calls.columns != self._n_columns):
            raise InputError(
                f"{self.path}, {records[number].chrom}:{records[number].pos}: the line does not "
                f"have a column for each of the {self._n_columns:,} samples. Is the file whole?"
            )
        return calls


def _narrow(alt: Ints, depth: Ints, other: Ints | int) -> Ints:
    """The three side by side, before the people's axis, in the narrowest integers that fit."""
    counts = np.empty((*alt.shape[:-1], 3, alt.shape[-1]), np.min_scalar_type(depth.max()))
    counts[..., 0, :], counts[..., 1, :], counts[..., 2, :] = alt, depth, other
    return counts


def _rejoined(parts: list[Ints]) -> list[Ints]:
    """The counts of a split multi-allelic record, as they were before.

    Splitters either drop the reads of the other alternates or call them reference. Both would
    make a 1/2 person look wrong.
    """
    alt, depth, other = np.concatenate(parts, dtype=np.int32).swapaxes(0, 1)
    reference, alternates = depth - alt - other, alt.sum(axis=0)
    if (depth != depth[0]).any() or (depth[0] < alternates).any():
        if (reference != reference[0]).any():
            return parts
        depth = reference + alternates
    return np.split(_narrow(alt, depth, alternates - alt), np.cumsum([*map(len, parts[:-1])]))


def _are_distinct(records: list[Record]) -> bool:
    """Whether no allele is there twice, however its record pads it."""
    longest = max((record.ref for record in records), key=len)
    alleles = [alt + longest[len(record.ref) :] for record in records for alt in record.alts]
    return len(set(alleles)) == len(alleles)
