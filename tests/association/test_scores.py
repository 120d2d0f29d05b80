"""Scores and effects against the textbook formulas that they reduce to."""

import numpy as np
import pytest
from cohorts import certain_scores, null_model, signal_of
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

from readtrend.association.joint import Everybody, joint
from readtrend.association.scores import Sets, pool, score_sites
from readtrend.association.trend import trends


def study(seed, binary=True, people=400):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(people, 2))
    linear = z @ [0.8, -0.4] + rng.logistic(size=people)
    return rng.random((6, people)) < 0.04, linear > 0.5 if binary else np.exp(linear / 2), z


def test_known_genotypes_give_the_score_and_covariance_of_logistic_regression():
    genotype, y, z = study(0)
    x = np.column_stack([np.ones(len(y)), z])
    fit = minimize(lambda b: np.logaddexp(0, x @ b).sum() - y @ x @ b, np.zeros(3), tol=1e-12)
    mu = expit(x @ fit.x)
    weighted = x.T * mu * (1 - mu)
    adjusted = genotype - (x @ np.linalg.solve(weighted @ x, weighted @ genotype.T)).T

    scores, null = certain_scores(genotype, y, z)
    each = joint(scores, np.arange(6), np.ones(6), 6, Everybody.of(null))
    assert each.score == pytest.approx(genotype @ (y - mu), abs=1e-4)
    covariance = adjusted * mu * (1 - mu) @ adjusted.T
    assert each.covariance == pytest.approx(covariance * 400 / 397 * (401 / 400) ** 2, abs=1e-4)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_evidence_at_its_expectation_scores_nothing(seed, binary):
    """However sensitivity goes with the trait, and the share of carriers with the covariates."""
    rng, (_, y, z) = np.random.default_rng(seed), study(seed, binary)
    stratum = np.digitize(y + rng.normal(size=len(y)) / 2 + z[:, 1] / 2, [0, 0.7, 1.5])
    sensitivity = rng.uniform(0.1, 1, (5, 4))
    expected = sensitivity[:, stratum] * (0.3 + 0.05 * z[:, 0])
    null = null_model(y, z, stratum)
    scores = score_sites(signal_of(expected, sensitivity), null)
    assert scores.score == pytest.approx(0, abs=0.02)
    if binary:
        assert abs(expected @ null.residual).max() > 3


@pytest.mark.parametrize("binary", [True, False])
def test_people_who_lack_the_trait_might_as_well_be_absent(binary):
    genotype, y, z = study(1, binary)
    has = np.arange(len(y)) % 3 > 0
    with_them = trends(*certain_scores(genotype, np.where(has, y, np.nan), z), 1)
    without = trends(*certain_scores(genotype[:, has], y[has], z[has]), 1)
    np.testing.assert_allclose(with_them, without, rtol=1e-6)


def test_pooling_sites_is_scoring_their_sum():
    genotype, y, z = study(2)
    scores, null = certain_scores(genotype, y, z)
    pooled = pool(scores, Sets.of(np.arange(6) % 2, np.ones(6, bool), 2))
    summed = certain_scores([genotype[::2].sum(axis=0), genotype[1::2].sum(axis=0)], y, z)[0]
    np.testing.assert_allclose(trends(pooled, null, 1), trends(summed, null, 1), rtol=1e-4)


@pytest.mark.parametrize(
    "table", [[[40, 460], [15, 485]], [[30, 70], [50, 950]], [[60, 40], [30, 70]]]
)
def test_the_odds_ratio_is_near_that_of_the_two_by_two_table(table):
    counts = np.ravel(table)
    found = trends(
        *certain_scores([np.repeat([1, 0, 1, 0], counts)], np.repeat([1, 1, 0, 0], counts)), 1
    )
    odds = counts[0] * counts[3] / (counts[1] * counts[2])
    woolf = np.sqrt(np.sum(1 / counts))
    assert found.beta[0] == pytest.approx(np.log(odds), abs=0.06)
    assert found.standard_error[0] == pytest.approx(woolf, rel=0.1)
    limits = np.log(odds) + 1.96 * woolf * np.array([-1, 1])
    assert [found.lower[0], found.upper[0]] == pytest.approx(limits, abs=0.1)


@pytest.mark.parametrize("binary", [True, False])
def test_the_interval_leaves_out_no_effect_exactly_when_the_test_does(binary):
    rng, (_, y, z) = np.random.default_rng(3), study(3, binary)
    share = rng.uniform(0.003, 0.05, (600, 1)) * np.where(y > np.median(y), 2, 1)
    scores, null = certain_scores(rng.random(share.shape) < share, y, z)
    found = trends(scores, null, 2)
    tested = np.isfinite(found.beta)
    assert tested.mean() > 0.95 and 0.1 < np.mean(found.p < 0.05) < 0.9
    assert ((found.p < 0.05) == ((found.lower > 0) | (found.upper < 0)))[tested].all()
    assert ((found.lower <= found.beta) & (found.beta <= found.upper))[tested].all()
    assert (np.sign(found.beta) == np.sign(scores.score))[tested].all()


def test_a_quantitative_effect_is_a_shift_in_the_traits_own_units():
    rng = np.random.default_rng(4)
    carrier = rng.random(3000) < 0.05
    trait = 100 + 20 * rng.lognormal(size=3000) + 15 * carrier
    found, in_other_units = (trends(*certain_scores([carrier], y), 1) for y in (trait, trait / 50))
    assert found.lower < 15 < found.upper < found.lower + 6
    assert found.beta == pytest.approx(50 * in_other_units.beta, rel=1e-3)
    normal_scores = stats.norm.ppf((stats.rankdata(trait) - 0.5) / 3000)
    z = stats.pearsonr(carrier, normal_scores).statistic * np.sqrt(3000)
    assert stats.norm.isf(found.p / 2) == pytest.approx(z, rel=0.01)


def test_a_trait_with_many_ties_keeps_its_tails():
    rng = np.random.default_rng(5)
    trait = rng.poisson(0.05, 2000) * 1.5
    p = trends(*certain_scores(rng.random((3000, 2000)) < 0.003, trait), 0).p
    assert np.mean(p < 0.01) < 0.016
