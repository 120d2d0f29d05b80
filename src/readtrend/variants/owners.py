"""Tell which of a record's entries an annotator wrote for one of its alleles.

`bcftools norm -m-` copies all entries to every split record and trims its alleles, so that an
allele may now be spelled as its neighbour was. Nothing here guesses.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from operator import add, sub
from os.path import commonprefix
from typing import NamedTuple

from readtrend.variants.alleles import base_change
from readtrend.variants.terms import severity, worst_first

_CHANGE = re.compile(r"(\d+)([ACGT]+)>([ACGT]+)")
_BY_POSITION = re.compile(r"((splice|intron|non_coding|[35]_prime|NMD)[^&]*&?)+")


class Written(NamedTuple):
    """An alternate allele as its VCF record writes it."""

    pos: int
    ref: str
    alt: str
    alts: tuple[str, ...]

    @property
    def trimmed(self) -> tuple[int, str, str]:
        same = len(commonprefix([self.ref, self.alt]))  # noqa: RUF071 (these are no paths)
        ref, alt = self.ref[same:], self.alt[same:]
        while ref and alt and ref[-1] == alt[-1]:
            ref, alt = ref[:-1], alt[:-1]
        return self.pos + same, ref, alt

    @property
    def change(self) -> tuple[int, ...]:
        return base_change(self.ref, self.alt)


class Entry(NamedTuple):
    row: int
    allele: str
    number: str
    dna_change: str
    terms: str
    transcript: str


def own_entries(
    own: Written, family: Collection[Written], entries: Sequence[Entry], from_vep: bool
) -> list[Entry]:
    """The entries for `own`; none if they cannot be told from the other alleles' in `family`.

    The family is the alleles of its record and of those that were split from the same one.
    """
    ways: list[Way] = [_as_vep, _minimal, _whole] if from_vep else [_whole]
    if len(own.alts) > 1 and all(_numbered_as_now(entry, own, ways) for entry in entries):
        return [entry for entry in entries if own.alts[int(entry.number) - 1] == own.alt]
    spellings = Counter(each.allele for each in entries if re.fullmatch("[ACGT]+|-", each.allele))
    if not spellings:
        return _by_dna_change(own, family, entries)
    spelling, rivals = _spelling(own, family, spellings, ways)
    mine = [entry for entry in entries if entry.allele == spelling]
    if not rivals and not (from_vep and spelling == _minimal(own) and _of_several(own, mine)):
        return mine
    # `vep --minimal` writes - for every deletion. Its length may still tell which is which.
    fitting = [entry for entry in mine if _shifts(entry) == _frameshift(own)]
    mine = fitting or [entry for entry in mine if _shifts(entry) is None]
    rivals = [other for other in rivals if not fitting or _frameshift(other) == _frameshift(own)]
    annotated_apart = len(mine) == len(own.alts) == 1
    return [] if _of_several(own, mine) or (rivals and not annotated_apart) else mine


Way = Callable[[Written], str]


def _as_vep(allele: Written) -> str:
    """VEP drops a first base that all alleles of an indel share."""
    alts = [alt for alt in allele.alts if alt != "*"]
    shared = all(alt[:1] == allele.ref[:1] for alt in alts)
    is_indel = any(len(alt) != len(allele.ref) for alt in allele.alts)
    return allele.alt[shared and is_indel :] or "-"


def _minimal(allele: Written) -> str:
    return allele.trimmed[2] or "-"


def _whole(allele: Written) -> str:
    return allele.alt


def _numbered_as_now(entry: Entry, own: Written, ways: list[Way]) -> bool:
    if not entry.number.isdecimal() or not 0 < int(entry.number) <= len(own.alts):
        return False
    allele = own._replace(alt=own.alts[int(entry.number) - 1])
    return entry.allele in ["", *(way(allele) for way in ways)]


def _spelling(
    own: Written, family: Collection[Written], spellings: Counter[str], ways: list[Way]
) -> tuple[str | None, list[Written]]:
    """How the entries spell an allele, and the other alleles that they spell so."""

    def spelled(way: Way) -> tuple[str, list[Written]]:
        return way(own), [each for each in family if each != own and way(each) == way(own)]

    for explains in (set.__eq__, set.__le__):
        for way in ways:
            if explains(set(spellings), set(map(way, family))):
                return spelled(way)
    possible = _in_one_stretch(own, family, spellings) if len(spellings) > 1 else set()
    if len({base_change("", spelling) for spelling in possible}) == 1 < len(possible):
        possible &= {way(own) for way in ways}
    # Or they are minimal, and alleles have been dropped. Two of one spelling have more entries.
    fewest = min(spellings.values())
    minimal = Counter(map(_minimal, family)).items()
    if _minimal in ways and all(spellings[each] >= fewest + (n > 1) for each, n in minimal):
        return spelled(_minimal) if possible <= {_minimal(own)} else (None, [])
    return possible.pop() if len(possible) == 1 else None, []


def _in_one_stretch(own: Written, family: Collection[Written], spellings: Counter[str]) -> set[str]:
    """The spellings that an allele may have had before its record was split and trimmed.

    They all replaced one stretch of the reference. Each choice implies which bases it held, and
    with those the other alleles must have a spelling too.
    """
    bases = {spelling: base_change("", spelling) for spelling in spellings}
    replaced = base_change("", own.trimmed[1])
    possible = set()
    for spelling in spellings:
        stretch = tuple(map(sub, bases[spelling], own.change))
        fits = all(tuple(map(add, stretch, each.change)) in bases.values() for each in family)
        if fits and min(map(sub, stretch, replaced)) >= 0:
            possible.add(spelling)
    return possible


def _of_several(own: Written, entries: list[Entry]) -> bool:
    """Whether entries of one spelling show that they are about several indels."""
    transcripts = [entry.transcript for entry in entries if entry.transcript]
    return len(own.ref) != len(own.alt) and (
        len({entry.number for entry in entries}) > 1
        or len(set(transcripts)) < len(transcripts)
        or {True, False} <= set(map(_shifts, entries))
    )


def _frameshift(allele: Written) -> bool:
    return (len(allele.alt) - len(allele.ref)) % 3 != 0


def _shifts(entry: Entry) -> bool | None:
    """Whether it says that the frame shifts; None if it does not say."""
    return True if "frameshift" in entry.terms else False if "inframe" in entry.terms else None


def _by_dna_change(
    own: Written, family: Collection[Written], entries: Sequence[Entry]
) -> list[Entry]:
    """bcftools names the allele in its entries for coding changes, and in no others."""
    named = {
        entry: [Written(int(pos), ref, alt, ()) for pos, ref, alt in changes]
        for entry in entries
        if (changes := _CHANGE.findall(entry.dna_change))
    }
    alleles = {each.trimmed: each for changes in named.values() for each in changes}
    net = sum(own.change)
    shifted = [key for key, each in alleles.items() if each.change == own.change and net]
    meant = shifted[0] if own.trimmed not in alleles and len(shifted) == 1 else own.trimmed
    mine = [entry for entry, each in named.items() if meant in (one.trimmed for one in each)]
    unnamed = [entry for entry in entries if entry not in named]
    if len(family) == 1 and len(mine) == len(named):
        return mine + unnamed
    if all(len(each.ref) == len(each.alt) == 1 for each in [*family, *alleles.values()]):
        mine += [entry for entry in unnamed if _BY_POSITION.fullmatch(entry.terms)]
    ranked = sorted([*mine, *unnamed], key=lambda entry: severity(worst_first(entry.terms)))
    return mine if mine and ranked[0] in mine else []
