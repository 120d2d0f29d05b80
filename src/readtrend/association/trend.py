"""The linear trend test of a score, and the effect that the same score implies.

The effect beta of carrying moves a carrier's log odds of being a case, or their trait. Its
estimate makes the score equal its expectation, and its interval holds every beta that the test
would not reject. So the interval leaves out "no effect" exactly when p is below 0.05.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.association.joint import Everybody, joint, terms_of
from readtrend.association.null_model import NullModel
from readtrend.association.ranks import Ranks
from readtrend.association.scores import REPORTED, Scores
from readtrend.association.tails import Terms, tilted, two_sided_p
from readtrend.compiled import kernel

EXOME_WIDE_P = 2.5e-6
LEVEL = 0.05
ESTIMATE = 0.0
"""The level at which `_root` solves the estimating equation."""
PRECISION = 0.01
"""Of a root, in standard errors."""
INTERCEPT_STEPS = 2
PRIOR_SD = 2.5
"""Of a normal prior on the effect, which keeps the estimate finite when an arm has no carrier."""
OPEN_END = 1.96 * PRIOR_SD
"""Where the data set the interval no limit, it ends this far beyond the estimate and 0."""


class Trends(NamedTuple):
    """For each score."""

    p: Floats
    beta: Floats
    standard_error: Floats
    lower: Floats
    upper: Floats
    information: Floats
    """About beta, if there is no effect."""


class Equation(NamedTuple):
    """A score, and how it answers to an effect."""

    score: float
    terms: Terms
    exposure: Floats
    """The multiple of beta by which each term moves."""
    ranks: Ranks
    person: Ints
    """Those whose terms are normal."""
    loading: Floats
    """Of their normal scores."""
    unshifted: float = 0.0
    """The sum of those scores, each times its loading."""


def trends(scores: Scores, null: NullModel, interval_below: float) -> Trends:
    """Test each score, and estimate the effect of carrying, with an interval if p is that low."""
    out = np.full((len(scores.score), len(Trends._fields)), np.nan)
    _trends(scores, Everybody.of(null), null.ranks, float(interval_below), out)
    return Trends(*out.T)


def linear_p(scores: Scores, null: NullModel) -> Floats:
    """Each score's p-value alone."""
    return _linear_p(scores, Everybody.of(null))


@kernel
def _linear_p(scores: Scores, null: Everybody) -> Floats:
    p, ones, rows = np.empty(len(scores.score)), np.ones(len(scores.score)), np.zeros(1, np.int64)
    for row in range(len(p)):
        rows[0] = row
        p[row] = two_sided_p(scores.score[row], terms_of(joint(scores, rows, ones, 1, null), 0)[0])
    return p


@kernel
def _trends(
    scores: Scores, null: Everybody, ranks: Ranks, interval_below: float, out: Floats
) -> None:
    """A person's variants count up to one, or up to twice the mean where that is more."""
    ones, rows = np.ones(len(out)), np.zeros(1, np.int64)
    for row in range(len(out)):
        rows[0] = row
        one = joint(scores, rows, ones, len(rows), null)
        terms, scale = terms_of(one, len(rows) - 1)
        first, n = scores.start[row], len(one.people) - 1
        carried, mean, raw = 0.0, 0.0, (null.people - n) * one.loading[0, n] ** 2 + 1e-300
        for t in range(n):
            carried += scores.cells[first + t, REPORTED]
        exposure, loading = np.zeros(n + 1), np.empty(n + 1)
        for t in range(n):
            exposure[t] = min(scores.cells[first + t, REPORTED], max(1, 2 * carried / null.people))
            mean += exposure[t] * null.variance[scores.person[first + t]] / null.all_variance
            raw += one.loading[0, t] ** 2
        for t in range(n + 1):
            # Covariates take their share of the effect, as they do of the variance.
            loading[t] = one.loading[0, t] * one.covariance[0, 0] / null.inflation / raw
            if null.binary:
                exposure[t] = (exposure[t] - mean) * scale
        person = scores.person[first : first + (0 if null.binary else n)]
        unshifted = _shifted(0.0, exposure, ranks, person, loading)[0]
        equation = Equation(one.score[0], terms, exposure, ranks, person, loading, unshifted)
        solve(equation, interval_below, out[row])


@kernel
def solve(equation: Equation, interval_below: float, out: Floats) -> None:
    """Fill in the fields of `Trends` for one score."""
    score, slope, terms = under(0.0, equation)
    p, information = two_sided_p(score, terms), _information(slope, terms)
    out[0], out[5], unit = p, information, equation.ranks.unit
    prior, side = (PRIOR_SD * unit) ** -2, math.copysign(unit, score)
    error, newton = (information + prior) ** -0.5, abs(score) / (max(slope, 0.0) + prior * unit)
    beta, information = _root(0.0, score, side * math.inf, newton, error, ESTIMATE, equation)
    out[1], out[2] = beta, (information + prior) ** -0.5
    if p < interval_below:
        end = beta if p < LEVEL else -side * OPEN_END
        inner, _ = _root(0.0, _surprise(p), end, 2 * error, error / 3, LEVEL, equation)
        surplus, _, terms = under(beta, equation)
        gap, end = _surprise(two_sided_p(surplus, terms)), beta + side * OPEN_END
        outer, _ = _root(beta, gap, end, 2 * error, error / 3, LEVEL, equation)
        out[3], out[4] = min(inner, outer), max(inner, outer)


@kernel
def under(beta: float, equation: Equation) -> tuple[float, float, Terms]:
    """The score less its expectation, how fast that falls, and its terms, if the effect is beta.

    Two-point terms change their chances. Normal ones have the effect taken off their trait.
    """
    surplus, terms, exposure, ranks, person, loading, unshifted = equation
    if len(person):
        shifted, slope = _shifted(beta, exposure, ranks, person, loading)
        return surplus + (shifted - unshifted if beta else 0.0), slope, terms
    jump, chance, count, normal = terms
    moved, centred = chance.copy(), jump.copy()
    if beta:
        _move(beta, exposure, chance, count, moved)
    # The intercept takes the terms' weighted mean out of them, and the weights have changed.
    mean, slope = _mean_jump(jump, moved, count), 0.0
    change = mean - _mean_jump(jump, chance, count)
    for t in range(len(jump)):
        surplus -= count[t] * jump[t] * (moved[t] - chance[t])
        slope += count[t] * (jump[t] - mean) * exposure[t] * moved[t] * (1 - moved[t])
        centred[t] -= change
    return surplus, slope, Terms(centred, moved, count, normal)


@kernel
def _mean_jump(jump: Floats, chance: Floats, count: Floats) -> float:
    total, weights = 0.0, 1e-300
    for t in range(len(jump)):
        weight = count[t] * chance[t] * (1 - chance[t])
        total, weights = total + weight * jump[t], weights + weight
    return total / weights


@kernel
def _move(beta: float, exposure: Floats, chance: Floats, count: Floats, moved: Floats) -> None:
    """The terms' chances under the effect, with the intercept that keeps the number of cases."""
    for t in range(len(moved)):
        moved[t] = tilted(chance[t], beta * exposure[t])
    for _ in range(INTERCEPT_STEPS):
        gained, slope = 0.0, 1e-9
        for t in range(len(moved)):
            gained += count[t] * (moved[t] - chance[t])
            slope += count[t] * moved[t] * (1 - moved[t])
        intercept = math.exp(max(min(-gained / slope, 1.0), -1.0))
        for t in range(len(moved)):
            moved[t] *= intercept / (1 - moved[t] + intercept * moved[t])


@kernel
def _shifted(
    beta: float, exposure: Floats, ranks: Ranks, person: Ints, loading: Floats
) -> tuple[float, float]:
    """People's normal scores without the effect, summed by their loadings; and the sum's fall."""
    batch, own, weight, knots, normal, _ = ranks
    total = slope = 0.0
    for t in range(len(person)):
        b, residual = batch[person[t]], own[person[t]] - beta * exposure[t]
        k = 0
        for inner in range(1, knots.shape[1] - 1):
            k += knots[b, inner] < residual
        within = min(max(residual, knots[b, k]), knots[b, k + 1])
        rate = (normal[b, k + 1] - normal[b, k]) / (knots[b, k + 1] - knots[b, k] + 1e-300)
        part = loading[t] * weight[person[t]]
        total += part * (normal[b, k] + rate * (within - knots[b, k]))
        slope += part * exposure[t] * rate * (within == residual)
    return total, slope


@kernel
def _information(slope: float, terms: Terms) -> float:
    """The square of the score's slope in beta, over its variance."""
    jump, chance, count, variance = terms
    for t in range(len(jump)):
        variance += count[t] * jump[t] ** 2 * chance[t] * (1 - chance[t])
    return max(slope, 0.0) ** 2 / variance


@kernel
def _surprise(p: float) -> float:
    """0 at `LEVEL`, and nearly linear in the score."""
    return math.sqrt(-math.log(p)) - math.sqrt(-math.log(LEVEL))


@kernel
def _root(
    far: float, gap: float, end: float, step: float, error: float, level: float, equation: Equation
) -> tuple[float, float]:
    """The first root on the way from `far` to `end`, or else `end`; and the information there.

    `gap` is the function's value at `far`. Secants lead to the root, by at most a growing `step`
    until it is passed, and then in the Illinois form of false position.
    """
    near, near_gap, side = far, gap, math.copysign(1.0, end - far)
    precision, move = PRECISION * min(error, abs(end - far)), side * min(step, abs(end - far))
    for _ in range(60):
        surplus, slope, terms = under(far + move, equation)
        new_gap = surplus - (far + move) / equation.ranks.unit / PRIOR_SD**2
        if level != ESTIMATE:
            new_gap = _surprise(two_sided_p(surplus, terms))
        passed_before = near_gap * gap < 0 < new_gap * gap
        near, near_gap = (near, near_gap / 2) if passed_before else (far, gap)
        far, gap, step = far + move, new_gap, 1.5 * step
        move = gap * (near - far) / (gap - near_gap) if gap else 0.0
        if near_gap * gap > 0:
            move = side * min(side * move if side * move > 0 else step, step, side * (end - far))
        if abs(move) <= precision:
            break
    return far + move, _information(slope, terms)
