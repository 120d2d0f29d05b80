"""The tests of several studies, against enumeration, textbook formulas and a pooled analysis."""

import numpy as np
import pandas as pd
import pytest
from cohorts import certain_reads
from scipy.optimize import brentq
from scipy.special import chdtrc
from scipy.stats import hypergeom
from summaries import carried_by, combine, draw_rare, summarise

from readtrend import Cohort
from readtrend.meta.analysis import Meta
from readtrend.meta.summary import Study


def status(cases, controls):
    return np.arange(cases + controls) < cases


def exact_p(studies):
    """Each study has (cases, controls, carriers, case carriers). Ties count by half."""
    chances, mean, seen = np.ones(1), 0.0, 0
    for cases, controls, carriers, in_cases in studies:
        own = hypergeom(cases + controls, cases, carriers)
        chances = np.convolve(chances, own.pmf(np.arange(carriers + 1)))
        mean, seen = mean + own.mean(), seen + in_cases
    beyond = abs(np.arange(len(chances)) - mean) - abs(seen - mean)
    return chances[beyond > 1e-9].sum() + chances[abs(beyond) <= 1e-9].sum() / 2


def of_counts(folder, studies, sites=1):
    """One gene, in which each carrier has `sites` variants that nobody else has."""
    paths = []
    for n, (cases, controls, carriers, in_cases) in enumerate(studies):
        who = np.repeat([*range(in_cases), *range(cases, cases + carriers - in_cases)], sites)
        genotype, pos = carried_by(cases + controls, *who), 1000 * n + np.arange(len(who))
        paths.append(summarise(folder / str(n), genotype, status(cases, controls), pos=pos))
    return combine(*paths).iloc[0]


@pytest.mark.parametrize("sites", [1, 3])
@pytest.mark.parametrize(
    "studies",
    [
        [(30, 600, 4, 3), (200, 200, 3, 2)],
        [(30, 600, 9, 5), (20, 400, 2, 1), (200, 200, 6, 6)],
    ],
)
def test_tails_hold_with_few_carriers_unequal_arms_and_linked_sites(tmp_path, studies, sites):
    found = of_counts(tmp_path, studies, sites)
    assert 0.5 < found["ltt_p"] / exact_p(studies) < 2
    assert found["carriers"] == pytest.approx(sum(study[2] for study in studies), rel=0.02)


def test_one_case_with_a_haplotype_is_one_case(tmp_path):
    studies, tests = [(30, 600, 1, 1), (30, 600, 1, 0)], ["ltt_p", "skat_p", "skato_p", "acatv_p"]
    one, four = (of_counts(tmp_path, studies, sites)[tests].astype(float) for sites in (1, 4))
    np.testing.assert_allclose(four, one, rtol=0.25)


def test_effect_and_heterogeneity_are_those_of_stratified_tables(tmp_path):
    studies = [(300, 300, 50, 40), (150, 450, 60, 20), (300, 300, 40, 28)]
    cases, controls, carriers, a = np.array(studies, float).T

    def expected(odds):
        """Case carriers in tables with these margins and this odds ratio."""
        middle = controls - carriers + odds * (cases + carriers)
        root = np.sqrt(middle**2 + 4 * (1 - odds) * odds * cases * carriers)
        return (root - middle) / (2 * (1 - odds))

    likeliest = brentq(lambda odds: np.sum(a - expected(odds)), 1.1, 10)
    e = expected(likeliest)
    variance = 1 / (1 / e + 1 / (carriers - e) + 1 / (cases - e) + 1 / (controls - carriers + e))
    breslow_day = np.sum((a - e) ** 2 / variance)

    found = of_counts(tmp_path, studies)
    assert found["odds_ratio"] == pytest.approx(likeliest, rel=0.03)
    assert found["heterogeneity_p"] == pytest.approx(chdtrc(2, breslow_day), rel=0.2)


def test_the_results_are_those_of_the_pooled_people_in_any_order(tmp_path):
    rng, gene = np.random.default_rng(0), np.repeat(np.arange(40), 10)
    frequency = np.exp(rng.uniform(np.log(0.0005), np.log(0.03), len(gene)))
    cases = [status(250, 250), status(25, 500)]
    genotypes = [draw_rare(rng, frequency, len(case)).clip(max=1) for case in cases]
    for genotype in genotypes:
        genotype[1::10] = genotype[::10] * (rng.random(genotype[::10].shape) < 0.6)
    paths = [summarise(tmp_path / str(n), genotypes[n], cases[n], gene) for n in range(2)]
    found = combine(*paths)

    genotype, second = np.hstack(genotypes), np.repeat([0, 1], list(map(len, cases)))
    reads = certain_reads(genotype[seen := genotype.any(axis=1)])
    cohort = Cohort(*reads)
    trait = cohort.trait(np.concatenate(cases), second)
    pooled = cohort.gene(*reads, gene=gene[seen]).against(trait).test_each()
    assert found["n_sites"].tolist() == pooled["n_sites"].tolist()
    np.testing.assert_allclose(found["carriers"], pooled["carriers"], rtol=0.05)
    np.testing.assert_allclose(found["beta"], pooled["beta"], rtol=0.1, atol=0.1)
    for test in "ltt_p", "skat_p", "skato_p", "acatv_p":
        np.testing.assert_allclose(np.log(found[test]), np.log(pooled[test]), rtol=0.1, atol=0.15)
        np.testing.assert_allclose(found[test], combine(*paths[::-1])[test], rtol=1e-6)


def test_a_small_study_with_many_covariates_keeps_its_variance(tmp_path):
    rng, gene, case = np.random.default_rng(0), np.repeat(np.arange(30), 8), status(40, 60)
    genotype = carried_by(100, *rng.integers(100, size=(len(gene), 1)))
    covariates, reads = rng.normal(size=(100, 15)), certain_reads(genotype)
    found = combine(summarise(tmp_path / "one", genotype, case, gene, covariates=covariates))
    cohort = Cohort(*reads)
    own = cohort.gene(*reads, gene=gene).against(cohort.trait(case, covariates)).test_each()
    assert found["ltt_stat"].sum() == pytest.approx(own["ltt_stat"].sum(), rel=0.03)


@pytest.mark.parametrize("noise", ["normal", "lognormal"])
def test_intervals_cover_an_effect_in_the_traits_units(tmp_path, noise):
    rng, n_traits, paths = np.random.default_rng(1), 40, []
    for n, people in enumerate([500, 800]):
        genotype = draw_rare(rng, np.full(4, 0.004), people)
        draws = 10 * getattr(rng, noise)(size=(n_traits, people)) + 6 * genotype.any(axis=0)
        paths.append(
            summarise(
                tmp_path / str(n),
                genotype,
                dict(zip(map(str, range(n_traits)), draws, strict=True)),
            )
        )
    found = pd.concat(Meta(list(map(Study, paths))).test())
    assert found["beta"].mean() == pytest.approx(6, rel=0.12)
    assert ((found["beta_lower"] < 6) & (found["beta_upper"] > 6)).mean() >= 0.875
    assert (found["heterogeneity_p"] < 0.05).mean() <= 0.125
