from dataclasses import astuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from published_oracle import brute_force_loglik, loglik_at, random_gene
from scipy.stats import chi2_contingency

from readtrend.arrays import Reads
from readtrend.published.fit import fit_hypotheses, fit_published, fit_published_sites


def sequenced(genotype, depth, rng, error=0.002):
    depth = np.broadcast_to(depth, genotype.shape)
    return Reads(rng.binomial(depth, error + genotype * (0.5 - error)), depth)


def g_test(carrier, case):
    """What the statistic becomes when genotypes are known."""
    table = np.bincount(2 * case + carrier, minlength=4).reshape(2, 2)
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


def test_matches_or_beats_brute_force():
    rng = np.random.default_rng(1)
    excess = []
    for seed in range(200):
        reads, case = random_gene(rng)
        fit = fit_published(reads, case, seed=seed)
        assert fit.converged
        oracle = [brute_force_loglik(reads, case, associated, rng) for associated in (False, True)]
        excess.append(np.subtract([fit.null_loglik, fit.alt_loglik], oracle))
    assert np.min(excess) > -0.001
    assert np.median(excess) < 0.001, "the oracle is too weak to show anything"


@pytest.mark.parametrize("number", [389, 934])
def test_finds_vectors_that_no_steepest_step_leads_to(number):
    rng = np.random.default_rng([2012, number])
    reads, case = random_gene(rng)
    oracle = brute_force_loglik(reads, case, False, rng)
    assert fit_published(reads, case, seed=1).null_loglik > oracle - 1e-4


def test_reported_likelihoods_are_those_of_the_estimates():
    rng = np.random.default_rng(2)
    for seed in range(40):
        reads, case = random_gene(rng)
        for estimate in fit_hypotheses(reads, case, seed):
            assert estimate.parameters.frequency.sum() == pytest.approx(1)
            exact = loglik_at(reads, case, estimate.support, *estimate.parameters)
            assert estimate.loglik == pytest.approx(exact, abs=1e-4)


def test_order_of_people_and_integer_type_change_nothing():
    rng = np.random.default_rng(3)
    for _ in range(10):
        reads, case = random_gene(rng)
        order = rng.permutation(len(case))
        shuffled = Reads(*(counts[:, order].astype(np.uint16) for counts in reads))
        fits = fit_published(reads, case, seed=1), fit_published(shuffled, case[order], seed=1)
        for one, other in zip(*map(astuple, fits), strict=True):
            assert_array_equal(one, other)


@pytest.mark.parametrize("depth", [100, 5_000, 65_535])
def test_deep_reads_give_the_test_on_true_genotypes(depth):
    rng = np.random.default_rng(depth)
    case = np.arange(300) < 120
    genotype = rng.binomial(2, np.where(case, 0.05, 0.02), (8, 300))
    fit = fit_published(sequenced(genotype, depth, rng), case, seed=1)
    assert fit.statistic == pytest.approx(g_test(genotype.any(axis=0), case), abs=1e-4)
    assert_allclose(fit.genotype_frequencies[:, 1], (genotype == 1).mean(axis=1), atol=1e-6)
    assert_allclose(fit.error, 0.002, rtol=0.3)


def test_runs_on_2000_sites():
    rng = np.random.default_rng(4)
    case = np.arange(300) < 150
    genotype = rng.binomial(2, np.where(case, 0.0003, 0.0001), (2000, 300))
    fit = fit_published(sequenced(genotype, 60, rng), case, seed=1)
    assert fit.converged
    assert fit.statistic == pytest.approx(g_test(genotype.any(axis=0), case), abs=0.01)


def test_p_value_never_reaches_zero():
    case = np.arange(4000) < 2000
    fit = fit_published(sequenced(case[None] * 2, 50, np.random.default_rng(5)), case, seed=1)
    assert fit.statistic == pytest.approx(2 * 4000 * np.log(2), abs=0.01)
    assert 0 < fit.p_value < 1e-300


def test_sites_and_people_without_reads_carry_no_evidence():
    rng = np.random.default_rng(6)
    case = np.arange(200) % 2 == 0
    reads = sequenced(rng.binomial(2, np.where(case, 0.05, 0.01), (3, 200)), 20, rng)
    fit = fit_published(reads, case, seed=1)

    padded = fit_published(Reads(*(np.pad(c, [(1, 0), (0, 0)]) for c in reads)), case, seed=1)
    assert padded.statistic == fit.statistic
    assert_array_equal(padded.genotype_frequencies, [[1, 0, 0], *fit.genotype_frequencies])

    crowded = Reads(*(np.pad(counts, [(0, 0), (0, 200)]) for counts in reads))
    assert fit_published(crowded, np.tile(case, 2), seed=1).statistic == pytest.approx(
        fit.statistic, abs=1e-3
    )

    one_arm = fit_published(Reads(reads.alt * case, reads.depth * case), case, seed=1)
    assert one_arm.statistic == pytest.approx(0, abs=1e-3)
    assert one_arm.error[0] == 0.5


@pytest.mark.parametrize(("n_sites", "depth"), [(0, 0), (2, 0), (2, 10)])
def test_gene_without_alternate_reads(n_sites, depth):
    reads = Reads(np.zeros((n_sites, 20), int), np.full((n_sites, 20), depth))
    fit = fit_published(reads, np.arange(20) < 10, seed=1)
    assert fit.p_value == pytest.approx(1, abs=1e-3)
    assert fit.null_loglik == pytest.approx(20 * np.log(0.5))
    assert_allclose(fit.genotype_frequencies[:, 0], 1)


def test_each_site_alone():
    rng = np.random.default_rng(7)
    case = np.arange(400) < 200
    genotype = rng.binomial(2, np.where(case, 0.06, 0.02), (4, 400))
    tests = fit_published_sites(sequenced(genotype, 80, rng), case, seed=1)
    assert_allclose(tests.statistic, [g_test(site > 0, case) for site in genotype], atol=1e-3)
