"""Group the people whose reads at a site are alike, so that each kind is worked out once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from readtrend.arrays import (
    MARKS,
    NO_MARKS,
    SUBSTITUTION,
    Bools,
    Floats,
    Ints,
    Marks,
    Reads,
    SiteTraits,
    by_label,
    sum_by,
    take,
)
from readtrend.compiled import kernel
from readtrend.genotypes.read_model import FEW_READS, MAX_DEPTH, ReadModel

LOW_QUALITY = MARKS.index("low base quality")

_STEPS = np.r_[:16, 17, 20, 24, 29, 35, 42, 51, 62, 75, 90, 108, MAX_DEPTH]
COARSE = _STEPS[np.digitize(np.arange(MAX_DEPTH + 1), (_STEPS[1:] + _STEPS[:-1]) / 2)]
"""Each depth to within a tenth, which is enough where at most one read is minor."""
_MALE, _LOW, _MINOR = 8, 9, 12
"""The first bit of each in the key of a pattern, which starts with the depth."""


class Patterns(NamedTuple):
    """The distinct reads of each site, site after site and within each by group."""

    start: Ints
    """Each site's first pattern, and the end of the last."""
    site: Ints
    group: Ints
    male: Ints
    """1 for males at a site where the sexes have unequal numbers of copies, else 0."""
    depth: Ints
    minor: Ints
    low: Ints
    """The minor reads of low quality, or -1 where qualities do not count."""
    people: Floats
    of_cell: Ints
    """The pattern of each site and person."""

    def by_sex(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each pattern's part of an array of sites by (female, male)."""
        return values.reshape(-1, *values.shape[2:]).take(2 * self.site + self.male, axis=0)

    def site_sum(self, values: Floats | Ints) -> Floats:
        """Add up a value of each pattern over the people of each site."""
        return sum_by(self.site, self.people * values, len(self.of_cell))


def reference_is_minor(reads: Reads) -> Bools:
    """Whether the average person's reads show mostly the alternate allele."""
    flipped = _most_have_alternate_reads(*map(compact, reads))
    alt, depth = take(reads, flipped)
    flipped[flipped] = np.sum((2.0 * alt - depth) / np.maximum(depth, 1), axis=1) > 1e-6
    return np.asarray(flipped)


def minor_reads(reads: Reads, flipped: Bools) -> Reads:
    """The same reads, counted for the minor allele."""
    return Reads(np.where(flipped[:, None], reads.depth - reads.alt, reads.alt), reads.depth)


def marks_of_sites(marks: Marks, sites: Ints) -> Marks:
    """Those of some sites, given in ascending order, which are numbered anew."""
    marks = take(marks, np.isin(marks.site, sites))
    return marks._replace(site=np.searchsorted(sites, marks.site))


def at_cells(marks: Marks, *matrices: Ints) -> list[Ints]:
    """The values of matrices in the cells that have marks."""
    place = marks.site.astype(np.intp) * matrices[0].shape[1] + marks.person
    return [matrix.take(place) for matrix in matrices]


def compact(counts: Ints) -> Ints:
    """As the one type of array that kernels are compiled for, which matrices have already."""
    return np.require(counts, np.uint16, ["C", "W"])


def tabulate(
    reads: Reads, flipped: Bools, traits: SiteTraits, model: ReadModel, marks: Marks = NO_MARKS
) -> Patterns:
    """Find the patterns of minor reads in a block of sites."""
    alt, depth = map(compact, reads)
    low = np.full(alt.shape, -1, dtype=np.int8)
    low[marks.site, marks.person] = np.minimum(marks.alt[:, LOW_QUALITY], FEW_READS)
    low[flipped | (traits.kind != SUBSTITUTION)] = -1
    sexed = traits.copies[:, 0] != traits.copies[:, 1]
    start, of_cell, *table = _tabulate(
        alt, depth, low, flipped, sexed, *by_label(model.group), model
    )
    site, group, key, people = (column[: start[-1]].astype(np.int64) for column in table)
    kind = key >> _MALE & 1, key & 255, key >> _MINOR, (key >> _LOW & 7) - 1
    return Patterns(start, site, group, *kind, people.astype(float), of_cell)


@kernel
def _most_have_alternate_reads(alt: Ints, depth: Ints) -> Bools:
    surplus = np.zeros(len(alt), dtype=np.int32)
    for site in range(len(alt)):
        total = np.int32(0)
        for person in range(alt.shape[1]):
            total = np.int32(total + 2 * (alt[site, person] > 0) - (depth[site, person] > 0))
        surplus[site] = total
    return surplus > 0


@kernel
def _key(x: int, v: int, low: int, floor: Ints, batch: int) -> int:
    """What counts of x minor reads among v, of which `low` have a low quality, in one number."""
    k = -1
    if v > MAX_DEPTH:
        x, v = (x * MAX_DEPTH + v // 2) // v, MAX_DEPTH
    elif x <= FEW_READS:
        k = min(low, x)
    if x < floor[batch, v]:
        x, k = 0, -1
    return int((COARSE[v] if x <= 1 else v) | k + 1 << _LOW | x << _MINOR)


@kernel
def _tabulate(
    alt: Ints,
    depth: Ints,
    low: Ints,
    flipped: Bools,
    sexed: Bools,
    order: Ints,
    bounds: Ints,
    model: ReadModel,
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints]:
    n_sites = len(alt)
    start, of_cell = np.zeros(n_sites + 1, dtype=np.int64), np.empty(alt.shape, dtype=np.int32)
    table = np.empty((4, alt.size), dtype=np.int32)
    sites, groups, keys, people = table[0], table[1], table[2], table[3]
    last_seen = np.full(MAX_DEPTH + 1 << _MINOR, -1, dtype=np.int32)
    count = 0
    for site in range(n_sites):
        flip, by_sex = flipped[site], sexed[site]
        for group in range(len(bounds) - 1):
            first, batch = count, model.batch[group]
            for place in range(bounds[group], bounds[group + 1]):
                person = np.uint32(order[np.uint32(place)])  # An unsigned index spares a check.
                v, x = np.int64(depth[site, person]), np.int64(alt[site, person])
                key = COARSE[np.uint8(min(int(v), MAX_DEPTH))]
                if x := v - x if flip else x:
                    key = _key(int(x), int(v), low[site, person], model.floor, batch)
                if by_sex:
                    key |= model.male[person] << _MALE
                pattern = last_seen[np.uint32(key)]
                if pattern < first:
                    last_seen[key] = pattern = count
                    sites[count], groups[count], keys[count], people[count] = site, group, key, 0
                    count += 1
                of_cell[site, person] = pattern
                people[np.uint32(pattern)] += 1
        start[site + 1] = count
    return start, of_cell, sites, groups, keys, people
