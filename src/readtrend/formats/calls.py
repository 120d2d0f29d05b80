"""The whole numbers in the FORMAT fields of some records, from text and from BCF alike.

The records have the same FORMAT, and their calls are numbered through, one record after another.
"""

from typing import NamedTuple, Protocol

import numpy as np

from readtrend.arrays import Ints
from readtrend.formats.vcf import Record

ALL = slice(None)
MAX_NUMBER = 10**7

_MISSING, _END = -(2**31), 1 - 2**31
"""How BCF writes a dot, and what pads a list that is shorter than others."""
_GT_MISSING, _GT_END, _UNREADABLE = -1, -2, -3


class Numbers(NamedTuple):
    values: Ints
    """Places by calls, with 0 for a dot and beyond the end."""
    given: Ints
    """The length of each call's list: 0 if it is all dots, and too long if it is unreadable."""

    @classmethod
    def none(cls, width: int, n_calls: int) -> "Numbers":
        return cls(np.zeros((width, n_calls), np.int32), np.zeros(n_calls, np.int32))


class Calls(Protocol):
    def numbers(self, key: str, width: int, chosen: slice | Ints = ALL) -> Numbers:
        """The first `width` numbers of a field that the records have. Of GT, they are alleles."""


class TextCalls:
    def __init__(self, records: list[Record]) -> None:
        lines = [record.samples.rstrip() for record in records]
        self._keys = records[0].format
        self._text = np.frombuffer(b"\t".join([b"", *lines, b""]), np.uint8)
        self._starts = np.flatnonzero(self._text == ord("\t"))[:-1] + 1
        ends = np.cumsum([len(line) + 1 for line in lines])
        self.columns = np.diff(np.searchsorted(self._starts, ends, side="right"), prepend=0)

    def numbers(self, key: str, width: int, chosen: slice | Ints = ALL) -> Numbers:
        from readtrend.formats.call_text import parse_field  # numba is slow to load

        place = self._keys.index(key)
        return Numbers(*parse_field(self._text, self._starts[chosen], place, width, MAX_NUMBER))


class BinaryCalls:
    def __init__(self, records: list[Record]) -> None:
        self._records = [record.samples for record in records]

    def numbers(self, key: str, width: int, chosen: slice | Ints = ALL) -> Numbers:
        if key == "GT":
            lists = [record.genotype.array()[:, :-1] for record in self._records]
        else:
            lists = [record.format(key) for record in self._records]
        if lists[0].dtype.kind != "i":  # The header declares text or fractions.
            lists = [np.full((len(each), 1), _UNREADABLE) for each in lists]
        longest = max(width, *(each.shape[1] for each in lists))
        stored = np.empty((longest, len(lists), len(lists[0])), np.int32)
        for number, each in enumerate(lists):
            stored[: each.shape[1], number], stored[each.shape[1] :, number] = each.T, _END
        values = stored.reshape(longest, -1)[:, chosen]
        if key == "GT":
            values[values == _GT_END], values[values == _GT_MISSING] = _END, _MISSING
        given = np.full(values.shape[1], longest, dtype=np.int32)
        if values.view(np.uint32).max(initial=0) > MAX_NUMBER:  # as all negative numbers are
            odd = np.flatnonzero(values.min(axis=0) < 0)
            short = values.take(odd, axis=1)
            lengths = (short != _END).sum(axis=0) * (short >= 0).any(axis=0)
            given[odd] = lengths + (width + 1) * ((short < 0) & (short > _END)).any(axis=0)
            values.clip(0, MAX_NUMBER, out=values)
        return Numbers(values[:width], given)
