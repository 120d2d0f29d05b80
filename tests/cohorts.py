"""Simulated cohorts for the tests of the statistics."""

import numpy as np

from readtrend import Cohort
from readtrend.arrays import Reads, stack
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
