"""Simulated cohorts for the tests of the statistics."""

import numpy as np

from readtrend import Cohort
from readtrend.arrays import Reads, stack
from readtrend.association.null_model import fit_null_model
from readtrend.association.scores import score_sites
from readtrend.genotypes.evidence import Signal
from readtrend.simulate.cohort import draw_gene, draw_people


def simulate(scenario, n_genes, seed=0, odds_ratio=1.0):
    rng = np.random.default_rng(seed)
    people = draw_people(scenario, rng)
    return people, [draw_gene(scenario, people, rng, odds_ratio) for _ in range(n_genes)]


def all_reads(genes):
    return stack([gene.reads for gene in genes])


def cohort_of(people, genes, **options):
    return Cohort(*all_reads(genes), people.case, **options)


def certain_reads(genotype):
    """Reads that leave no doubt of these genotypes."""
    alt = 30 * np.asarray(genotype, dtype=int)
    return Reads(alt, np.full_like(alt, 60))


def null_model(trait, covariates=None, stratum=None):
    y = np.asarray(trait, dtype=float)
    stratum = np.zeros(len(y), int) if stratum is None else stratum
    columns = np.empty((len(y), 0)) if covariates is None else covariates
    binary = set(y[np.isfinite(y)]) == {0, 1}
    return fit_null_model(y, columns, stratum, stratum, binary=binary, seed=1)


def signal_of(values, sensitivity):
    """Evidence with no prior behind it. `sensitivity` is sites by strata."""
    site, person = (index.astype(np.int32) for index in np.nonzero(values))
    value, none = values[site, person].astype(np.float32), np.zeros_like(sensitivity)
    at_both_priors = np.stack([sensitivity] * 2, axis=1)
    return Signal(site, person, value, 0 * value, value, value > 0.5, at_both_priors, none, none)


def certain_scores(genotype, trait, covariates=None):
    """The scores of genotypes that are known, and their null model."""
    genotype, null = np.asarray(genotype), null_model(trait, covariates)
    return score_sites(signal_of(genotype, np.ones((len(genotype), 1))), null), null
