import numpy as np
import pandas as pd
import pytest
from scipy import stats

from readtrend.results.calibration import OWN_TESTS, calibrate, verdict


def assess(p, carriers=40):
    genes = pd.DataFrame(dict.fromkeys([*OWN_TESTS, "hard_call_p"], p))
    return calibrate(genes.assign(mask="rare", carriers=carriers))


def inflated_by(factor, genes, rng):
    return stats.chi2.sf(factor * rng.chisquare(1, genes), 1)


def exact_p(carriers, rng):
    """The discrete p-values of a binomial test on carriers who fall in the arms by chance."""
    in_cases = rng.binomial(carriers, 0.5)
    return np.minimum(
        1, 2 * stats.binom.cdf(np.minimum(in_cases, carriers - in_cases), carriers, 0.5)
    )


@pytest.mark.parametrize("genes", [15, 100, 20_000])
def test_clean_runs_raise_no_alarm(genes):
    rng = np.random.default_rng(genes)
    assert {verdict(assess(rng.random(genes))) for _ in range(15)} == {"calibrated"}


def test_true_hits_and_discrete_p_values_raise_no_alarm():
    rng = np.random.default_rng(1)
    carriers = rng.integers(1, 12, 30)
    p = exact_p(carriers, rng)
    p[:4] = 1e-9
    assert verdict(assess(p, carriers)) == "calibrated"


@pytest.mark.parametrize(("genes", "factor"), [(20_000, 1.2), (1000, 1.6), (50, 5), (12, 1000)])
def test_inflation_raises_the_alarm(genes, factor):
    assert verdict(assess(inflated_by(factor, genes, np.random.default_rng(1)))) == "inflated"


def test_genes_with_few_carriers_do_not_hide_inflation():
    rng = np.random.default_rng(1)
    carriers = np.repeat([3, 50], [18_000, 2000])
    p = np.where(carriers > 3, inflated_by(1.5, len(carriers), rng), exact_p(carriers, rng))
    masks = assess(p, carriers)
    assert masks["rare"]["ltt_p"]["inflation"] < 1
    assert masks["rare"]["ltt_p"]["inflation_with_enough_carriers"] == pytest.approx(1.5, rel=0.1)
    assert verdict(masks) == "inflated"


def test_null_studies_have_their_lambda_in_the_stated_range():
    lambdas = np.median(np.random.default_rng(1).chisquare(1, (20_000, 41)), axis=1) / 0.4549
    stated = assess(np.full(41, 0.5))["rare"]["ltt_p"]["inflation_by_chance"]
    assert stated == pytest.approx(np.quantile(lambdas, [0.025, 0.975]), rel=0.04)


@pytest.mark.parametrize("p", [[np.nan], [1e-9], [0.5, 0.01, np.nan]])
def test_too_few_genes_give_no_verdict(p):
    assert verdict(assess(p)) == "unknown"
