"""A quantitative trait's residuals are normal, whatever its shape."""

import numpy as np
import pytest
from cohorts import certain_scores
from scipy import stats

from readtrend.association import ranks
from readtrend.association.null_model import fit_null_model
from readtrend.association.trend import trends

PEOPLE = 1000
TRAITS = {
    "mostly zeros": lambda noise, age: np.maximum(noise - 1, 0) ** 2,
    "fewer zeros in the old": lambda noise, age: np.maximum(noise + age - 1.5, 0) ** 2,
    "a scale of five points": lambda noise, age: np.round(noise + age / 5).clip(-2, 2),
    "very skewed": lambda noise, age: np.exp(3 * noise),
    "nearly all age": lambda noise, age: noise + 30 * age,
    "a code for missing": lambda noise, age: np.where(age == age.max(), -99999, noise + age),
}


def residuals(name, seed):
    rng = np.random.default_rng(seed)
    noise, covariates = rng.normal(size=PEOPLE), rng.normal(size=(PEOPLE, 6))
    batch = rng.integers(3, size=PEOPLE)
    trait = TRAITS[name](noise, covariates[:, 0]) + 1000 * batch
    null = fit_null_model(trait, covariates, batch, batch, binary=False, seed=1)
    assert null.residual @ covariates == pytest.approx(0, abs=1e-8)
    return null.residual, noise


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", TRAITS)
def test_what_the_covariates_leave_is_normal(name, seed):
    residual, _ = residuals(name, seed)
    assert abs(stats.skew(residual)) < 0.1
    assert abs(stats.kurtosis(residual)) < 0.2
    assert abs(residual).max() < 3.4


@pytest.mark.parametrize("name", ["very skewed", "nearly all age", "a code for missing"])
def test_the_noise_is_recovered(name):
    assert np.corrcoef(*residuals(name, 0))[0, 1] > 0.93


@pytest.mark.parametrize("wider", [0.7, 1, 1.5])
def test_an_ancestry_that_varies_more_gets_no_larger_residuals(wider):
    rng = np.random.default_rng(3)
    minority, one = rng.random(4000) < 0.25, np.zeros(4000, int)
    covariates = np.column_stack([minority, rng.normal(size=(4000, 4))])
    trait = rng.normal(size=4000) * np.where(minority, wider, 1)
    residual = fit_null_model(trait, covariates, one, one, binary=False, seed=1).residual
    assert residual[minority].std() == pytest.approx(residual[~minority].std(), rel=0.05)


def test_a_sex_that_varies_more_gets_no_larger_residuals_though_it_is_no_covariate():
    rng = np.random.default_rng(3)
    woman, batch = rng.random(PEOPLE) < 0.5, np.arange(PEOPLE) % 2
    trait, none = rng.normal(size=PEOPLE) * np.where(woman, 2, 1), np.empty((PEOPLE, 0))
    residual = fit_null_model(trait, none, 2 * batch + woman, batch, binary=False, seed=1).residual
    assert residual[woman].std() == pytest.approx(residual[~woman].std(), rel=0.1)


def test_a_heap_of_zeros_does_not_make_effects_of_chance_positive():
    rng = np.random.default_rng(0)
    trait = rng.gamma(2, 10, PEOPLE).round() * (rng.random(PEOPLE) < 0.4)
    scores, null = certain_scores(rng.binomial(1, 0.02, (200, PEOPLE)), trait)
    assert abs(trends(scores, null, 0).beta.mean()) < 1


def test_a_regression_that_stops_short_says_so(monkeypatch, caplog):
    residuals("nearly all age", 0)
    assert not caplog.text
    monkeypatch.setattr(ranks, "MAX_STEPS", 2)
    residuals("nearly all age", 0)
    assert "did not converge in 2 steps" in caplog.text
