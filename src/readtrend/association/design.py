"""Who is a case, and how likely the covariates alone make that."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats

MAX_NEWTON_STEPS = 50
CERTAINTY = 1e-9
"""Covariates may separate some people's status completely; their risk stops this short of it."""


class Design(NamedTuple):
    """The logistic regression of status on covariates."""

    case: Bools
    risk: Floats
    """mu, each person's fitted chance of being a case."""
    covariates: Floats
    """Z, people by orthonormal columns that span the intercept and the covariates."""
    basis: Floats
    """Orthonormal columns that span sqrt(mu (1 - mu)) Z."""
    regress: Floats
    """(control, case) by people by columns: turns a value of each person into coefficients on Z."""

    @property
    def residual(self) -> Floats:
        """y - mu."""
        return self.case - self.risk


def fit_design(case: Bools, covariates: Floats | None = None) -> Design:
    """Fit the null model. `covariates` is people by columns, without an intercept."""
    columns = np.empty((len(case), 0)) if covariates is None else covariates - covariates.mean(0)
    columns = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    z = _orthonormal(np.column_stack([np.ones(len(case)), columns]))
    log_odds = np.zeros(len(case))
    for _ in range(MAX_NEWTON_STEPS):
        risk = (0.5 + np.tanh(log_odds / 2) / 2).clip(CERTAINTY, 1 - CERTAINTY)
        variance = risk * (1 - risk)
        step = z @ np.linalg.solve(z.T * variance @ z, z.T @ (case - risk))
        if np.abs(step * variance).max() < 1e-10:
            break
        log_odds += step / max(1.0, np.abs(step).max() / 5)

    def regress(arm: Bools) -> Floats:
        root = np.sqrt(np.abs(case - risk) * arm)[:, None]
        coefficients: Floats = np.linalg.pinv(root * z, rcond=1e-3).T * root
        return coefficients

    basis = _orthonormal(np.sqrt(variance)[:, None] * z)
    return Design(case, risk, z, basis, np.stack([regress(~case), regress(case)]))


def _orthonormal(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.ascontiguousarray(vectors[:, lengths > 1e-9 * lengths[0]])
