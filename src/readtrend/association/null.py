"""The null distribution of a score, by convolution.

Under the null, evidence worth x1 in a case and x0 in a control adds (1 - mu) x1 or -mu x0 to the
score, with whatever chance makes the mean zero. Summing these two-point variables exactly keeps
the tail right with few carriers and with unequal arms.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.association.design import Design
from readtrend.compiled import kernel

SMALLEST_P = 1e-300
NOISE = 0.01
"""Variance added to each score, in carriers, so that traces of evidence cannot reach a verdict."""
FEW_CARRIERS = 20.0
"""Below this, ties with the observed score count more and more fully; above it, by half."""
MANY_CARRIERS = 100


class Terms(NamedTuple):
    """The people who contribute to each of several scores."""

    start: Ints
    """Each score's first term, and the end of the last."""
    person: Ints
    sd: Floats
    """Standard deviation of the term."""
    chance: Floats
    """The chance that it falls in a case."""


def terms(start: Ints, person: Ints, worth: Floats, design: Design) -> Terms:
    """Terms of evidence whose `worth` is given for a (control, case)."""
    risk = design.risk[person]
    loss, gain = risk * worth[:, 0] + SMALLEST_P, (1 - risk) * worth[:, 1] + SMALLEST_P
    chance = (loss / (loss + gain)).clip(1e-9, 1 - 1e-9)
    return Terms(start.astype(np.int64), person.astype(np.int64), np.sqrt(loss * gain), chance)


def site_terms(site: Ints, n_sites: int, person: Ints, worth: Floats, design: Design) -> Terms:
    """Terms of one score for each site."""
    return terms(np.searchsorted(site, np.arange(n_sites + 1)), person, worth, design)


def gene_terms(worth: Floats, design: Design) -> Terms:
    """Terms of a single score, from everybody's `worth`."""
    person = np.flatnonzero(worth.min(axis=1) > 0)
    return terms(np.array([0, len(person)]), person, worth[person], design)


def noise_variance(design: Design) -> float:
    """`NOISE` on the scale of the scores."""
    return NOISE * float(design.risk @ (1 - design.risk)) / len(design.risk)


def two_sided_p(scores: Floats, null: Terms, design: Design) -> Floats:
    """The chance of a score at least as far from zero as each one given."""
    return _two_sided_p(np.abs(scores), null, design.risk, design.basis, noise_variance(design))


@kernel
def effective_count(sd: Floats) -> float:
    """How many terms of equal size would be as lumpy as these."""
    second = fourth = 0.0
    for value in sd:
        second, fourth = second + value**2, fourth + value**4
    return second**2 / (fourth + SMALLEST_P)


@kernel
def tie_margin(carriers: float) -> float:
    """The share by which to lower a score so that ties with it count."""
    return 0.15 * max(1 - carriers / FEW_CARRIERS, 0.0) ** 2


@kernel
def _two_sided_p(scores: Floats, null: Terms, risk: Floats, basis: Floats, noise: float) -> Floats:
    p = np.ones(len(scores))
    for test in range(len(scores)):
        carriers = effective_count(null.sd[null.start[test] : null.start[test + 1]])
        score = scores[test] * (1 - tie_margin(carriers))
        sd, chance, rest = adjusted_terms(null, test, risk, basis, noise)
        z = score / math.sqrt(rest + (sd * sd).sum())
        if z < 2 and carriers > MANY_CARRIERS:
            p[test] = math.erfc(z / math.sqrt(2))
            continue
        lowest, step, mass = distribution(sd, chance, rest)
        tail = 0.0
        for j in range(len(mass)):
            for value in (lowest + j * step, -lowest - j * step):
                tail += mass[j] * min(max((value - score) / step + 0.5, 0.0), 1.0)
        p[test] = min(max(tail, rarest(sd, chance)), 1.0)
    return p


@kernel
def rarest(sd: Floats, chance: Floats) -> float:
    """The chance of the least likely outcome, below which no p-value can be."""
    probability = 1.0
    for value in chance:
        probability *= min(value, 1 - value)
    return max(probability, SMALLEST_P)


@kernel
def adjusted_terms(
    null: Terms, test: int, risk: Floats, basis: Floats, noise: float
) -> tuple[Floats, Floats, float]:
    """Take the covariates out of one score: its large terms, and the variance of the rest."""
    n_people, n_columns = basis.shape
    first, last = null.start[test], null.start[test + 1]
    explained, largest = np.zeros(n_columns), 0.0
    sd, chance = np.zeros(n_people), risk.copy()
    for t in range(first, last):
        person = null.person[t]
        sd[person], chance[person] = null.sd[t], null.chance[t]
        largest = max(largest, null.sd[t])
        for column in range(n_columns):
            explained[column] += basis[person, column] * null.sd[t]

    lost_freedom = math.sqrt(n_people / max(n_people - n_columns, 1))
    count, rest = 0, noise
    for person in range(n_people):
        value = sd[person]
        # Among many carriers, the small terms of everybody else add up to a normal variable.
        lumpy = value > 0 or last - first < MANY_CARRIERS
        for column in range(n_columns):
            value -= basis[person, column] * explained[column]
        value *= lost_freedom
        if lumpy and abs(value) > 0.1 * largest:
            sd[count], chance[count] = (
                abs(value),
                chance[person] if value > 0 else 1 - chance[person],
            )
            count += 1
        else:
            rest += value**2
    return sd[:count], chance[:count], rest


@kernel
def distribution(sd: Floats, chance: Floats, rest: float) -> tuple[float, float, Floats]:
    """A sum of two-point terms and a normal one, on a lattice: lowest value, step and masses."""
    jump = np.empty(len(sd))
    variance, squares = rest, 0.0
    for t in range(len(sd)):
        jump[t] = sd[t] / math.sqrt(chance[t] * (1 - chance[t]))
        variance, squares = variance + sd[t] ** 2, squares + min(jump[t], 10 * sd[t]) ** 2
    step = math.sqrt(squares / max(len(sd), 1)) / min(max(256 // max(len(sd), 1), 2), 12)
    step = max(step, math.sqrt(rest) / 4, jump.sum() / 40_000)

    width = math.sqrt(rest) / step
    reach = int(12 * width) + 1
    mass = np.zeros(2 * reach + 2 + int(jump.sum() / step) + len(sd))
    for j in range(2 * reach + 1):
        mass[j] = math.exp(-0.5 * ((j - reach) / width) ** 2)
    mass /= mass.sum()
    low, high = 0, 2 * reach + 1
    moved = np.empty(len(mass))
    for t in range(len(sd)):
        # A jump that ends between two points is shared between them.
        whole = int(jump[t] / step)
        further = jump[t] / step - whole
        before, copy = mass[low:high], moved[: high - low]
        for j in range(len(before)):
            copy[j] = before[j] * chance[t]
            before[j] -= copy[j]
        add_scaled(mass[low + whole :], copy, 1 - further)
        add_scaled(mass[low + whole + 1 :], copy, further)
        high += whole + 1
        while mass[high - 1] < SMALLEST_P:
            mass[high - 1], high = 0.0, high - 1
        while mass[low] < SMALLEST_P:
            low += 1

    mass = mass[low:high]
    mean = spread = 0.0
    for j in range(len(mass)):
        mean += j * mass[j]
    for j in range(len(mass)):
        spread += (j - mean) ** 2 * mass[j]
    step = math.sqrt(variance / spread)  # undoes the variance that sharing adds
    return -mean * step, step, mass


@kernel
def add_scaled(target: Floats, source: Floats, factor: float) -> None:
    """Add `source` times `factor` to the start of `target`, as far as both reach."""
    for j in range(min(len(target), len(source))):
        target[j] += factor * source[j]
