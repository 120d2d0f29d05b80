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
from readtrend.association.null_model import NullModel, Ranks
from readtrend.association.scores import REPORTED, Scores
from readtrend.association.tails import Terms, tilted, two_sided_p
from readtrend.compiled import kernel

EXOME_WIDE_P = 2.5e-6
LEVEL = 0.05
ESTIMATE = 0.0
"""The level at which `_gap` gives the estimating equation."""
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
    _trends(scores, null, Everybody.of(null), float(interval_below), out)
    return Trends(*out.T)


def linear_p(scores: Scores, null: NullModel) -> Floats:
    """Each score's p-value alone."""
    return _linear_p(scores, null, Everybody.of(null))


@kernel
def _linear_p(scores: Scores, null: NullModel, everybody: Everybody) -> Floats:
    p, ones = np.empty(len(scores.score)), np.ones(len(scores.score))
    for row in range(len(p)):
        equation = _equation(scores, row, ones, null, everybody)
        p[row] = two_sided_p(equation.score, equation.terms)
    return p


@kernel
def _trends(
    scores: Scores, null: NullModel, everybody: Everybody, interval_below: float, out: Floats
) -> None:
    ones = np.ones(len(out))
    for row in range(len(out)):
        solve(_equation(scores, row, ones, null, everybody), interval_below, out[row])


@kernel
def _equation(
    scores: Scores, row: int, ones: Floats, null: NullModel, everybody: Everybody
) -> Equation:
    """A person's variants count up to one, or up to twice the mean where that is more."""
    sites = np.full(1, row)
    one = joint(scores, sites, ones, len(sites), null, everybody)
    terms, scale = terms_of(one, len(sites) - 1)
    first, n = scores.start[row], len(one.people) - 1
    carried, mean, raw = 0.0, 0.0, (everybody.people - n) * one.loading[n, 0] ** 2 + 1e-300
    for t in range(n):
        carried += scores.cells[first + t, REPORTED]
    exposure, loading = np.zeros(n + 1), np.empty(n + 1)
    for t in range(n):
        exposure[t] = min(scores.cells[first + t, REPORTED], max(1, 2 * carried / everybody.people))
        mean += exposure[t] * null.variance[scores.person[first + t]] / everybody.variance
        raw += one.loading[t, 0] ** 2
    for t in range(n + 1):
        # Covariates take their share of the effect, as they do of the variance.
        loading[t] = one.loading[t, 0] * one.covariance[0, 0] / null.inflation / raw
        if null.binary:
            exposure[t] = (exposure[t] - mean) * scale
    person = scores.person[first : first + (0 if null.binary else n)]
    unshifted = _shifted(0.0, exposure, null.ranks, person, loading) if len(person) else 0.0
    return Equation(one.score[0], terms, exposure, null.ranks, person, loading, unshifted)


@kernel
def solve(equation: Equation, interval_below: float, out: Floats) -> None:
    """Fill in the fields of `Trends` for one score."""
    p = out[0] = two_sided_p(equation.score, equation.terms)
    unit = equation.ranks.unit
    out[5], prior = _information(0.0, equation), (PRIOR_SD * unit) ** -2
    step, side = (out[5] + prior) ** -0.5, math.copysign(unit, equation.score)
    out[1] = beta = _root(0.0, side * math.inf, step, ESTIMATE, equation)
    out[2] = (_information(beta, equation) + prior) ** -0.5
    if p < interval_below:
        inner = _root(0.0, beta if p < LEVEL else -side * OPEN_END, step, LEVEL, equation)
        outer = _root(beta, beta + side * OPEN_END, step, LEVEL, equation)
        out[3], out[4] = min(inner, outer), max(inner, outer)


@kernel
def under(beta: float, equation: Equation) -> tuple[float, Terms]:
    """The score less its expectation, and its terms, if the effect is beta.

    Two-point terms change their chances. Normal ones have the effect taken off their trait.
    """
    surplus, terms, exposure, ranks, person, loading, unshifted = equation
    if not beta:
        return surplus, terms
    if len(person):
        return surplus + _shifted(beta, exposure, ranks, person, loading) - unshifted, terms
    (jump, chance, count, normal), moved = terms, _moved(beta, exposure, terms)
    for t in range(len(jump)):
        surplus -= count[t] * jump[t] * (moved[t] - chance[t])
    # The intercept takes the terms' weighted mean out of them, and the weights have changed.
    centred, change = jump.copy(), _mean_jump(jump, moved, count) - _mean_jump(jump, chance, count)
    for t in range(len(jump)):
        centred[t] -= change
    return surplus, Terms(centred, moved, count, normal)


@kernel
def _mean_jump(jump: Floats, chance: Floats, count: Floats) -> float:
    total, weights = 0.0, 1e-300
    for t in range(len(jump)):
        weight = count[t] * chance[t] * (1 - chance[t])
        total, weights = total + weight * jump[t], weights + weight
    return total / weights


@kernel
def _moved(beta: float, exposure: Floats, terms: Terms) -> Floats:
    """The terms' chances under the effect, with the intercept that keeps the number of cases."""
    _, chance, count, _ = terms
    moved = np.empty(len(chance))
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
    return moved


@kernel
def _shifted(beta: float, exposure: Floats, ranks: Ranks, person: Ints, loading: Floats) -> float:
    """The normal scores that people would have without the effect, summed by their loadings."""
    batch, own, start, ordered, normal, _ = ranks
    residual, places = np.empty(len(person)), np.empty((len(person), 2), np.int64)
    for t, i in enumerate(person):
        residual[t] = own[i] - beta * exposure[t]
        places[t, 0], places[t, 1] = start[batch[i]], start[batch[i] + 1] - 1
    # Everybody's bisection takes each step together, so that none waits for its last comparison.
    step = len(ordered)
    while step > 1:
        step = (step + 1) // 2
        for t in range(len(person)):
            ahead = min(places[t, 0] + step, places[t, 1])
            places[t, 0] += (ahead - places[t, 0]) * (ordered[ahead] < residual[t])
    total = 0.0
    for t in range(len(person)):
        below, above = places[t, 0], min(places[t, 0] + 1, places[t, 1])
        width = ordered[above] - ordered[below] + 1e-300
        share = min(max((residual[t] - ordered[below]) / width, 0.0), 1.0)
        total += loading[t] * (normal[below] + share * (normal[above] - normal[below]))
    return total


@kernel
def _information(beta: float, equation: Equation) -> float:
    """The square of the score's slope in beta, over its variance."""
    step = equation.ranks.unit / 10
    slope = (under(beta - step, equation)[0] - under(beta + step, equation)[0]) / (2 * step)
    jump, chance, count, variance = under(beta, equation)[1]
    for t in range(len(jump)):
        variance += count[t] * jump[t] ** 2 * chance[t] * (1 - chance[t])
    return float(max(slope, 0.0) ** 2 / variance)


@kernel
def _gap(beta: float, level: float, equation: Equation) -> float:
    """0 at the estimate, or where the p-value is `level`."""
    surplus, terms = under(beta, equation)
    if level == ESTIMATE:
        return surplus - beta / equation.ranks.unit / PRIOR_SD**2
    return math.sqrt(-math.log(two_sided_p(surplus, terms))) - math.sqrt(-math.log(level))


@kernel
def _root(near: float, end: float, step: float, level: float, equation: Equation) -> float:
    """Where `_gap` first changes sign on the way to `end`, or else `end`."""
    at_near, precision = _gap(near, level, equation), 1e-3 * min(step, abs(end - near))
    while True:
        far = near + math.copysign(2 * step, end - near) if abs(end - near) > 2 * step else end
        at_far = _gap(far, level, equation)
        if at_near * at_far <= 0:
            break
        if far == end:
            return end
        near, at_near, step = far, at_far, step * 1.5
    for _ in range(30):  # The Illinois form of false position.
        guess = (near * at_far - far * at_near) / (at_far - at_near) if at_near else near
        if abs(guess - far) < precision or not at_near:
            break
        at_guess = _gap(guess, level, equation)
        near, at_near = (far, at_far) if at_guess * at_far < 0 else (near, at_near / 2)
        far, at_far = guess, at_guess
    return guess
