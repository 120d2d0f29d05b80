"""The model finds what the simulator put in."""

import numpy as np
import pytest
from cohorts import all_reads, cohort_of, simulate
from scipy import stats

from readtrend.arrays import SiteTraits
from readtrend.association.design import fit_design
from readtrend.genotypes.estimate import estimate_read_model, starting_read_model
from readtrend.genotypes.read_model import BALANCE, chance, empty_tables, fill_tables
from readtrend.people.checks import duplicates, sex_from_reads
from readtrend.simulate.scenario import Arm, Scenario

COMMON = {"sites": (100, 100), "frequency": (0.1, 0.5)}


def unfitted(reads):
    n_people = reads.alt.shape[1]
    return starting_read_model(reads, np.zeros(n_people, int), np.zeros(n_people, bool))


def test_reads_are_beta_binomial():
    tables, balance, spread = empty_tables(1), 0.4, 0.02
    fill_tables(tables[0], 0.01, 0.0, balance, np.array([balance, spread, 0.0, 0.0]), 20)
    expected = [
        stats.binom(20, 0.01),
        stats.betabinom(20, balance / spread, (1 - balance) / spread),
        stats.binom(20, 0.99),
    ]
    for genotype, reads in enumerate(expected):
        found = [chance(tables, 0, genotype, 20, x, 1)[0] for x in range(21)]
        assert found == pytest.approx(reads.pmf(np.arange(21)))


def test_balance_and_each_persons_error_rate_are_learnt():
    cases = Arm(100, depth=10, error=0.004, balance=0.38, person_error_spread=0.8)
    people, genes = simulate(Scenario(cases, Arm(100), frequency=(0.001, 0.1)), 100)
    reads = all_reads(genes)
    model = estimate_read_model(
        reads, SiteTraits.autosomal(len(reads.alt)), people.case.astype(int), people.male
    )
    batch = model.batch[model.group]
    true_balance = np.where(people.case, 0.38, 0.5)
    assert model.shape[0, batch, BALANCE] == pytest.approx(true_balance, abs=0.015)
    error = model.error_prior[0].prod(axis=1).sum(axis=1)[batch] * model.factor[model.group]
    factors = np.log([error, people.error_factor])[:, people.case]
    assert np.corrcoef(factors)[0, 1] > 0.9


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


def test_sex_is_read_from_chromosome_x():
    people, (gene,) = simulate(Scenario(Arm(30), Arm(30, depth=8), chromosome_x=True, **COMMON), 1)
    found = sex_from_reads(gene.reads, SiteTraits.autosomal(100), unfitted(gene.reads))
    assert found == np.where(people.male, "male", "female").tolist()


def test_a_person_listed_twice_is_found():
    _, (gene,) = simulate(Scenario(Arm(30), Arm(30), **COMMON), 1)
    alt, depth = gene.reads
    alt[:, 50] = np.random.default_rng(0).binomial(depth[:, 50], gene.genotype[:, 3] / 2)
    twin = duplicates(gene.reads, SiteTraits.autosomal(100), unfitted(gene.reads))
    assert {person: other for person, other in enumerate(twin) if other >= 0} == {3: 50, 50: 3}


def test_the_null_model_solves_the_logistic_score_equations():
    rng = np.random.default_rng(0)
    covariates = rng.normal(size=(300, 3)) * [1, 1e6, 1e-6]
    design = fit_design(rng.random(300) < 1 / (1 + np.exp(-covariates[:, 0])), covariates)
    columns = np.column_stack([np.ones(300), covariates / covariates.std(axis=0)])
    assert design.residual @ columns == pytest.approx(0, abs=1e-6)
    log_odds = np.log(design.risk / (1 - design.risk))
    assert np.linalg.lstsq(columns, log_odds)[1] == pytest.approx(0, abs=1e-9)
