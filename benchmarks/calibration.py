"""False-positive rates of every test on null studies, as multiples of the nominal rate.

python benchmarks/calibration.py [--genes 20000] [--jobs 2] [design ...]

Finished studies are kept in benchmarks/work, so an interrupted run resumes.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
from real_genotypes import exons
from scipy.stats import binom
from simulated import REAL_DESIGNS, fitted_genes, fitted_real, kept, max_maf, simulate_study

from readtrend.simulate.designs import DESIGNS

GENES_A_STUDY = 10_000
TESTS = ["ltt_p", "skat_p", "cmat_p", "skato_p", "acatv_p", "combined_p"]
LARGE = [f"large_{test}" for test in TESTS]
MOST = {0.05: 1.15, 0.001: 1.3}
LEAST = {0.05: 0.8, 0.005: 0.5}
MANY_CARRIERS = 20
RECESSIVE_MAF = 0.05
JOINED = 15
"""So many genes together stand for a large one."""


def fits(design, number, n_genes):
    seed = [zlib.crc32(design.encode()), number]
    if design in REAL_DESIGNS:
        draws = range(-(-n_genes // 1063))
        return (fitted_real(REAL_DESIGNS[design], [*seed, draw])[1] for draw in draws)
    people, parts = simulate_study(DESIGNS[design], n_genes, seed)
    return (fit for _, fit in fitted_genes(DESIGNS[design], people, parts))


@kept
def null_study(design, number, n_genes):
    """A row for each test of each gene, and for each site alone."""
    tables = []
    for fit in fits(design, number, n_genes):
        cap = max_maf(fit.reads.alt.shape[1])
        genes, large = fit.test_each(cap), replace(fit, gene=fit.gene // JOINED).test_each(cap)
        genes = genes[genes.status != "no site has reads in both arms"]
        recessive = fit.test_each(RECESSIVE_MAF, inheritance="recessive").dropna(subset="ltt_p")
        single = pd.DataFrame({"p": fit.site_p_values(), "carriers": fit.site_carriers})
        tables += [
            genes.melt("carriers", TESTS, "test", "p"),
            large.add_prefix("large_").melt(value_vars=LARGE, var_name="test", value_name="p"),
            recessive[["carriers"]].assign(test="recessive_p", p=recessive.ltt_p),
            single.dropna().assign(test="single_p"),
        ]
    return pd.concat(tables).assign(design=design)


def rates(results):
    """One test's rates on one design. A star marks a bound missed by more than chance explains."""
    p, many = results.p.dropna(), results.p[results.carriers >= MANY_CARRIERS]
    row = {"tested": len(p), "silent": (results.p.isna() & (results.carriers >= 3)).sum()}
    for level, most in MOST.items():
        missed = binom.sf((p < level).sum() - 1, len(p), most * level) < 0.025
        row[level] = f"{(p < level).mean() / level:.2f}" + "*" * int(missed)
    row["20+ carriers"] = len(many)
    for level, least in LEAST.items():
        missed = binom.cdf((many < level).sum(), len(many), least * level) < 0.025
        row[f"{level} in those"] = f"{np.mean(many < level) / level:.2f}" + "*" * int(missed)
    return pd.Series(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=[*DESIGNS, *REAL_DESIGNS])
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    size = min(options.genes, GENES_A_STUDY)
    studies = [
        (design, number, size)
        for number in range(options.genes // size)
        for design in options.designs
    ]
    if REAL_DESIGNS.keys() & options.designs:
        exons()  # Or each process would write its cache at once.
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pd.concat(pool.map(null_study, *zip(*studies, strict=True)))
    print(results.groupby(["design", "test"], sort=False).apply(rates).to_string())
    print(results.groupby("test", sort=False).apply(rates).to_string())
