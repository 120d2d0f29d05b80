"""The linear trend test of a score, and the effect that the same score implies.

The effect beta of carrying moves a carrier's log odds of being a case, or their trait. Its
estimate makes the score equal its expectation, and its interval holds every beta that the test
would not reject. So the interval leaves out "no effect" exactly when p is below 0.05.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.association.joint import Cohort, Joint, joint, summed_up, terms_of
from readtrend.association.null_model import NullModel, Ranks
from readtrend.association.scores import REPORTED, Scores
from readtrend.association.tails import Terms, tilted, two_sided_p
from readtrend.compiled import kernel

EXOME_WIDE_P = 2.5e-6
LEVEL = 0.05
PRIOR_CARRIERS = 0.5
"""Carriers who show no effect. They keep the estimate finite when an arm has none."""
LARGEST_LOG_ODDS = 12.0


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
    loading: Floats
    person: Ints
    """Of each term, for a quantitative trait."""
    shrinkage: float
    """Multiplies the expectation, as `PRIOR_CARRIERS` would."""


@kernel
def _alone(scores: Scores, row: int, null: NullModel, everybody: Cohort) -> Joint:
    return joint(scores, np.full(1, row), np.zeros(1, np.int64), np.ones(1), null, everybody)


@kernel
def linear_p(scores: Scores, null: NullModel, unit: Floats) -> Floats:
    """Each score's p-value. One carrier counts for `unit` in it."""
    p, everybody = np.empty(len(scores.score)), summed_up(null)
    for row in range(len(p)):
        one = _alone(scores, row, null, everybody)
        one.noise[0] *= unit[row] ** 2
        p[row] = two_sided_p(one.score[0], terms_of(one, 0)[0])
    return p


@kernel
def trends(scores: Scores, null: NullModel, with_intervals: bool) -> Trends:
    """Test each score, and estimate the effect of carrying."""
    out, everybody = np.full((6, len(scores.score)), np.nan), summed_up(null)
    for row in range(len(scores.score)):
        equation = _equation(scores, row, null, everybody)
        solve(equation, null.ranks, null.binary, with_intervals, out[:, row])
    return Trends(out[0], out[1], out[2], out[3], out[4], out[5])


@kernel
def _equation(scores: Scores, row: int, null: NullModel, everybody: Cohort) -> Equation:
    """A person's variants count up to one, or up to twice the mean where that is more."""
    one = _alone(scores, row, null, everybody)
    terms, scale = terms_of(one, 0)
    person = scores.person[scores.start[row] : scores.start[row + 1]]
    carried = scores.cells[scores.start[row] : scores.start[row + 1], REPORTED]
    most, mean = max(1.0, 2 * carried.sum() / everybody.people), 0.0
    exposure, loading, raw = np.zeros(len(person) + 1), one.loading[:, 0].copy(), 1e-300
    for t, i in enumerate(person):
        exposure[t] = min(carried[t], most)
        mean += exposure[t] * null.variance[i] / everybody.variance
        raw += loading[t] ** 2
    shrinkage = 1.0
    if null.binary:
        exposure = (exposure - mean) * scale
        shrinkage += PRIOR_CARRIERS / max(terms.count @ np.abs(exposure) / 2, PRIOR_CARRIERS)
    else:
        raw += (everybody.people - len(person)) * loading[-1] ** 2
        loading *= one.covariance[0, 0] / null.inflation / raw
    return Equation(one.score[0], terms, exposure, loading, person, shrinkage)


@kernel
def solve(equation: Equation, ranks: Ranks, binary: bool, with_interval: bool, out: Floats) -> None:
    """Fill in the fields of `Trends` for one score."""
    out[0] = two_sided_p(equation.score, equation.terms)
    bound = LARGEST_LOG_ODDS if binary else ranks.residual.max() - ranks.residual.min()
    step = 0.01 if binary else ranks.residual.std() / 4
    out[5] = _information(0.0, step, equation, ranks, binary) / equation.shrinkage**2
    if not out[5] > 0:
        return
    side, start = math.copysign(bound, equation.score), 1 / math.sqrt(out[5])
    out[1] = beta = _root(0.0, side, start, 0.0, equation, ranks, binary)
    beta = max(min(beta, bound), -bound)
    out[2] = 1 / math.sqrt(_information(beta, step, equation, ranks, binary))
    if with_interval:
        inner = _root(beta, 0.0 if out[0] < LEVEL else -side, start, LEVEL, equation, ranks, binary)
        if out[0] >= LEVEL and inner * side > 0:  # A discrete p-value need not fall steadily.
            inner = _root(0.0, -side, start, LEVEL, equation, ranks, binary)
        outer = _root(beta, side, start, LEVEL, equation, ranks, binary)
        out[3], out[4] = min(inner, outer), max(inner, outer)


@kernel
def _under(beta: float, equation: Equation, ranks: Ranks, binary: bool) -> tuple[float, Terms]:
    """The score less its expectation, and its terms, if the effect is beta."""
    surplus, (jump, chance, count, normal) = equation.score, equation.terms
    if not binary:
        for t, i in enumerate(equation.person):
            shifted = ranks.residual[i] - beta * equation.exposure[t]
            change = _normal_score(shifted, i, ranks) - _normal_score(ranks.residual[i], i, ranks)
            surplus += equation.loading[t] * change
        return surplus, equation.terms
    moved = np.empty(len(jump))
    for t in range(len(jump)):
        moved[t] = tilted(chance[t], beta * equation.exposure[t])
        surplus -= equation.shrinkage * count[t] * jump[t] * (moved[t] - chance[t])
    return surplus, Terms(jump, moved, count, normal)


@kernel
def _normal_score(residual: float, person: int, ranks: Ranks) -> float:
    """What the person's normal score would be with this residual."""
    first, end = ranks.start[ranks.batch[person]], ranks.start[ranks.batch[person] + 1]
    above = first + np.searchsorted(ranks.ordered[first:end], residual)
    below, above = max(above - 1, first), min(above, end - 1)
    share = (residual - ranks.ordered[below]) / (ranks.ordered[above] - ranks.ordered[below])
    rise = ranks.normal[above] - ranks.normal[below]
    return float(ranks.normal[below] + (share * rise if above > below else 0.0))


@kernel
def _information(beta: float, step: float, equation: Equation, ranks: Ranks, binary: bool) -> float:
    """The square of the score's slope in beta, over its variance."""
    before, after = (
        _under(beta - step, equation, ranks, binary)[0],
        _under(beta + step, equation, ranks, binary)[0],
    )
    jump, chance, count, variance = _under(beta, equation, ranks, binary)[1]
    for t in range(len(jump)):
        variance += count[t] * jump[t] ** 2 * chance[t] * (1 - chance[t])
    return float(max(before - after, 0.0) ** 2 / (2 * step) ** 2 / variance)


@kernel
def _gap(beta: float, level: float, equation: Equation, ranks: Ranks, binary: bool) -> float:
    """0 at the estimate if `level` is 0, and otherwise where the p-value is `level`."""
    surplus, terms = _under(beta, equation, ranks, binary)
    if level == 0:
        return surplus
    return math.sqrt(-math.log(two_sided_p(surplus, terms))) - math.sqrt(-math.log(level))


@kernel
def _root(
    near: float,
    end: float,
    step: float,
    level: float,
    equation: Equation,
    ranks: Ranks,
    binary: bool,
) -> float:
    """Where `_gap` first changes sign on the way to `end`; infinite if it never does."""
    at_near, precision = (
        _gap(near, level, equation, ranks, binary),
        1e-3 * min(step, abs(end - near)),
    )
    while True:
        far = near + math.copysign(2 * step, end - near) if abs(end - near) > 2 * step else end
        at_far = _gap(far, level, equation, ranks, binary)
        if at_near * at_far <= 0:
            break
        if far == end:
            return math.copysign(math.inf, end)
        near, at_near, step = far, at_far, step * 1.5
    for _ in range(30):  # The Illinois form of false position.
        guess = (near * at_far - far * at_near) / (at_far - at_near)
        if abs(guess - far) < precision:
            break
        at_guess = _gap(guess, level, equation, ranks, binary)
        near, at_near = (far, at_far) if at_guess * at_far < 0 else (near, at_near / 2)
        far, at_far = guess, at_guess
    return guess
