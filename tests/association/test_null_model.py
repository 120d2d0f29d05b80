"""The logistic null model, with many cases and with few."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from readtrend.association.null_model import fit_null_model


def fitted(case, covariates):
    one = np.zeros(len(case), int)
    return fit_null_model(case * 1.0, covariates, one, one, binary=True, seed=1)


def test_with_many_cases_it_is_the_maximum_likelihood_fit():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(2000), rng.normal(size=(2000, 3))])
    case = rng.random(2000) < expit(x @ [-1, 1, 0.5, 0])
    best = minimize(lambda b: np.sum(np.logaddexp(0, x @ b) - case * (x @ b)), np.zeros(4))
    assert fitted(case, x[:, 1:]).risk == pytest.approx(expit(x @ best.x), abs=1e-4)


@pytest.mark.parametrize(("cases", "covariates"), [(1, 20), (3, 10), (5, 20), (10, 20)])
def test_a_rare_subtype_is_not_explained_by_noise(cases, covariates):
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=(600, covariates))
        null = fitted(np.arange(600) < cases, noise)
        assert null.risk.sum() == pytest.approx(cases)
        assert null.risk.max() < 10 * cases / 600
