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
from readtrend.association.scores import REPORTED, SD, SD_CHANCE, Scores
from readtrend.association.tails import Terms
from readtrend.compiled import kernel


class Joint(NamedTuple):
    """Scores, and the terms that they are sums of."""

    score: Floats
    covariance: Floats
    """Given the covariates."""
    noise: Floats
    """Variance that each score is given on top. A set's scores share that of one site."""
    loading: Floats
    """Terms by scores: the standard deviation that each term gives each score."""
    chance: Floats
    """That the term falls in a case."""
    people: Floats
    """How many people the term stands for; 0 if it is normal."""


class Everybody(NamedTuple):
    """Sums over all who have the trait, worked out once."""

    people: float
    risk: float
    variance: float
    term: Ints
    """Scratch space: each person's term, and -1 between calls of `joint`."""

    @classmethod
    def of(cls, null: NullModel) -> "Everybody":
        people, term = float(null.present.sum()), np.full(len(null.risk), -1)
        return cls(people, float(null.risk.sum()), float(null.variance.sum()), term)


@kernel
def joint(
    scores: Scores,
    sites: Ints,
    weight: Floats,
    n_columns: int,
    null: NullModel,
    everybody: Everybody,
) -> Joint:
    """The scores of some sites, each times its `weight`. The last column adds up any surplus.

    Terms come in the order of the cells, and the last stands for all who are not among them.
    """
    n_terms, term = 0, everybody.term
    for site in sites:
        for cell in range(scores.start[site], scores.start[site + 1]):
            if term[scores.person[cell]] < 0:
                term[scores.person[cell]], n_terms = n_terms, n_terms + 1
    score, noise = np.zeros(n_columns), np.zeros(n_columns)
    loading, sums = np.zeros((n_terms + 1, n_columns)), np.zeros((n_terms + 1, 3))
    person = np.empty(n_terms, np.int64)
    shared_noise = scores.noise * everybody.variance / everybody.people / len(sites)
    for k, site in enumerate(sites):
        column = min(k, n_columns - 1)
        score[column] += weight[site] * scores.score[site]
        noise[column] += weight[site] ** 2 * shared_noise
        for cell in range(scores.start[site], scores.start[site + 1]):
            t = term[scores.person[cell]]
            person[t] = scores.person[cell]
            loading[t, column] += weight[site] * scores.cells[cell, SD]
            sums[t, SD] += abs(weight[site]) * scores.cells[cell, SD]
            sums[t, SD_CHANCE] += abs(weight[site]) * scores.cells[cell, SD_CHANCE]
            sums[t, REPORTED] += scores.cells[cell, REPORTED]
    for i in person:
        term[i] = -1
    covariance, mean = _given_covariates(loading, person, null, everybody)
    found = Joint(score, covariance, noise, loading, np.empty(n_terms + 1), np.empty(n_terms + 1))
    stretch, linked = _shape_terms(found, mean, sums, person, null, everybody)
    stretch_terms(found, stretch, n_columns - (n_columns == 1 or len(sites) > n_columns), linked)
    return found


@kernel
def _given_covariates(
    loading: Floats, person: Ints, null: NullModel, everybody: Everybody
) -> tuple[Floats, Floats]:
    """The covariance that the covariates leave, and each score's mean evidence."""
    n_columns = loading.shape[1]
    explained, mean = np.zeros((null.covariates.shape[1], n_columns)), np.zeros(n_columns)
    covariance = np.zeros((n_columns, n_columns))
    for t, i in enumerate(person):
        for c in range(n_columns):
            if loading[t, c]:
                part = math.sqrt(null.variance[i]) * loading[t, c]
                mean[c] += part / everybody.variance
                for k in range(len(explained)):
                    explained[k, c] += part * null.covariates[i, k]
                for d in range(n_columns):
                    covariance[c, d] += loading[t, c] * loading[t, d] * null.inflation
    for k in range(len(explained)):
        for c in range(n_columns):
            for d in range(n_columns):
                covariance[c, d] -= explained[k, c] * explained[k, d] * null.inflation
    return covariance, mean


@kernel
def _shape_terms(
    found: Joint, mean: Floats, sums: Floats, person: Ints, null: NullModel, everybody: Everybody
) -> tuple[Floats, float]:
    """Centre the terms, and give each its chance and count. Return stretches and `share_linked`."""
    others, risk, variance = everybody.people - len(person), everybody.risk, everybody.variance
    linked, stretch = share_linked(sums[:, REPORTED], everybody.people), np.ones(len(sums))
    for t in range(len(found.people)):
        if t < len(person):
            people, mu, v = 1.0, null.risk[person[t]], null.variance[person[t]]
            risk, variance = risk - mu, variance - v
        else:
            people, mu, v = others, risk / max(others, 1.0), max(variance, 0.0) / max(others, 1.0)
        size, centring = sums[t, SD], 1e-300
        for c in range(len(mean)):
            centring += math.sqrt(v) * abs(mean[c])
        # A term that is mostly centring falls as the person's own status does.
        chance = (sums[t, SD_CHANCE] + max(centring - size, 0.0) * mu) / max(size, centring)
        chance = min(max(chance, CERTAINTY), 1 - CERTAINTY)
        if t < len(person) and sums[t, REPORTED] > 1:
            variants = 1 + linked * (sums[t, REPORTED] - 1)
            chance, stretch[t] = as_haplotype(chance, mu, variants, null.arm[person[t]])
        found.chance[t], found.people[t] = chance, people if null.binary else 0.0
        for c in range(len(mean)):
            found.loading[t, c] -= math.sqrt(v) * mean[c]
    return stretch, linked


@kernel
def stretch_terms(scores: Joint, stretch: Floats, n_free: int, linked: float) -> None:
    """Multiply each centred term. The scores' variances follow.

    Only the first `n_free` may fall, since the others are sums over sites. And their total falls
    only as far as pairs are `linked`, or each chance pair in the deeper arm would shrink it.
    """
    old_sum = new_sum = 1e-300
    for c in range(len(scores.score)):
        before = after = 1e-300
        for t, people in enumerate(scores.people):
            before += people * scores.loading[t, c] ** 2
            scores.loading[t, c] *= stretch[t]
            after += people * scores.loading[t, c] ** 2
        wider = math.sqrt(after / before if c < n_free else max(after / before, 1.0))
        if c < n_free:
            variance = max(scores.covariance[c, c], 0.0)
            old_sum, new_sum = old_sum + variance, new_sum + variance * wider**2
        _widen(scores.covariance, c, wider)
    wider = max(old_sum / new_sum, 1.0) ** ((1 - linked) / 2)
    for c in range(n_free):
        _widen(scores.covariance, c, wider)


@kernel
def _widen(covariance: Floats, c: int, factor: float) -> None:
    """Multiply one score's standard deviation."""
    for d in range(len(covariance)):
        covariance[c, d] *= factor
        covariance[d, c] *= factor


@kernel
def share_linked(variants: Floats, people: float) -> float:
    """Of the pairs of variants that people carry, the share that is beyond chance."""
    total, pairs = 0.0, 1e-9
    for own in variants:
        total, pairs = total + own, pairs + own * max(own - 1, 0.0)
    return max(1 - total**2 / people / pairs, 0.0)


@kernel
def as_haplotype(chance: float, risk: float, variants: float, arm: int) -> tuple[float, float]:
    """The chance of a term of several variants, and the factor that keeps its observed value.

    They may share a haplotype, which the worse-read arm misses only if it misses them all.
    """
    ratio = chance / (1 - chance) * (1 - risk) / risk
    seen = min(ratio, 1 / ratio)
    gain = (1 - (1 - seen) ** variants) / seen
    gain = gain if ratio < 1 else 1 / gain
    return gain * chance / (1 - chance + gain * chance), math.sqrt(gain if arm else 1 / gain)


@kernel
def mapped(scores: Joint, matrix: Floats) -> Joint:
    """The scores times a matrix."""
    n_from, n_to = matrix.shape
    score, noise = np.zeros(n_to), np.zeros(n_to)
    for a in range(n_from):
        for b in range(n_to):
            score[b] += scores.score[a] * matrix[a, b]
            noise[b] += scores.noise[a] * matrix[a, b] ** 2
    covariance = product(product(scores.covariance, matrix).T.copy(), matrix)
    loading = product(scores.loading, matrix)
    return Joint(score, covariance, noise, loading, scores.chance, scores.people)


@kernel
def product(left: Floats, right: Floats) -> Floats:
    """The matrix product, compiled once."""
    return left @ right


@kernel
def terms_of(scores: Joint, column: int) -> tuple[Terms, float]:
    """One score's terms, and the factor that gave them its variance."""
    variance, raw = max(scores.covariance[column, column], 0.0), 0.0
    for t, count in enumerate(scores.people):
        raw += count * scores.loading[t, column] ** 2
    scale = math.sqrt(variance / raw) if raw else 0.0
    jump = np.empty(len(scores.people))
    for t, chance in enumerate(scores.chance):
        jump[t] = scale * scores.loading[t, column] / math.sqrt(chance * (1 - chance))
    normal = scores.noise[column] + (0.0 if raw else variance)
    return Terms(jump, scores.chance, scores.people, normal + 1e-300), scale
