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
    freedom: float = math.inf
    """The degrees of freedom of the trait's residuals."""


class Everybody(NamedTuple):
    """What `joint` needs of a null model. Each further array would slow every call."""

    binary: bool
    inflation: float
    arm: Ints
    risk: Floats
    variance: Floats
    covariates: Floats
    people: float
    all_risk: float
    all_variance: float
    term: Ints
    """Scratch space: each person's term, and -1 between calls of `joint`."""

    @classmethod
    def of(cls, null: NullModel) -> "Everybody":
        return cls(
            binary=null.binary,
            inflation=null.inflation,
            arm=null.arm,
            risk=null.risk,
            variance=null.variance,
            covariates=null.covariates,
            people=float(null.present.sum()),
            all_risk=float(null.risk.sum()),
            all_variance=float(null.variance.sum()),
            term=np.full(len(null.risk), -1),
        )


@kernel
def joint(scores: Scores, sites: Ints, weight: Floats, n_columns: int, null: Everybody) -> Joint:
    """The scores of some sites, each times its `weight`. The last column adds up any surplus.

    Terms come in the order of the cells, and the last stands for all who are not among them.
    """
    n_terms, term = 0, null.term
    for site in sites:
        for cell in range(scores.start[site], scores.start[site + 1]):
            if term[scores.person[cell]] < 0:
                term[scores.person[cell]], n_terms = n_terms, n_terms + 1
    score, noise = np.zeros(n_columns), np.zeros(n_columns)
    loading, sums = np.zeros((n_terms + 1, n_columns)), np.zeros((n_terms + 1, 3))
    person = np.empty(n_terms, np.int64)
    shared_noise = scores.noise * null.all_variance / null.people / len(sites)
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
    covariance, mean = _given_covariates(loading, person, null)
    chance, people = np.empty(n_terms + 1), np.empty(n_terms + 1)
    found = Joint(score, covariance, noise, loading, chance, people, null.people / null.inflation)
    stretch, linked = _shape_terms(found, mean, sums, person, null)
    stretch_terms(found, stretch, n_columns - (n_columns == 1 or len(sites) > n_columns), linked)
    return found


@kernel
def _given_covariates(loading: Floats, person: Ints, null: Everybody) -> tuple[Floats, Floats]:
    """The covariance that the covariates leave, and each score's mean evidence."""
    n_columns = loading.shape[1]
    explained, mean = np.zeros((null.covariates.shape[1], n_columns)), np.zeros(n_columns)
    covariance = np.zeros((n_columns, n_columns))
    for t, i in enumerate(person):
        for c in range(n_columns):
            if loading[t, c]:
                part = math.sqrt(null.variance[i]) * loading[t, c]
                mean[c] += part / null.all_variance
                for k in range(len(explained)):
                    explained[k, c] += part * null.covariates[i, k]
                inflated = loading[t, c] * null.inflation
                for d in range(n_columns):
                    covariance[c, d] += inflated * loading[t, d]
    for k in range(len(explained)):
        for c in range(n_columns):
            for d in range(n_columns):
                covariance[c, d] -= explained[k, c] * explained[k, d] * null.inflation
    return covariance, mean


@kernel
def _shape_terms(
    found: Joint, mean: Floats, sums: Floats, person: Ints, null: Everybody
) -> tuple[Floats, float]:
    """Centre the terms, and give each its chance and count. Return stretches and `share_linked`."""
    others, risk, variance = null.people - len(person), null.all_risk, null.all_variance
    linked, stretch = share_linked(sums[:, REPORTED], null.people), np.ones(len(sums))
    all_means = 0.0
    for c in range(len(mean)):
        all_means += abs(mean[c])
    for t in range(len(found.people)):
        if t < len(person):
            people, mu, v = 1.0, null.risk[person[t]], null.variance[person[t]]
            risk, variance = risk - mu, variance - v
        else:
            people, mu, v = others, risk / max(others, 1.0), max(variance, 0.0) / max(others, 1.0)
        size, centring = sums[t, SD], math.sqrt(v) * all_means + 1e-300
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
    squares, old_sum, new_sum = np.full((2, len(scores.score)), 1e-300), 1e-300, 1e-300
    for t in range(len(stretch)):
        people, factor = scores.people[t], stretch[t]
        for c in range(len(scores.score)):
            squares[0, c] += people * scores.loading[t, c] ** 2
            scores.loading[t, c] *= factor
            squares[1, c] += people * scores.loading[t, c] ** 2
    for c in range(len(scores.score)):
        ratio = squares[1, c] / squares[0, c]
        wider = math.sqrt(ratio if c < n_free else max(ratio, 1.0))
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
def mixed(scores: Joint, own: Floats, shared: Floats, first: int) -> Joint:
    """New scores: each old one times `own`, plus `shared` times the sum of those from `first`."""
    score = _mix(scores.score.reshape(1, -1), own, shared, first)[0]
    noise = _mix(scores.noise.reshape(1, -1), own * (own + 2 * shared), shared**2, first)[0]
    covariance = _mix(_mix(scores.covariance, own, shared, first).T.copy(), own, shared, first)
    loading = _mix(scores.loading, own, shared, first)
    return Joint(score, covariance, noise, loading, scores.chance, scores.people, scores.freedom)


@kernel
def _mix(rows: Floats, own: Floats, shared: Floats, first: int) -> Floats:
    result = np.empty((len(rows), len(own)))
    for row in range(len(rows)):
        total = 0.0
        for c in range(first, rows.shape[1]):
            total += rows[row, c]
        for c in range(len(own)):
            result[row, c] = own[c] * rows[row, c] + shared[c] * total
    return result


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
