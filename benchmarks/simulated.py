"""Simulated studies for the statistical benchmarks."""

from dataclasses import replace
from itertools import islice

import numpy as np

from readtrend import Cohort
from readtrend.arrays import Reads, stack
from readtrend.simulate.cohort import draw_gene, draw_people

TRAINING_GENES = 1000


def simulate_study(scenario, n_genes, seed, odds_ratio=1.0):
    """The people of one study, and its genes one at a time."""
    rng = np.random.default_rng(seed)
    people = draw_people(scenario, rng)
    return people, (draw_gene(scenario, people, rng, odds_ratio) for _ in range(n_genes))


def max_maf(people):
    """1%, or enough for eight alleles in a small cohort."""
    return max(0.01, 4 / len(people.case))


def with_true_genotypes(gene):
    """The gene, read so deeply and cleanly that no genotype is in doubt."""
    alt = 50 * gene.genotype.astype(np.int32)
    return replace(gene, reads=Reads(alt, np.full_like(alt, 100)))


def learn(scenario, people, reads, model="robust"):
    """A cohort that knows what a user would: status, sex and ancestry."""
    confounded = model == "robust" and people.ancestry.any()
    return Cohort(
        *stack(reads),
        people.case,
        covariates=people.ancestry if confounded else None,
        male=people.male if scenario.chromosome_x else None,
        chromosome_x=scenario.chromosome_x,
        model=model,
    )


def fitted_genes(scenario, people, genes, model="robust"):
    """Learn from the first genes, then yield each gene with its fit."""
    first = list(islice(genes, TRAINING_GENES))
    cohort = learn(scenario, people, [gene.reads for gene in first], model)
    for part in (first, genes):
        for gene in part:
            yield gene, cohort.gene(*gene.reads, chromosome_x=scenario.chromosome_x)
