"""The rank regression of a quantitative trait (Jaeckel 1972).

Its slopes g minimise the sum of e N(e), where e = y - Z g and N is the normal score within the
batch. There the scores are orthogonal to Z. Least squares would not do: an outlier or a heap of
zeros lets its noise order everybody, and what the covariates leave of such scores is not normal.
"""

import logging
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from readtrend.arrays import Floats, Ints, sum_by

KNOTS = 17
"""Evenly spaced in normal scores. More would make a lone carrier's standard error noisy."""
JITTER, TIED = 1e-6, 1e-3
"""In the trait's spread: the noise that breaks ties, and how near residuals then count as tied."""
LEAST_VARIANCE = 0.25
MAX_STEPS = 100


class Ranks(NamedTuple):
    """How a quantitative trait's residuals became normal scores."""

    batch: Ints
    residual: Floats
    """Each person's, in the trait's units."""
    weight: Floats
    """Each person's: 1 over the standard deviation of normal scores in people like them."""
    knots: Floats
    """Batches by ascending residuals, between which the normal score is taken as linear."""
    normal: Floats
    """At the knots."""
    unit: float
    """The scale of effects: the clipped residuals' standard deviation, or 1 for log odds."""


def fit_ranks(
    trait: Floats, z: Floats, batch: Ints, stratum: Ints, seed: int
) -> tuple[Ranks, Floats]:
    """Also each person's normal score. The columns of `z` are orthonormal, and span batches."""
    order, size = np.lexsort((trait, batch)), np.bincount(batch)
    start, own = np.cumsum([0, *size]), batch[order]
    scores = ndtri((np.arange(len(own)) - start[own] + 0.5) / size[own])
    scores /= np.sqrt(sum_by(own, scores**2) / size + np.finfo(float).tiny)[own]
    centred = trait - trait[order[start[:-1] + size // 2]][batch]
    spread = float(np.ptp(np.percentile(np.unique(centred), [25, 75]))) or 1.0
    jitter = np.random.default_rng(seed).normal(0, JITTER * spread, len(trait))
    residual, normal = _descend(centred + jitter, z, batch, scores, spread)

    residual = np.round((residual - jitter) / (TIED * spread)) * TIED * spread
    curves = [_curve(residual[people], normal[people]) for people in np.split(order, start[1:-1])]
    knots, at_knots = map(np.array, zip(*curves, strict=True))
    unit = float(np.std(residual.clip(*np.percentile(residual, [1, 99])))) or spread
    weight = _variances(normal, z, stratum, len(size)) ** -0.5
    _, normal = _descend(weight * normal, z, batch, scores, 1.0)
    return Ranks(batch, residual, weight, knots, at_knots, unit), normal


def _curve(residual: Floats, normal: Floats) -> tuple[Floats, Floats]:
    """Knots over a batch's whole range of scores. Tied residuals lie at their mean score."""
    values, tied = np.unique(residual, return_inverse=True)
    means = sum_by(tied, normal) / np.bincount(tied)
    at_knots = np.linspace(normal.min(), normal.max(), KNOTS)
    # Beyond a heap at either end, the line from its neighbour goes on.
    rates = np.abs(np.diff(values) / np.diff(means)) if len(values) > 1 else [0.0]
    beyond = at_knots - at_knots.clip(means[0], means[-1])
    knots = np.interp(at_knots, means, values) + beyond * np.where(beyond < 0, rates[0], rates[-1])
    return knots, at_knots


def _variances(normal: Floats, z: Floats, stratum: Ints, n_batches: int) -> Floats:
    """Regress the squares on Z, and what that leaves on the strata.

    The ancestry that has the most rare variants may also have the widest trait. So may the people
    whose variants show best: the deeply read, and on X the women.
    """

    def shrunk(fitted: Floats, n_columns: int) -> Floats:
        """As by James and Stein, since a square's variance is 2."""
        return fitted * max(1 - 2 * (n_columns - n_batches) / float(fitted @ fitted + 1e-9), 0)

    variance = 1 + shrunk(z @ (z.T @ (normal**2 - 1)), z.shape[1])
    _, own, size = np.unique(stratum, return_inverse=True, return_counts=True)
    variance += shrunk((sum_by(own, normal**2 - variance) / size)[own], len(size))
    return np.asarray(np.maximum(variance, LEAST_VARIANCE))


def _descend(
    residual: Floats, z: Floats, batch: Ints, scores: Floats, rate: float
) -> tuple[Floats, Floats]:
    """Steepest descent, until Z explains a quarter as much of the scores as chance would."""
    tried, lowest = residual, np.inf
    for _ in range(MAX_STEPS):
        ranked = np.empty(len(tried))
        ranked[np.lexsort((tried, batch))] = scores
        if (dispersion := float(tried @ ranked)) < lowest:
            residual, normal, lowest, rate = tried, ranked, dispersion, rate * 1.2
            slope = z.T @ normal
            if 4 * slope @ slope < len(slope):
                return residual, normal
        else:
            rate /= 3
        tried = residual - rate * (z @ slope)
    logging.getLogger(__name__).warning(
        "A rank regression did not converge in %d steps. The covariates still explain %.2g%% of "
        "the variance of its normal scores, which is taken out of them before any test.",
        MAX_STEPS,
        100 * slope @ slope / len(normal),
    )
    return residual, normal
