"""The joint null distribution of some scores.

Given the reads, each possible carrier is a case or a control by chance, and all their sites move
together. Scores are so a sum of independent two-point terms, one for each person. Under a
quantitative trait the terms are normal.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.association.null_model import CERTAINTY, NullModel
from readtrend.association.scores import GAIN, LOSS, Scores
from readtrend.association.tails import Terms
from readtrend.compiled import kernel


class Joint(NamedTuple):
    """Scores, and the terms that they are sums of."""

    score: Floats
    covariance: Floats
    """Given the covariates."""
    noise: Floats
    """Variance that each score is given on top, as from one further site."""
    loading: Floats
    """Terms by scores: the standard deviation that each term gives each score."""
    chance: Floats
    """That the term falls in a case."""
    count: Floats
    """How many people the term stands for; 0 if it is normal."""


class Cohort(NamedTuple):
    """What `joint` needs of all the people, worked out once."""

    people: float
    risk: float
    variance: float
    term: Ints
    """Scratch space: each person's term, and -1 between calls."""


@kernel
def summed_up(null: NullModel) -> Cohort:
    """Prepare for calls of `joint`."""
    people = float(np.count_nonzero(null.variance))
    return Cohort(people, null.risk.sum(), null.variance.sum(), np.full(len(null.risk), -1))


@kernel
def joint(
    scores: Scores, sites: Ints, column: Ints, weight: Floats, null: NullModel, everybody: Cohort
) -> Joint:
    """Add each of the `sites`, times its `weight`, to a `column` of the result.

    Terms come in the order of the cells, and the last stands for all who are not among them.
    """
    n_columns, n_terms, term = column.max() + 1, 0, everybody.term
    for site in sites:
        for i in scores.person[scores.start[site] : scores.start[site + 1]]:
            if term[i] < 0:
                term[i], n_terms = n_terms, n_terms + 1
    score, noise = np.zeros(n_columns), np.zeros(n_columns)
    loading, person = np.zeros((n_terms + 1, n_columns)), np.empty(n_terms, np.int64)
    loss, gain = np.full(n_terms + 1, 1e-300), np.full(n_terms + 1, 1e-300)
    for k, site in enumerate(sites):
        score[column[k]] += weight[k] * scores.score[site]
        noise[column[k]] += weight[k] ** 2 * null.noise / len(sites)
        for cell in range(scores.start[site], scores.start[site + 1]):
            i = scores.person[cell]
            t, down, up = term[i], scores.cells[cell, LOSS], scores.cells[cell, GAIN]
            loading[t, column[k]] += weight[k] * math.sqrt(down * up)
            person[t], loss[t], gain[t] = i, loss[t] + down, gain[t] + up

    # The covariates take their share of the variance. Of the shape, only the mean is taken out.
    explained, mean = np.zeros((null.covariates.shape[1], n_columns)), np.zeros(n_columns)
    others, risk, variance = everybody.people - n_terms, everybody.risk, everybody.variance
    for t, i in enumerate(person):
        term[i], risk, variance = -1, risk - null.risk[i], variance - null.variance[i]
        for c in range(n_columns):
            if loading[t, c]:
                part = math.sqrt(null.variance[i]) * loading[t, c]
                mean[c] += part / everybody.variance
                for k in range(len(explained)):
                    explained[k, c] += part * null.covariates[i, k]
    covariance = (loading.T @ loading - explained.T @ explained) * null.inflation
    for c in range(n_columns):
        for t, i in enumerate(person):
            loading[t, c] -= math.sqrt(null.variance[i]) * mean[c]
        loading[-1, c] = -math.sqrt(max(variance, 0.0) / max(others, 1.0)) * mean[c]

    chance, count = np.empty(n_terms + 1), np.full(n_terms + 1, 1.0 if null.binary else 0.0)
    loss[-1], gain[-1], count[-1] = risk + 1e-9, others - risk + 1e-9, count[-1] * others
    for t in range(n_terms + 1):
        chance[t] = min(max(loss[t] / (loss[t] + gain[t]), CERTAINTY), 1 - CERTAINTY)
    return Joint(score, covariance, noise, loading, chance, count)


@kernel
def mapped(scores: Joint, matrix: Floats) -> Joint:
    """The scores times a matrix."""
    return Joint(
        scores.score @ matrix,
        matrix.T @ (scores.covariance @ matrix),
        scores.noise @ (matrix * matrix),
        scores.loading @ matrix,
        scores.chance,
        scores.count,
    )


@kernel
def terms_of(scores: Joint, column: int) -> tuple[Terms, float]:
    """One score's terms, and the factor that gave them its variance."""
    variance, raw = max(scores.covariance[column, column], 0.0), 0.0
    for t, count in enumerate(scores.count):
        raw += count * scores.loading[t, column] ** 2
    scale = math.sqrt(variance / raw) if raw else 0.0
    jump = np.empty(len(scores.count))
    for t, chance in enumerate(scores.chance):
        jump[t] = scale * scores.loading[t, column] / math.sqrt(chance * (1 - chance))
    normal = scores.noise[column] + (0.0 if raw else variance)
    return Terms(jump, scores.chance, scores.count, normal + 1e-300), scale
