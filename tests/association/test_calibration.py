"""Small, seeded versions of the benchmark: they catch a gross bias, not a slight one."""

import itertools
import math

import numpy as np
import pytest
from cohorts import all_reads, cohort_of, simulate
from scipy import stats

from readtrend import Cohort
from readtrend.arrays import take
from readtrend.genotypes.hard_calls import called
from readtrend.results.hard_calls import hard_call_p
from readtrend.simulate.designs import DESIGNS
from readtrend.simulate.kit import Kit, Sequencer, discovered
from readtrend.simulate.scenario import Arm, Scenario

TESTS = ["ltt_p", "skat_p", "cmat_p", "skato_p", "acatv_p", "combined_p"]


def results(cohort, genes, max_maf=0.05, inheritance="additive", **traits):
    number = np.repeat(np.arange(len(genes)), [len(gene.genotype) for gene in genes])
    fit = cohort.gene(*all_reads(genes), gene=number, **traits)
    return fit.test_each(max_maf, inheritance=inheritance)


def assert_calibrated(table):
    tested = table[table.status == "ok"]
    assert len(tested) > 0.9 * len(table)
    assert ((tested[TESTS] < 0.05).sum() <= stats.binom.isf(0.002, len(tested), 0.05)).all()
    # Bias shows sooner in the direction of the results than in their tail.
    z = np.sqrt(tested.ltt_stat) * np.sign(np.log(tested.odds_ratio))
    assert abs(z.mean()) < 3.5 / np.sqrt(len(z))
    assert 0.7 < z.std() < 1.2


@pytest.mark.parametrize("design", ["everything", "admixture", "chromosome X"])
def test_null_genes_are_not_inflated(design):
    scenario = DESIGNS[design]
    people, genes = simulate(scenario, 200)
    on_x = {"chromosome_x": scenario.chromosome_x}
    cohort = cohort_of(people, genes, covariates=people.ancestry, male=people.male, **on_x)
    assert_calibrated(results(cohort, genes, **on_x))


def test_masks_of_common_linked_variants_are_not_inflated():
    scenario = Scenario(Arm(40, depth=4), Arm(40, depth=12), frequency=(0.002, 0.5), linked=0.8)
    people, genes = simulate(scenario, 200)
    table = results(cohort_of(people, genes), genes, max_maf=0.5)
    assert_calibrated(table)
    assert table.odds_ratio.median() == pytest.approx(1, abs=0.1)


def test_hard_calls_fail_on_the_same_genes():
    people, genes = simulate(DESIGNS["errors"], 200)
    calls = [np.bincount(people.case[called(g.reads).any(axis=0)], minlength=2) for g in genes]
    assert np.mean(hard_call_p(np.array(calls), people.case) < 0.05) > 0.15


@pytest.mark.parametrize("erased_in", ["cases", "both arms", "half the cases"])
def test_a_caller_that_erases_alternate_reads_creates_no_association(erased_in):
    scenario = Scenario(Arm(300, depth=5, error=0.003), Arm(300), frequency=(0.001, 0.02))
    people, genes = simulate(scenario, 200)
    affected = {"cases": 300, "both arms": 600, "half the cases": 150}[erased_in]
    for gene in genes:
        gene.reads.alt[~called(gene.reads) & (np.arange(600) < affected)] = 0
    assert_calibrated(results(cohort_of(people, genes), genes))


def test_genes_without_carriers_reach_no_verdict():
    people, genes = simulate(DESIGNS["few carriers"], 150)
    table = results(cohort_of(people, genes), genes)
    nearly_none = table[table.case_carriers + table.control_carriers < 2].dropna(subset=TESTS)
    assert len(nearly_none) > 5
    assert nearly_none[TESTS].min(axis=None) > 0.05


@pytest.mark.parametrize("arm", [1, 2])
def test_a_handful_of_people_reach_no_verdict_beyond_their_relabellings(arm):
    case = np.arange(2 * arm) < arm
    genotype = np.array([*itertools.product(range(3), repeat=2 * arm)])
    reads = 15 * genotype, np.full(genotype.shape, 30)
    p = Cohort(*reads, case).gene(*reads).site_p_values()
    assert np.nanmin(p) > 0.5 / math.comb(2 * arm, arm)


def test_a_real_association_is_found_and_measured():
    scenario = Scenario(Arm(500, depth=6), Arm(500), (15, 15), (0.001, 0.005))
    people, genes = simulate(scenario, 60, odds_ratio=3)
    table = results(cohort_of(people, genes), genes)
    assert (table[["ltt_p", "cmat_p", "combined_p"]] < 0.005).mean().min() > 0.85
    assert table.odds_ratio.median() == pytest.approx(3, rel=0.15)
    assert ((table.ci_lower < 3) & (table.ci_upper > 3)).mean() > 0.85


def test_an_unnamed_deep_batch_does_not_hide_the_errors_of_a_shallow_one():
    cases = Arm(800, depth=3, error=0.01, site_error_spread=1.0, elsewhere=0.5)
    people, genes = simulate(Scenario(cases, Arm(800)), 120)
    assert_calibrated(results(cohort_of(people, genes), genes))


def test_heterozygotes_that_look_homozygous_at_4x_create_no_recessive_association():
    scenario = Scenario(Arm(300, depth=4), Arm(300), (8, 16), (0.005, 0.04))
    people, genes = simulate(scenario, 200)
    assert_calibrated(results(cohort_of(people, genes), genes, inheritance="recessive"))


def test_compound_heterozygous_women_create_no_recessive_association_on_x():
    arms = Arm(1000, males=0.05), Arm(1000, males=0.5)
    people, genes = simulate(Scenario(*arms, (12, 16), (0.01, 0.04), chromosome_x=True), 60)
    cohort = cohort_of(people, genes, male=people.male, chromosome_x=True)
    assert_calibrated(results(cohort, genes, inheritance="recessive", chromosome_x=True))


def test_skat_is_centred_in_genes_of_hundreds_of_rare_sites():
    """A bias in a site's variance, or in which are taken as one, grows with their number."""
    rng, case = np.random.default_rng(1), np.arange(300) < 150
    genotype = rng.binomial(2, 0.001 * rng.lognormal(0, 0.5, 300), (48_000, 300))
    genotype = genotype[genotype.any(axis=1)]
    reads = Sequencer([Kit(30), Kit(4)], case, rng).reads(genotype)
    reads = take(reads, discovered(reads))
    genes = Cohort(*reads, case).gene(*reads, gene=np.arange(len(reads.alt)) // 500)
    z = stats.norm.isf(genes.test_each().skat_p)
    assert abs(z.mean()) < 3 / np.sqrt(len(z))
