"""Power of each test at 30x, beside R's robust SKAT-O and ACAT-V on the true genotypes.

python benchmarks/architectures.py [--genes 300]

Needs Rscript with the SKAT package. Genes have the real frequencies of 1000 Genomes exons.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from calibration import TESTS
from real_genotypes import WORK, exons
from scipy.special import expit

from readtrend import Cohort
from readtrend.simulate.kit import Kit, Sequencer

ALPHA, CASES, MAX_MAF = 0.005, 500, 0.01
ARCHITECTURES = {
    "burden-like": lambda maf, rng: 1.0 * (rng.random(len(maf)) < 0.7),
    "sparse": lambda maf, rng: 2.2 * np.isin(np.argsort(np.argsort(-maf)), rng.choice(6, 2, False)),
    "mixed directions": lambda maf, rng: 1.5 * rng.choice([-1, 0, 1, 1], len(maf)),
}
"""Each site's log odds ratio."""

# ACAT-V as Liu et al. define it, with R's robust tests of the burden and of each other site.
R_TESTS = """
suppressMessages(library(SKAT))
case <- rep(1:0, each = as.integer(commandArgs(TRUE)[1]))
null <- SKAT_Null_Model(case ~ 1, out_type = "D", Adjustment = FALSE)
robust <- function(Z, method) suppressWarnings(SKATBinary_Robust(Z, null, method = method))
for (name in commandArgs(TRUE)[-1]) {
    Z <- as.matrix(read.table(name))
    maf <- colMeans(Z) / 2
    rare <- colSums(Z) <= 10
    groups <- c(as.list(which(!rare)), if (any(rare)) list(which(rare)))
    p <- sapply(groups, function(sites) robust(Z[, sites, drop = FALSE], "Burden")$p.value)
    f <- sapply(groups, function(sites) mean(maf[sites]))
    w <- dbeta(f, 1, 25)^2 * f * (1 - f)
    acatv <- pcauchy(sum(w * tan((0.5 - pmin(p, 0.99)) * pi)) / sum(w), lower.tail = FALSE)
    cat(robust(Z, "SKATO")$p.value, acatv, "\\n")
}
"""


def draw_genes(effects_of, n_genes, rng):
    """Genotypes of cases and then controls, each drawn from the panel by their risk."""
    panel, genes = exons(), []
    for rows in panel.genes():
        genotype = panel.haplotypes[:, rows].sum(axis=0)
        maf = genotype.mean(axis=1) / 2
        rare = (maf > 0) & (maf < 0.7 * MAX_MAF)
        if rare.sum() >= 20 and len(genes) < n_genes:
            genotype = genotype[rare]
            risk = expit(-3 + effects_of(maf[rare], rng) @ genotype)
            who = [rng.choice(len(p), CASES, p=p / p.sum()) for p in (risk, 1 - risk)]
            genotype = genotype[:, np.concatenate(who)]
            seen = genotype.mean(axis=1) / 2
            genes.append(genotype[(seen > 0) & (seen <= MAX_MAF)])
    return genes


def by_r(name, genes):
    """R's p-values do not depend on readtrend, so they are kept."""
    path = WORK / f"r-{name}-{len(genes)}.txt"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            for number, genotype in enumerate(genes):
                np.savetxt(Path(folder, str(number)), genotype.T, "%d")
            Path(folder, "tests.R").write_text(R_TESTS)
            command = ["Rscript", "tests.R", *map(str, [CASES, *range(len(genes))])]
            path.write_bytes(subprocess.check_output(command, cwd=folder))
    rows = re.findall(r"^(\S+) (\S+) $", path.read_text(), re.MULTILINE)  # SKAT prints remarks too.
    return pd.DataFrame(rows, columns=["R SKAT-O", "ACAT-V"]).apply(pd.to_numeric, errors="coerce")


def measure(name, n_genes):
    rng = np.random.default_rng(list(ARCHITECTURES).index(name))
    genes, case = draw_genes(ARCHITECTURES[name], n_genes, rng), np.arange(2 * CASES) < CASES
    reads = Sequencer([Kit(30, uncovered=0)] * 2, case, rng).reads(np.vstack(genes))
    gene = np.repeat(np.arange(len(genes)), list(map(len, genes)))
    ours = Cohort(*reads, case).gene(*reads, gene=gene).test_each(0.5)
    return ours[TESTS].join(by_r(name, genes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=300)
    n_genes = parser.parse_args().genes
    power = pd.DataFrame({name: (measure(name, n_genes) < ALPHA).mean() for name in ARCHITECTURES})
    print(power.assign(mean=power.mean(axis=1)).round(3).to_string())
