"""The arrays that stages hand to each other. Matrices are always sites by people."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

BLOCK_CELLS = 1_000_000


class Reads(NamedTuple):
    """Read counts, sites by people."""

    alt: Ints
    """Reads that show the site's alternate allele."""
    depth: Ints
    """All reads that tell this allele from others, those of further alternates included."""

    def mean_depth(self) -> Floats:
        """Of each person; 0 if there are no sites."""
        return np.asarray(self.depth.sum(axis=0) / max(len(self.depth), 1))

    def at_rare_sites(self) -> Iterator["Reads"]:
        """Blocks of the sites with under 5% alternate reads, where errors stand out."""
        for rows in blocks(*self.alt.shape):
            block = take(self, rows)
            yield take(block, block.alt.sum(axis=1) < 0.05 * block.depth.sum(axis=1))


MARKS = (
    "reverse strand",
    "pair orientation",
    "read end",
    "low base quality",
    "low mapping quality",
    "other mismatches or clips",
)
"""What a read may have or lack. A true allele's reads have each about as often as the others."""


class Marks(NamedTuple):
    """How many reads have each of `MARKS`, in cells with alternate reads, by site and person.

    A cell that is not listed says nothing of its marks.
    """

    site: Ints
    person: Ints
    alt: Ints
    """Among the alternate reads, cells by marks."""
    rest: Ints
    """Among the person's other reads at the site, cells by marks."""


class Phase(NamedTuple):
    """Pairs of sites at which one person's fragments cover both and show an alternate allele."""

    person: Ints
    site: Ints
    other_site: Ints
    """A later row than `site`."""
    together: Ints
    """Fragments with both alternate alleles."""
    apart: Ints
    """Fragments with one of them alone."""


NO_MARKS = Marks(*np.zeros((2, 0), dtype=int), *np.zeros((2, 0, len(MARKS)), dtype=np.uint16))
NO_PHASE = Phase(*np.zeros((5, 0), dtype=int))


KINDS = SUBSTITUTION, INDEL, SLIP = range(3)
"""Of site. A slip is an indel in a homopolymer or tandem repeat, where polymerases stutter."""
SHORTEST_REPEAT = 5
"""The bases by which an indel must be able to slide, to be a slip."""


class SiteTraits(NamedTuple):
    """What the read model needs to know of each site."""

    kind: Ints
    copies: Ints
    """Chromosomes that carry the site, sites by (female, male)."""

    @classmethod
    def autosomal(cls, n_sites: int) -> "SiteTraits":
        """Single-base variants of which everybody has two copies."""
        return cls(np.full(n_sites, SUBSTITUTION), np.full((n_sites, 2), 2))

    @classmethod
    def of(cls, indel: Bools, repeat: Ints, copies: Ints) -> "SiteTraits":
        return cls(np.where(repeat >= SHORTEST_REPEAT, SLIP, INDEL) * indel, copies)


Table = TypeVar("Table", bound=tuple[Any, ...])


def take(table: Table, rows: slice | Ints | Bools) -> Table:
    """Select the same rows from every array of a named tuple."""
    return type(table)(*(column[rows] for column in table))


def stack(tables: Sequence[Table]) -> Table:
    """Join named tuples of arrays, row after row."""
    return type(tables[0])(*(np.concatenate(columns) for columns in zip(*tables, strict=True)))


def sum_by(label: Ints | Bools, values: Floats, labels: int = 0) -> Floats:
    """Add up the values of each label, from 0 to at least `labels` - 1."""
    return np.asarray(np.bincount(label, values, labels), dtype=float)


def by_label(label: Ints, labels: int = 0) -> tuple[Ints, Ints]:
    """Places in the order of their labels; and where each label begins, and the last ends."""
    bounds = np.append(0, np.bincount(label, minlength=labels).cumsum())
    # Narrow numbers are sorted without comparisons.
    return np.argsort(label.astype(np.min_scalar_type(len(bounds) - 2)), kind="stable"), bounds


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """All numbers of some ranges, end to end."""
    numbers: Ints = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    return numbers + np.arange(len(numbers))


def blocks(n_sites: int, n_people: int) -> list[slice]:
    """Cut sites into at least one run, each small enough to hold densely in memory."""
    size = max(1, BLOCK_CELLS // n_people)
    return [slice(start, min(start + size, n_sites)) for start in range(0, n_sites or 1, size)]
