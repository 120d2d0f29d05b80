"""Quantitative traits that differ by batch: false positives, intervals, and power beside R's SKAT.

python benchmarks/traits.py [--studies 4] [--genes 400]

Real genotypes, with half the people at 4x and half at 30x. The shallow half's trait is higher, and
one and a half times as variable.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from calibration import TESTS
from simulated import Real, real_study

from readtrend import Cohort
from readtrend.arrays import take
from readtrend.simulate.kit import Kit

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(size=n),
    "heavy-tailed": lambda rng, n: rng.standard_t(2.5, n),
}
DRAWS, EFFECT, ALPHA, MAX_MAF = 5, 0.5, 0.005, 0.01
R_SKAT = """
suppressMessages(library(SKAT))
for (name in commandArgs(TRUE)) {
    table <- as.matrix(read.table(name))
    null <- SKAT_Null_Model(table[, 1] ~ 1, out_type = "C")
    cat(suppressWarnings(SKAT(table[, -1, drop = FALSE], null))$p.value, "\\n")
}
"""


def single_genes(cohort, genes, count):
    """Genes with ten or more carriers: each one's fit, and its true rare genotypes."""
    for number in range(count):
        rows = np.flatnonzero(genes.gene == number)
        rows = rows[genes.genotype[rows].mean(axis=1) / 2 <= MAX_MAF]
        if genes.genotype[rows].any(axis=0).sum() >= 10:
            yield cohort.gene(*take(genes.reads, rows)), genes.genotype[rows]


def tied_to_batch(seed, n_genes):
    rng = np.random.default_rng(seed)
    shallow, genes = real_study(Real(Kit(4), Kit(30)), seed)
    cohort = Cohort(*genes.reads, batch=shallow)
    fit, singles = (
        cohort.gene(*genes.reads, gene=genes.gene),
        [*single_genes(cohort, genes, n_genes)],
    )
    for name, shape in SHAPES.items():

        def draw(shape=shape):
            return shallow + (1 + shallow / 2) * shape(rng, len(shallow))

        for _ in range(DRAWS):
            yield fit.against(cohort.trait(draw())).test_each(MAX_MAF)[TESTS].assign(trait=name)
        found = pd.DataFrame(
            vars(gene.against(cohort.trait(draw() + EFFECT * truth.any(axis=0))).test(0.5))
            for gene, truth in singles
        )
        covered = (found.beta_lower < EFFECT) & (found.beta_upper > EFFECT)
        yield pd.DataFrame({"trait": name, "covered": covered * 1.0, "estimate": found.beta})


def beside_r(n_genes):
    """At 30x, where half of a gene's variants raise the trait and a quarter lower it."""
    rng = np.random.default_rng(0)
    _, genes = real_study(Real(Kit(30, uncovered=0), Kit(30, uncovered=0)), 0)
    cohort = Cohort(*genes.reads)
    singles = list(single_genes(cohort, genes, n_genes))
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            ours = []
            for number, (gene, truth) in enumerate(singles):
                effects = 0.9 * rng.choice([-1, 0, 1, 1], len(truth))
                trait = shape(rng, truth.shape[1]) + effects @ truth
                ours.append(gene.against(cohort.trait(trait)).test(0.5).skat_p)
                np.savetxt(Path(folder, str(number)), np.column_stack([trait, truth.T]), "%.6g")
            Path(folder, "skat.R").write_text(R_SKAT)
            command = ["Rscript", "skat.R", *map(str, range(len(singles)))]
            theirs = np.array(subprocess.check_output(command, cwd=folder).split(), float)
        print(
            f"{name}: SKAT {np.mean(np.array(ours) < ALPHA):.3f}, R {np.mean(theirs < ALPHA):.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4)
    parser.add_argument("--genes", type=int, default=400)
    options = parser.parse_args()
    table = pd.concat(
        p for seed in range(options.studies) for p in tied_to_batch(seed, options.genes)
    )
    for level in 0.05, 0.001:
        below = (table[TESTS] < level).where(table[TESTS].notna()).astype(float)
        print(level, (below.groupby(table.trait.to_numpy()).mean() / level).round(2), sep="\n")
    print(
        table.groupby("trait").agg(
            {"ltt_p": "count", "covered": ["count", "mean"], "estimate": "median"}
        )
    )
    if shutil.which("Rscript"):
        beside_r(options.genes)
