"""The support: the few of the 3^M genotype vectors that have a frequency above zero.

A support is a matrix of vectors by sites, and its first row is the vector without any variant.
Giving a little frequency to a vector raises the likelihood if its gradient, the mean over people
of P(data | vector) / P(data), is above 1.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from readtrend.arrays import Floats, Ints
from readtrend.compiled import kernel
from readtrend.published.cohort import Cohort, distinct_rows
from readtrend.published.em import MAX_LOG_RATIO, Pairs, Parameters, joint_prior, pattern_ratios
from readtrend.published.pairs import genotype_logliks, variants_of

# Near misses join for a round too, so that the search sees two steps ahead.
PROMISING = 0.6
# In people: a vector leaves the support below the first size, and joins with at least the second.
EXTINCT, NEWCOMER = 1e-3, 0.02
SITES_AT_ONCE = 128

Neighbours = tuple[Ints, Ints, Ints, Floats]
"""For each: the vector that it differs from, at which site, its genotype there, its gradient."""


def called_support(cohort: Cohort, error: Floats) -> tuple[Ints, Floats]:
    """The vectors that fit each person's reads best, and their frequencies."""
    calls = genotype_logliks(cohort.cells, error).argmax(axis=1).astype(np.int8)[cohort.cell]
    support = np.vstack([np.zeros_like(calls[:1]), calls])
    return _merge(support, np.append(1.0, cohort.copies))


def grow_support(
    cohort: Cohort, pairs: Pairs, support: Ints, parameters: Parameters, further: int
) -> tuple[Ints, Floats]:
    """Drop extinct vectors, and add those one site away that would raise the likelihood."""
    found = _promising_neighbours(cohort, pairs, support, parameters)
    parent, site, genotype, gradient = map(np.concatenate, zip(*found, strict=True))
    # The steepest neighbour of each vector, the steepest at each site, and some `further` ones.
    order = np.argsort(-gradient, kind="stable")
    firsts = [np.unique(label[order], return_index=True)[1] for label in (parent, site)]
    chosen = order[np.union1d(np.concatenate(firsts), np.arange(min(further, len(order))))]
    neighbours = support[parent[chosen]]
    neighbours[np.arange(len(chosen)), site[chosen]] = genotype[chosen]

    people = parameters.frequency * cohort.copies.sum()
    people[0] = max(people[0], NEWCOMER)
    alive = people > EXTINCT
    newcomers = np.maximum(1 - 1 / gradient[chosen], NEWCOMER)
    return _merge(np.vstack([support[alive], neighbours]), np.append(people[alive], newcomers))


def _merge(support: Ints, people: Floats) -> tuple[Ints, Floats]:
    """Sort the vectors, which puts the one without variants first, and join repeated ones."""
    first, inverse, _ = distinct_rows(support)
    return support[first], np.bincount(inverse, people / people.sum()).astype(float)


def _promising_neighbours(
    cohort: Cohort, pairs: Pairs, support: Ints, parameters: Parameters
) -> Iterator[Neighbours]:
    logliks = genotype_logliks(cohort.cells, parameters.error)
    # The factor on a cell's likelihood when its genotype changes: cells by old by new.
    change = np.exp(np.minimum(logliks[:, None, :] - logliks[:, :, None], MAX_LOG_RATIO))
    change[:, range(3), range(3)] = 0
    terms = _gradient_terms(pairs, parameters)

    start, site, genotype = variants_of(support)
    gradient = _alteration_gradients(cohort.cell, pairs, terms, change, start, site, genotype)
    variant, new = np.nonzero(gradient > PROMISING)
    yield np.searchsorted(start, variant, "right") - 1, site[variant], new, gradient[variant, new]

    by_vector = csr_array((terms, pairs.vector, pairs.first), (len(pairs.arm), len(support))).T
    for first in range(0, support.shape[1], SITES_AT_ONCE):
        block = slice(first, first + SITES_AT_ONCE)
        for added in (1, 2):
            gradient = by_vector @ change[:, 0, added].take(cohort.cell[:, block])
            parent, place = _steepest_additions(gradient, support, first)
            yield parent, first + place, np.full(len(parent), added), gradient[parent, place]


@kernel
def _steepest_additions(gradient: Floats, support: Ints, first: int) -> tuple[Ints, Ints]:
    """Rows and columns of the highest promising gradient of each vector, and of each site."""
    n_vectors, n_sites = gradient.shape
    highest = np.full(n_vectors + n_sites, PROMISING)
    parent, place = np.zeros(len(highest), np.int64), np.zeros(len(highest), np.int64)
    for g in range(n_vectors):
        for site in range(n_sites):
            for i in (g, n_vectors + site):
                if gradient[g, site] > highest[i] and support[g, first + site] == 0:
                    highest[i], parent[i], place[i] = gradient[g, site], g, site
    return parent[highest > PROMISING], place[highest > PROMISING]


@kernel
def _gradient_terms(pairs: Pairs, parameters: Parameters) -> Floats:
    """What each pair adds to its vector's gradient, if that is the vector of a carrier."""
    prior, ratio = joint_prior(parameters), pattern_ratios(pairs, parameters.error)
    terms = np.empty(len(pairs.vector))
    n_people = pairs.copies.sum()
    for k, arm in enumerate(pairs.arm):
        total = 0.0
        for i in range(pairs.first[k], pairs.first[k + 1]):
            total += prior[arm, pairs.vector[i]] * ratio[pairs.pattern[i]]
        status = parameters.penetrance[1] if arm else 1 - parameters.penetrance[1]
        for i in range(pairs.first[k], pairs.first[k + 1]):
            terms[i] = pairs.copies[k] / n_people * status * ratio[pairs.pattern[i]] / total
    return terms


@kernel
def _alteration_gradients(
    cell: Ints, pairs: Pairs, terms: Floats, change: Floats, start: Ints, site: Ints, genotype: Ints
) -> Floats:
    """The gradients after giving each variant of each vector another genotype."""
    gradient = np.zeros((len(site), 3))
    for k in range(len(pairs.arm)):
        for pair in range(pairs.first[k], pairs.first[k + 1]):
            for i in range(start[pairs.vector[pair]], start[pairs.vector[pair] + 1]):
                for new in range(3):
                    gradient[i, new] += terms[pair] * change[cell[k, site[i]], genotype[i], new]
    return gradient
