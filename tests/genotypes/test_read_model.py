"""The model finds what the simulator put in."""

import numpy as np
import pytest
from cohorts import all_reads, certain_reads, cohort_of, simulate
from scipy import stats

from readtrend import Cohort
from readtrend.arrays import SiteTraits
from readtrend.genotypes.estimate import estimate_read_model
from readtrend.genotypes.read_model import BALANCE, chances, empty_tables, fill_table
from readtrend.simulate.scenario import Arm, Scenario


@pytest.mark.parametrize("floor", [1, 4])
def test_reads_are_beta_binomial_and_counts_under_the_floor_are_one_outcome(floor):
    tables = empty_tables(2)
    fill_table(tables, 0, 0.01, 0.0, 20)
    fill_table(tables, 1, 0.4, 0.02, 20)
    found = np.array([chances(tables, 0, 20, x, floor) for x in [0, *range(floor, 21)]])
    expected = stats.binom(20, 0.01), stats.betabinom(20, 20, 30), stats.binom(20, 0.99)
    for own, reads in zip(found.T, expected, strict=True):
        assert own == pytest.approx(
            [reads.cdf(floor - 1), *reads.pmf(range(floor, 21))], rel=1e-9, abs=0
        )


def test_balance_and_each_persons_error_rate_are_learnt():
    cases = Arm(100, depth=10, error=0.004, balance=0.38, person_error_spread=0.8)
    people, genes = simulate(Scenario(cases, Arm(100), frequency=(0.001, 0.1)), 100)
    reads = all_reads(genes)
    traits, one_batch = SiteTraits.autosomal(len(reads.alt)), np.zeros(200, int)
    model = estimate_read_model(reads, traits, one_batch, people.case, people.male).model
    batch = model.batch[model.group]
    true_balance = np.where(people.case, 0.38, 0.5)
    assert model.shape[0, batch, BALANCE] == pytest.approx(true_balance, abs=0.015)
    error = model.error_prior[0].prod(axis=1).sum(axis=1)[batch] * model.factor[0, model.group]
    factors = np.log([error, people.error_factor])[:, people.case]
    assert np.corrcoef(factors)[0, 1] > 0.9


@pytest.mark.parametrize(("power", "expected"), [(2.0, -0.5), (1.0, 0.0), (0.0, 1.0)])
def test_the_spectrum_of_frequencies_is_learnt(power, expected):
    """Under a density of f ** -power, k alleles seen foretell k + 1 - power more."""
    rng, frequency = np.random.default_rng(1), np.geomspace(1e-4, 0.1, 200)
    weights = frequency ** (1 - power)
    genotype = rng.binomial(
        2, rng.choice(frequency, (6000, 1), p=weights / weights.sum()), (6000, 100)
    )
    gene = Cohort(*certain_reads(genotype)).gene(*certain_reads(genotype[:1]))
    assert gene.method.read_model.further_alleles == pytest.approx(expected, abs=0.31)


def test_nobody_is_a_likely_carrier_where_nobody_has_reads():
    reads = certain_reads(np.eye(20))
    reads.alt[0] = reads.depth[0] = 0
    assert Cohort(*reads).gene(*reads).posteriors().carrier[0].max() < 0.5


def test_depths_beyond_sixteen_bits_keep_their_shares():
    depth = np.full((1, 20), 2**16 + 3)
    alt = depth // 2 * (np.arange(20) < 5)
    carrier = Cohort(alt, depth).gene(alt, depth).posteriors().carrier
    assert carrier.round(2).tolist() == (alt > 0).tolist()


def test_posteriors_are_probabilities_that_come_true():
    arm = Arm(200, depth=4, error=0.005)
    people, genes = simulate(Scenario(arm, arm, frequency=(0.02, 0.5), rare_reference=0.3), 20)
    genotypes = cohort_of(people, genes).gene(*all_reads(genes)).posteriors().genotypes
    true = np.vstack([gene.genotype for gene in genes])[..., None] == np.arange(3)
    bins = np.digitize(genotypes, [0.1, 0.3, 0.5, 0.7, 0.9])
    for level in range(6):
        assert true[bins == level].mean() == pytest.approx(
            genotypes[bins == level].mean(), abs=0.03
        )


def test_a_person_with_many_wrong_indels_is_believed_less_at_indels_alone():
    rng, indel = np.random.default_rng(0), np.arange(1200) % 2 == 1
    depth, error = rng.poisson(5, (1200, 40)), np.full((1200, 40), 0.002)
    error[indel, 0] = 0.06
    alt = rng.binomial(depth, error)
    alt[:2], depth[:2] = 0, 4
    alt[:2, :2] = 2
    carrier = (
        Cohort(alt, depth, indel=indel)
        .gene(alt[:2], depth[:2], indel=indel[:2])
        .posteriors()
        .carrier
    )
    assert carrier[1, 0] < 0.5
    assert min(carrier[0, 0], carrier[0, 1], carrier[1, 1]) > 0.8


@pytest.mark.parametrize("people", [2, 3, 10, 200])
@pytest.mark.parametrize("heterozygous", [0.4, 1.0])
def test_clear_heterozygotes_stay_so_in_a_study_of_any_size(people, heterozygous):
    """Among sites at which everybody has a tenth to a quarter of wrong reads."""
    rng = np.random.default_rng(people)
    depth = np.full((400, people), 34)
    clear = rng.random(depth.shape) < heterozygous
    clear[::4] = False
    error = np.where(np.arange(400) % 4, 0.001, rng.uniform(0.1, 0.25, 400))[:, None]
    alt = np.where(clear, rng.integers(14, 20, depth.shape), rng.binomial(depth, error))
    found = Cohort(alt, depth, np.arange(people) % 2).gene(alt, depth).posteriors().genotypes
    assert found[clear, 1].min() > 0.5
    assert found[clear, 1].mean() > 0.98
