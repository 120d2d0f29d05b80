"""Group the people whose reads at a site are alike, so that each kind is worked out once."""

from typing import NamedTuple

import numpy as np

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
    sum_by,
    take,
)
from readtrend.compiled import kernel
from readtrend.genotypes.read_model import FEW_READS, MAX_DEPTH, ReadModel

LOW_QUALITY = MARKS.index("low base quality")

_STEPS = np.r_[:16, 17, 20, 24, 29, 35, 42, 51, 62, 75, 90, 108, MAX_DEPTH]
COARSE = _STEPS[np.digitize(np.arange(MAX_DEPTH + 1), (_STEPS[1:] + _STEPS[:-1]) / 2)]
"""Each depth to within a tenth, which is enough where at most one read is minor."""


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

    def site_sum(self, values: Floats | Ints) -> Floats:
        """Add up a value of each pattern over the people of each site."""
        return sum_by(self.site, self.people * values, len(self.of_cell))


def reference_is_minor(reads: Reads) -> Bools:
    """Whether the average person's reads show mostly the alternate allele."""
    flipped = 2 * np.count_nonzero(reads.alt, axis=1) > np.count_nonzero(reads.depth, axis=1)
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
    order = np.argsort(model.group, kind="stable").astype(np.uint32)
    start, table, of_cell = _tabulate(alt, depth, low, flipped, sexed, order, model)
    *columns, people = table[: start[-1]].T.astype(np.int64, order="C")
    return Patterns._make([start, *columns, people.astype(float), of_cell])


@kernel
def _tabulate(
    alt: Ints, depth: Ints, low: Ints, flipped: Bools, sexed: Bools, order: Ints, model: ReadModel
) -> tuple[Ints, Ints, Ints]:
    n_sites, n_people = alt.shape
    start = np.zeros(n_sites + 1, dtype=np.int64)
    table = np.empty((n_sites * n_people, 7), dtype=np.int32)
    of_cell = np.empty((n_sites, n_people), dtype=np.int32)
    last_seen = np.full((MAX_DEPTH + 1, 2, FEW_READS + 2, MAX_DEPTH + 1), -1, dtype=np.int32)
    people, count = np.zeros(n_people + 1, dtype=np.int32), 0
    ends = np.cumsum(np.bincount(model.group))
    for site in range(n_sites):
        own_alt, own_depth, own_low, found = alt[site], depth[site], low[site], of_cell[site]
        flip, by_sex, begin = flipped[site], sexed[site], 0
        for group, end in enumerate(ends):
            first, floor = count, model.floor[model.batch[group]]
            for person in order[begin:end]:
                male, v = int(by_sex and model.male[person]), np.int64(own_depth[person])
                x, k = v - own_alt[person] if flip else np.int64(own_alt[person]), -1
                if v > MAX_DEPTH:
                    x, v = (x * MAX_DEPTH + v // 2) // v, np.int64(MAX_DEPTH)
                elif 0 < x <= FEW_READS:
                    k = int(min(own_low[person], x))
                if x and x < floor[v]:
                    x, k = np.int64(0), -1
                if x <= 1:
                    v = COARSE[v]
                pattern = last_seen[x, male, k + 1, v]
                if pattern < first:
                    last_seen[x, male, k + 1, v] = pattern = count
                    table[count, 0], table[count, 1], table[count, 2] = site, group, male
                    table[count, 3], table[count, 4], table[count, 5] = v, x, k
                    count += 1
                found[person] = pattern
                people[np.uint32(pattern - first)] += 1
            for pattern in range(first, count):
                table[pattern, 6], people[pattern - first] = people[pattern - first], 0
            begin = end
        start[site + 1] = count
    return start, table, of_cell
