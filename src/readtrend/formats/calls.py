"""The whole numbers in the FORMAT fields of a record, from text and from BCF alike."""

from typing import NamedTuple, Protocol

import numpy as np

from readtrend.arrays import Ints
from readtrend.formats.vcf import Record

EVERYBODY = slice(None)
MAX_NUMBER = 10**7

_MISSING, _END = -(2**31), 1 - 2**31
"""How BCF writes a dot, and what pads a list that is shorter than others."""
_GT_END = -2


class Numbers(NamedTuple):
    values: Ints
    """Places by people, with 0 for a dot and beyond the end."""
    given: Ints
    """The length of each person's list: 0 if it is all dots, and too long if it is unreadable."""

    @classmethod
    def none(cls, width: int, n_people: int) -> "Numbers":
        return cls(np.zeros((width, n_people), np.int32), np.zeros(n_people, np.int32))


class Calls(Protocol):
    def numbers(self, key: str, width: int, people: slice | Ints = EVERYBODY) -> Numbers:
        """The first `width` numbers of a field that the record has. Of GT, they are alleles."""


class TextCalls:
    def __init__(self, record: Record) -> None:
        self._keys = record.format
        self._text = np.frombuffer(b"\t%b\t" % record.samples.rstrip(), np.uint8)
        self.starts = np.flatnonzero(self._text == ord("\t"))[:-1] + 1

    def numbers(self, key: str, width: int, people: slice | Ints = EVERYBODY) -> Numbers:
        from readtrend.formats.call_text import parse_field  # numba is slow to load

        place = self._keys.index(key)
        return Numbers(*parse_field(self._text, self.starts[people], place, width, MAX_NUMBER))


class BinaryCalls:
    def __init__(self, record: Record) -> None:
        self._record = record.samples

    def numbers(self, key: str, width: int, people: slice | Ints = EVERYBODY) -> Numbers:
        if key == "GT":
            alleles = self._record.genotype.array()[people, :-1].astype(np.int32)
            stored = np.select([alleles == _GT_END, alleles < 0], [_END, _MISSING], alleles)
        else:
            stored = self._record.format(key)[people]
        if stored.dtype.kind != "i":
            return Numbers(Numbers.none(width, len(stored)).values, np.full(len(stored), width + 1))
        values, given = stored.T.copy(), np.full(len(stored), stored.shape[1], dtype=np.int32)
        if values.view(np.uint32).max(initial=0) > MAX_NUMBER:  # as all negative numbers are
            odd = np.flatnonzero(values.min(axis=0) < 0)
            lists = values.take(odd, axis=1)
            lengths = (lists != _END).sum(axis=0) * (lists >= 0).any(axis=0)
            given[odd] = lengths + (width + 1) * ((lists < 0) & (lists > _END)).any(axis=0)
            values.clip(0, MAX_NUMBER, out=values)
        if len(values) < width:
            values = np.vstack([values, Numbers.none(width - len(values), len(given)).values])
        return Numbers(values[:width], given)
