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
    """Scores by terms: the standard deviation that each term gives each score."""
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
    score, noise, mean = np.zeros(n_columns), np.zeros(n_columns), np.zeros(n_columns)
    loading, sums = np.zeros((n_columns, n_terms + 1)), np.zeros((n_terms + 1, 3))
    covariance, person = np.zeros((n_columns, n_columns)), np.empty(n_terms, np.int64)
    explained = np.zeros((null.covariates.shape[1], n_columns))
    # People's own priors differ by up to 2 / n, which moves a score and is in no term.
    shared_noise = scores.noise + (2 / null.people) ** 2
    shared_noise *= null.all_variance / null.people / len(sites)
    for k, site in enumerate(sites):
        c = min(k, n_columns - 1)
        score[c] += weight[site] * scores.score[site]
        noise[c] += weight[site] ** 2 * shared_noise
        for cell in range(scores.start[site], scores.start[site + 1]):
            i, size = scores.person[cell], weight[site] * scores.cells[cell, SD]
            t, part = term[i], math.sqrt(null.variance[i]) * size
            for earlier in range(c + 1 if sums[t, SD] else 0):
                covariance[c, earlier] += size * loading[earlier, t]
                covariance[earlier, c] += size * loading[earlier, t]
            covariance[c, c] += size**2
            mean[c] += part / null.all_variance
            for z in range(len(explained)):
                explained[z, c] += part * null.covariates[i, z]
            person[t] = i
            loading[c, t] += size
            sums[t, SD] += abs(size)
            sums[t, SD_CHANCE] += abs(weight[site]) * scores.cells[cell, SD_CHANCE]
            sums[t, REPORTED] += scores.cells[cell, REPORTED]
    for i in person:
        term[i] = -1
    _take_out(covariance, explained, null.inflation)
    chance, people = np.empty(n_terms + 1), np.empty(n_terms + 1)
    found = Joint(score, covariance, noise, loading, chance, people, null.people / null.inflation)
    stretch, linked = _shape_terms(found, mean, sums, person, null)
    stretch_terms(found, stretch, n_columns - (n_columns == 1 or len(sites) > n_columns), linked)
    return found


@kernel
def _take_out(covariance: Floats, explained: Floats, inflation: float) -> None:
    """Leave the covariance that the covariates do not explain."""
    for c in range(len(covariance)):
        for z in range(len(explained)):
            for d in range(len(covariance)):
                covariance[c, d] -= explained[z, c] * explained[z, d]
        for d in range(len(covariance)):
            covariance[c, d] *= inflation


@kernel
def _shape_terms(
    found: Joint, mean: Floats, sums: Floats, person: Ints, null: Everybody
) -> tuple[Floats, float]:
    """Centre the terms, and give each its chance and count. Return stretches and `share_linked`."""
    others, risk, variance = null.people - len(person), null.all_risk, null.all_variance
    linked, all_means = share_linked(sums[:, REPORTED], null.people), 0.0
    stretch, spread = np.ones(len(sums)), np.empty(len(sums))
    for c in range(len(mean)):
        all_means += abs(mean[c])
    for t in range(len(found.people)):
        if t < len(person):
            people, mu, v = 1.0, null.risk[person[t]], null.variance[person[t]]
            risk, variance = risk - mu, variance - v
        else:
            people, mu, v = others, risk / max(others, 1.0), max(variance, 0.0) / max(others, 1.0)
        spread[t] = math.sqrt(v)
        size, centring = sums[t, SD], spread[t] * all_means + 1e-300
        # A term that is mostly centring falls as the person's own status does.
        chance = (sums[t, SD_CHANCE] + max(centring - size, 0.0) * mu) / max(size, centring)
        chance = min(max(chance, CERTAINTY), 1 - CERTAINTY)
        if t < len(person) and sums[t, REPORTED] > 1:
            variants = 1 + linked * (sums[t, REPORTED] - 1)
            chance, stretch[t] = as_haplotype(chance, mu, variants, null.arm[person[t]])
        found.chance[t], found.people[t] = chance, people if null.binary else 0.0
    for c in range(len(mean)):
        for t in range(len(spread)):
            found.loading[c, t] -= spread[t] * mean[c]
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
        for t in range(len(stretch)):
            before += scores.people[t] * scores.loading[c, t] ** 2
            scores.loading[c, t] *= stretch[t]
            after += scores.people[t] * scores.loading[c, t] ** 2
        ratio = after / before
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
    score = _mix(scores.score.reshape(-1, 1), own, shared, first).ravel()
    noise = _mix(scores.noise.reshape(-1, 1), own * (own + 2 * shared), shared**2, first).ravel()
    covariance = _mix(_mix(scores.covariance, own, shared, first).T.copy(), own, shared, first)
    loading = _mix(scores.loading, own, shared, first)
    return Joint(score, covariance, noise, loading, scores.chance, scores.people, scores.freedom)


@kernel
def _mix(rows: Floats, own: Floats, shared: Floats, first: int) -> Floats:
    result, total = np.empty((len(own), rows.shape[1])), np.zeros(rows.shape[1])
    for row in range(first, len(rows)):
        for k in range(len(total)):
            total[k] += rows[row, k]
    for row in range(len(own)):
        for k in range(len(total)):
            result[row, k] = own[row] * rows[row, k] + shared[row] * total[k]
    return result


@kernel
def terms_of(scores: Joint, column: int) -> tuple[Terms, float]:
    """One score's terms, and the factor that gave them its variance."""
    variance, raw = max(scores.covariance[column, column], 0.0), 0.0
    for t, count in enumerate(scores.people):
        raw += count * scores.loading[column, t] ** 2
    scale = math.sqrt(variance / raw) if raw else 0.0
    jump = np.empty(len(scores.people))
    for t in range(len(jump)):
        chance = scores.chance[t]
        jump[t] = scale * scores.loading[column, t] / math.sqrt(chance * (1 - chance))
    normal = scores.noise[column] + (0.0 if raw else variance)
    return Terms(jump, scores.chance, scores.people, normal + 1e-300), scale
