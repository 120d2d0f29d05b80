"""What a mask asks of a site, and which sites may enter it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from readtrend.arrays import Bools, Floats
from readtrend.variants.annotated import MaskFacts
from readtrend.variants.described import Described
from readtrend.variants.entries import UNCLEAR, UNCOVERED
from readtrend.variants.terms import class_of

ANY_MAF = 0.5
CONTROL = "synonymous"
"""A mask of this name is a negative control, whatever its variants are labelled."""
UNCLEAR_ALLELE = "its annotation cannot be told from that of another allele in its record"


@dataclass(frozen=True)
class Consequences:
    words: tuple[str, ...]
    """Classes, Sequence Ontology terms or a group file's labels."""
    exact: frozenset[str] = frozenset()
    """Those, in lower case, that stand for a label alone although they name a class."""

    def admits(self, terms: str) -> bool:
        """Whether it names one of a site's terms, or the class of the first and worst."""
        words = {word.lower() for word in self.words}
        named = not words.isdisjoint([terms.lower(), *terms.lower().split("&")])
        return named or class_of(terms) in words - self.exact - {"other"}

    def __str__(self) -> str:
        return " or ".join("loss-of-function" if word == "lof" else word for word in self.words)


@dataclass(frozen=True)
class OneOf:
    field: str
    words: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.field} {' or '.join(word or 'empty' for word in self.words)}"


@dataclass(frozen=True)
class Between:
    field: str
    low: float | None
    high: float | None

    def __str__(self) -> str:
        sides = {"at least": self.low, "at most": self.high}
        said = (f"{side} {bound:g}" for side, bound in sides.items() if bound is not None)
        return f"{self.field} {' and '.join(said)}"


@dataclass(frozen=True)
class Rare:
    field: str
    """Of the frequency, or "" for the cohort's."""
    max_maf: float

    def __str__(self) -> str:
        return f"minor allele frequency up to {self.max_maf:g} in {self.field or 'the cohort'}"


Condition = Consequences | OneOf | Between | Rare
Clause = tuple[Condition, ...]


@dataclass(frozen=True)
class Mask:
    clauses: tuple[Clause, ...]
    """A site enters if it meets all conditions of any one of these."""
    max_mac: int | None = None
    inheritance: str = "additive"
    named_control: bool = False

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(condition for clause in self.clauses for condition in clause))

    @property
    def is_control(self) -> bool:
        """Whether it takes synonymous variants alone, or its name says that it does."""
        return self.named_control or all(
            any(
                isinstance(each, Consequences) and {*map(class_of, each.words)} == {"synonymous"}
                for each in clause
            )
            for clause in self.clauses
        )

    def facts(self) -> MaskFacts:
        cut_offs = [each.max_maf for each in self.conditions if isinstance(each, Rare)]
        max_maf = max(cut_offs, default=ANY_MAF)
        return MaskFacts(max_maf, self.max_mac, self.inheritance, self.is_control, str(self))

    def caps(self, sites: Described) -> Floats:
        """The highest cohort frequency at which each site enters, or NaN if it never does."""
        caps = np.full(len(sites.effects), np.nan)
        for clause in self.clauses:
            own = [each.max_maf for each in clause if isinstance(each, Rare) and not each.field]
            caps = np.fmax(caps, np.where(_meets(clause, sites), min([ANY_MAF, *own]), np.nan))
        return caps

    def lacking(self, sites: Described) -> Iterator[tuple[str, Bools]]:
        """The sites that stay out only for want of a value, after each such reason."""
        for clause in self.clauses:
            for each in clause:
                others = tuple(other for other in clause if other != each)
                for reason, lacking in _without_value(each, sites):
                    if lacking.any():
                        yield reason, lacking & _meets(others, sites)

    def __str__(self) -> str:
        shared = [each for each in self.conditions if all(each in c for c in self.clauses)]
        if len(self.clauses) == 1:
            text = _phrase(shared)
        else:
            ways = (
                _phrase(each for each in clause if each not in shared) for clause in self.clauses
            )
            text = ", or ".join(ways) + (f", among {_phrase(shared)}" if shared else "")
        if self.max_mac:
            times = "once" if self.max_mac == 1 else f"at most {self.max_mac} times"
            text += f", seen {times} in the cohort"
        return text + (", on both copies of the gene" if self.inheritance == "recessive" else "")


def _phrase(conditions: Iterable[Condition]) -> str:
    listed = list(conditions)
    kinds = " and ".join(str(each) for each in listed if isinstance(each, Consequences))
    rest = " and ".join(str(each) for each in listed if not isinstance(each, Consequences))
    return f"{kinds or 'all'} variants" + (f" with {rest}" if rest else "")


def _without_value(condition: Condition, sites: Described) -> Iterator[tuple[str, Bools]]:
    """The sites at which a condition cannot be judged, after each reason."""
    if isinstance(condition, Consequences) or not (field := condition.field):
        return
    if isinstance(condition, Rare):
        yield f"its contig is not in the files that give {field}", sites.has(field, UNCOVERED)
    else:
        yield f"has no value of {field}", sites.has(field, "")
    if not isinstance(condition, OneOf):
        yield f"has no value of {field} that is a number", sites.unreadable(field)
    yield UNCLEAR_ALLELE, sites.has(field, UNCLEAR)


def _meets(clause: Clause, sites: Described) -> Bools:
    wanted = [(each.field, each.words) for each in clause if isinstance(each, OneOf)]
    kinds = [each for each in clause if isinstance(each, Consequences)]
    meets, chosen = sites.where(wanted, lambda terms: all(each.admits(terms) for each in kinds))
    for condition in clause:
        match condition:
            case Between(field, low, high):
                score = chosen.numbers(field)
                meets &= score >= (-np.inf if low is None else low)
                meets &= score <= (np.inf if high is None else high)
            case Rare(field, max_maf) if field:
                # An allele that a population database lacks is rare.
                frequency = np.nan_to_num(sites.numbers(field))
                meets &= (frequency <= max_maf) | ((frequency >= 1 - max_maf) & (frequency <= 1))
                for _, lacking in _without_value(condition, sites):
                    meets &= ~lacking
    return meets
