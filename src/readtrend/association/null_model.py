"""What the covariates alone say of a trait.

A binary trait has a logistic regression. A quantitative one has a rank regression, whose
residuals are replaced by their normal scores within each batch: they are then normal and alike,
however skewed the trait is and however it differs between batches.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from readtrend.arrays import Bools, Floats, Ints
from readtrend.association.ranks import Ranks, fit_ranks
from readtrend.errors import InputError

MAX_NEWTON_STEPS = 200
CERTAINTY = 1e-9
"""Covariates may separate some people's status completely; their risk stops this short of it."""


class Strata(NamedTuple):
    """Sums over each stratum's people, which is all that scores need of those not listed."""

    people: Floats
    """Arms by strata, as are the next two."""
    residual: Floats
    moment: Floats
    """Of residual times Z."""
    covariates: Floats
    """Of v Z."""
    gram: Floats
    """Z'VZ."""


class NullModel(NamedTuple):
    """An entry for each person. Those who lack the trait have a variance of 0."""

    binary: bool
    stratum: Ints
    arm: Ints
    """1 for a case, and otherwise 0."""
    risk: Floats
    """mu, the fitted chance of being a case; one half if the trait is quantitative."""
    residual: Floats
    """y - mu, or the normal score."""
    variance: Floats
    """v, that of the residual."""
    covariates: Floats
    """Z, people by columns that span the intercept and the covariates, with Z'VZ = I."""
    strata: Strata
    ranks: Ranks
    inflation: float
    """Makes up for the variance that fitting the covariates took from the residuals, and for each
    person's evidence counting once more, by 1 / n, in being left out of their own prior."""

    @property
    def present(self) -> Bools:
        return self.variance > 0


def fit_null_model(
    trait: Floats, covariates: Floats, stratum: Ints, batch: Ints, *, binary: bool, seed: int
) -> NullModel:
    """`trait` is NaN for people who lack it. `covariates` is people by columns, if any."""
    present = np.isfinite(trait)
    y, columns = trait[present], covariates[present] - covariates[present].mean(axis=0)
    columns = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    batch = np.unique(batch[present] * (not binary), return_inverse=True)[1]
    z = _orthonormal(np.column_stack([batch[:, None] == np.unique(batch), columns]))
    if binary:
        risk, ranks = _fit_risk(y, z), Ranks(batch, y, y, z[:0], z[:0], unit=1.0)
        residual, variance = y - risk, risk * (1 - risk)
    else:
        risk, variance = np.full(len(y), 0.5), np.ones(len(y))
        ranks, normal = fit_ranks(y, z, batch, stratum[present], seed)
        residual = normal - z @ (z.T @ normal)
        residual /= max(residual.std(), np.finfo(float).tiny)
    root = np.sqrt(variance)[:, None]
    z = _orthonormal(root * z) / root

    def of_all(values: Floats | Ints) -> Floats:
        full = np.zeros((len(trait), *values.shape[1:]))
        full[present] = values
        return full

    return NullModel(
        binary,
        stratum.astype(np.int64),
        of_all(y * binary).astype(np.int64),
        of_all(risk),
        of_all(residual),
        of_all(variance),
        of_all(z),
        _sum_strata(stratum[present], stratum.max() + 1, y * binary, residual, variance, z),
        ranks._replace(
            batch=of_all(batch).astype(np.int64),
            residual=of_all(ranks.residual),
            weight=of_all(ranks.weight),
        ),
        inflation=len(y) / max(len(y) - z.shape[1], 1) * (1 + 1 / len(y)) ** 2,
    )


def _sum_strata(
    stratum: Ints, n_strata: int, arm: Floats, residual: Floats, variance: Floats, z: Floats
) -> Strata:
    arms, weighted = np.array([1 - arm, arm]), variance[:, None] * z
    sums = [
        (
            arms[:, own].sum(axis=1),
            arms[:, own] @ residual[own],
            arms[:, own] * residual[own] @ z[own],
            weighted[own].sum(axis=0),
            weighted[own].T @ z[own],
        )
        for own in (np.flatnonzero(stratum == label) for label in range(n_strata))
    ]
    axes = 1, 1, 1, 0, 0
    return Strata(
        *(
            np.ascontiguousarray(np.stack([each[k] for each in sums], axis))
            for k, axis in enumerate(axes)
        )
    )


def _fit_risk(case: Floats, z: Floats) -> Floats:
    """Maximise the logistic likelihood, less a ridge on the slopes, by Newton's method.

    Fewer cases than covariates could be fitted so well that their scores had no variance left.
    With k covariates and information I, a ridge of k^2 / I holds the noise in the log odds to a
    variance of a third, and is next to nothing where I is large.
    """
    n, mean = len(case), z.mean(axis=0)
    ridge = (z.shape[1] - 1) ** 2 / (n * case.var()) * (z.T @ z / n - np.outer(mean, mean))
    slopes = np.zeros(z.shape[1])
    for _ in range(MAX_NEWTON_STEPS):
        risk: Floats = expit(z @ slopes).clip(CERTAINTY, 1 - CERTAINTY)
        variance = risk * (1 - risk)
        step = np.linalg.solve(z.T * variance @ z + ridge, z.T @ (case - risk) - ridge @ slopes)
        if np.abs(z @ step * variance).max() < 10 * CERTAINTY:
            return risk
        slopes += step / max(1.0, np.abs(z @ step).max() / 5)
    raise InputError(
        "The regression of a binary trait on its covariates did not converge. Some of them, or of "
        "the variants of `condition_on`, all but decide the trait. Use fewer."
    )


def _orthonormal(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.ascontiguousarray(vectors[:, lengths > 1e-9 * lengths[0]])
