"""Simulated studies for the statistical benchmarks."""

from functools import wraps
from typing import NamedTuple

import numpy as np
import pandas as pd
from real_genotypes import WORK, exons

from readtrend import Cohort
from readtrend.arrays import Reads, stack, take
from readtrend.files import atomic
from readtrend.simulate.cohort import draw_gene, draw_people
from readtrend.simulate.kit import Kit, Sequencer, discovered
from readtrend.sources import PACKAGE, files_digest, imported_sources

GENES_AT_ONCE = 1000
SOURCES = "api.py", "simulate/cohort.py", "simulate/designs.py", "simulate/kit.py"
CODE = files_digest({file for name in SOURCES for file in imported_sources(PACKAGE / name)})


class Real(NamedTuple):
    """Real genotypes of random people, with reads from one kit for each arm."""

    cases: Kit
    controls: Kit
    n_cases: int = 300
    n_controls: int = 300
    centres: int = 1
    """Of the cases. Each has errors and hot spots of its own, and the sheet names none."""


REAL_DESIGNS = {
    "real, 6x against 40x": Real(Kit(6), Kit(40)),
    "real, 30x against 60x": Real(Kit(30), Kit(60)),
    "real, 1 to 5": Real(Kit(40), Kit(8), 150, 750),
    "real, unnamed centres": Real(Kit(5, error=0.002, hot_spots=0.03), Kit(30), centres=8),
}


class Genes(NamedTuple):
    """The sites of many genes."""

    reads: Reads
    genotype: np.ndarray
    gene: np.ndarray

    def with_true_genotypes(self):
        """Read so deeply and cleanly that no genotype is in doubt."""
        alt = 50 * self.genotype.astype(np.int32)
        return self._replace(reads=Reads(alt, np.full_like(alt, 100)))


def kept(study):
    """Keep the table that a function returns until the statistics change, so that runs resume."""

    @wraps(study)
    def resumed(*arguments):
        path = WORK / CODE / "-".join(map(str, [study.__name__, *arguments]))
        if not path.exists():
            with atomic(path) as partial:
                study(*arguments).to_parquet(partial)
        return pd.read_parquet(path)

    return resumed


def simulate_study(scenario, n_genes, seed, odds_ratio=1.0):
    """The people of one study, and its genes a thousand at a time."""
    rng = np.random.default_rng(seed)
    people = draw_people(scenario, rng)

    def some(count):
        genes = [draw_gene(scenario, people, rng, odds_ratio) for _ in range(count)]
        return Genes(
            stack([gene.reads for gene in genes]),
            np.vstack([gene.genotype for gene in genes]),
            np.repeat(np.arange(count), [len(gene.genotype) for gene in genes]),
        )

    firsts = range(0, n_genes, GENES_AT_ONCE)
    return people, (some(min(GENES_AT_ONCE, n_genes - first)) for first in firsts)


def real_study(design, seed):
    """Status, and the discovered sites of the 1,063 genes of two chromosomes."""
    rng, panel = np.random.default_rng(seed), exons()
    who = rng.choice(len(panel.people), design.n_cases + design.n_controls, replace=False)
    case, genotype = np.arange(len(who)) < design.n_cases, panel.genotypes(who)
    kits, kit_of = [design.controls, *[design.cases] * design.centres], np.arange(len(who))
    sequencer = Sequencer(kits, case * (1 + kit_of % design.centres), rng)
    reads = sequencer.reads(genotype, panel.targets())
    sizes, found = [rows.stop - rows.start for rows in panel.genes()], discovered(reads)
    gene = np.repeat(np.arange(len(sizes)), sizes)
    return case, Genes(take(reads, found), genotype[found], gene[found])


def max_maf(n_people):
    """1%, or enough for eight alleles in a small cohort."""
    return max(0.01, 4 / n_people)


def learn(scenario, people, reads, model="robust"):
    """A cohort that knows what a user would: status, sex and ancestry."""
    confounded = model == "robust" and people.ancestry.any()
    return Cohort(
        *reads,
        people.case,
        covariates=people.ancestry if confounded else None,
        male=people.male if scenario.chromosome_x else None,
        chromosome_x=scenario.chromosome_x,
        model=model,
    )


def fitted_genes(scenario, people, parts, model="robust"):
    """Learn from the first part, then yield each part with its fit."""
    cohort = None
    for genes in parts:
        cohort = cohort or learn(scenario, people, genes.reads, model)
        yield genes, cohort.gene(*genes.reads, chromosome_x=scenario.chromosome_x, gene=genes.gene)


def fitted_real(design, seed):
    """One real study with its fit."""
    case, genes = real_study(design, seed)
    return genes, Cohort(*genes.reads, case).gene(*genes.reads, gene=genes.gene)
