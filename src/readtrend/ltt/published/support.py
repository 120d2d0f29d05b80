"""The support: the few of the 3^M genotype vectors that have a frequency above zero.

A support is a matrix of vectors by sites, and its first row is the vector without any variant.
"""

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints
from readtrend.compiled import kernel
from readtrend.ltt.published.cohort import Cells, Cohort, distinct_rows
from readtrend.ltt.published.em import (
    MAX_LOG_RATIO,
    Pairs,
    Parameters,
    joint_prior,
    pattern_ratios,
    read_loglik,
)

# Pairs left out cost a person less than this share of their likelihood, all together.
NEGLIGIBLE = 1e-8
# In people: a vector leaves the support below the first size, and joins with at least the second.
EXTINCT = 1e-3
NEWCOMER = 0.05


def called_support(cohort: Cohort, error: Floats) -> tuple[Ints, Floats]:
    """The vectors that fit each person's reads best, and their frequencies."""
    calls = _genotype_logliks(cohort.cells, error).argmax(axis=1).astype(np.int8)[cohort.cell]
    support = np.vstack([np.zeros_like(calls[:1]), calls])
    return _merge(support, np.append(1.0, cohort.copies))


def grow_support(
    cohort: Cohort, pairs: Pairs, support: Ints, parameters: Parameters
) -> tuple[Ints, Floats]:
    """Drop extinct vectors, and add the neighbours that would raise the likelihood.

    Neighbours differ at one site. Giving a little frequency to a vector raises the likelihood if
    its gradient, the mean over people of P(data | vector) / P(data), is above 1.
    """
    logliks = _genotype_logliks(cohort.cells, parameters.error)
    change = np.exp(np.minimum(logliks[:, None, :] - logliks[:, :, None], MAX_LOG_RATIO))
    gradient = _neighbour_gradients(cohort.cell, change, pairs, support, parameters)
    genotype, gradient = gradient.argmax(axis=2), gradient.max(axis=2)
    # The best neighbour of each vector and the best at each site: the rest can wait a round.
    best = (gradient == gradient.max(axis=0)) | (gradient == gradient.max(axis=1, keepdims=True))
    parent, site = np.nonzero(best & (gradient > 1))
    neighbours = support[parent]
    neighbours[np.arange(len(site)), site] = genotype[parent, site]

    people = parameters.frequency * cohort.copies.sum()
    people[0] = max(people[0], NEWCOMER)
    alive = people > EXTINCT
    newcomers = np.maximum(1 - 1 / gradient[parent, site], NEWCOMER)
    return _merge(np.vstack([support[alive], neighbours]), np.append(people[alive], newcomers))


def pair_up(
    cohort: Cohort, support: Ints, parameters: Parameters, negligible: float = NEGLIGIBLE
) -> Pairs:
    """List the vectors that could explain each person's reads at these parameters."""
    vector, site = np.nonzero(support)
    first, paired, keys, wrong, right = _plausible_pairs(
        cohort,
        np.searchsorted(vector, np.arange(len(support) + 1)),
        site.copy(),
        support[vector, site],
        _genotype_logliks(cohort.cells, parameters.error),
        np.log(joint_prior(parameters)),
        np.log(negligible),
    )
    pattern, distinct = pd.factorize(keys)
    return Pairs(
        cohort.arm,
        cohort.copies,
        cohort.heterozygous_loglik,
        wrong,
        right,
        first,
        paired.astype(np.uint32),
        pattern.astype(np.uint32),
        distinct % 2,
        distinct // 2 % 2**31 - 2**30,
        distinct // 2**32,
    )


def _merge(support: Ints, people: Floats) -> tuple[Ints, Floats]:
    """Sort the vectors, which puts the one without variants first, and join repeated ones."""
    first, inverse, _ = distinct_rows(support)
    return support[first], np.bincount(inverse, people / people.sum()).astype(float)


@kernel
def _genotype_logliks(cells: Cells, error: Floats) -> Floats:
    logliks = np.empty(cells.wrong.shape)
    for c, arm in enumerate(cells.arm):
        for j in range(3):
            logliks[c, j] = read_loglik(cells.wrong[c, j], cells.right[c, j], error[arm])
    return logliks


@kernel
def _plausible_pairs(
    cohort: Cohort,
    start: Ints,
    site: Ints,
    genotype: Ints,
    logliks: Floats,
    log_prior: Floats,
    log_negligible: float,
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    n_people, n_vectors = len(cohort.arm), len(start) - 1
    first = np.zeros(n_people + 1, np.int64)
    base_wrong, base_right = np.zeros(n_people, np.int64), np.zeros(n_people, np.int64)
    score = np.zeros(n_vectors)
    wrong, right = np.zeros(n_vectors, np.int64), np.zeros(n_vectors, np.int64)
    paired, keys = [], []
    for k, arm in enumerate(cohort.arm):
        best, top = 0, -np.inf
        for g in range(n_vectors):
            s, w, r = 0.0, 0, 0
            for i in range(start[g], start[g + 1]):
                c, j = cohort.cell[k, site[i]], genotype[i]
                s += logliks[c, j] - logliks[c, 0]
                w += cohort.cells.wrong[c, j] - cohort.cells.wrong[c, 0]
                r += cohort.cells.right[c, j] - cohort.cells.right[c, 0]
            score[g], wrong[g], right[g] = s, w, r
            if s + log_prior[arm, g] > top:
                best, top = g, s + log_prior[arm, g]
        for g in range(n_vectors):
            if score[g] >= top + log_negligible:
                paired.append(g)
                keys.append(
                    (right[g] - right[best]) * 2**32 + (wrong[g] - wrong[best] + 2**30) * 2 + arm
                )
        first[k + 1] = len(paired)
        base_wrong[k], base_right[k] = wrong[best], right[best]
        for c in cohort.cell[k]:
            base_wrong[k] += cohort.cells.wrong[c, 0]
            base_right[k] += cohort.cells.right[c, 0]
    return first, np.array(paired), np.array(keys), base_wrong, base_right


@kernel
def _neighbour_gradients(
    cell: Ints, change: Floats, pairs: Pairs, support: Ints, parameters: Parameters
) -> Floats:
    """Vectors by sites by genotypes. `change` is cells by old genotypes by new genotypes."""
    prior, ratio = joint_prior(parameters), pattern_ratios(pairs, parameters.error)
    gradient = np.zeros((*support.shape, 3))
    n_people = pairs.copies.sum()
    for k, arm in enumerate(pairs.arm):
        total = 0.0
        for i in range(pairs.first[k], pairs.first[k + 1]):
            total += prior[arm, pairs.vector[i]] * ratio[pairs.pattern[i]]
        status = parameters.penetrance[1] if arm else 1 - parameters.penetrance[1]
        for i in range(pairs.first[k], pairs.first[k + 1]):
            g = pairs.vector[i]
            weight = pairs.copies[k] / n_people * status * ratio[pairs.pattern[i]] / total
            for m in range(support.shape[1]):
                old = support[g, m]
                for new in range(3):
                    gradient[g, m, new] += weight * change[cell[k, m], old, new]
    for g in range(support.shape[0]):
        for m in range(support.shape[1]):
            gradient[g, m, support[g, m]] = 0.0
    return gradient
