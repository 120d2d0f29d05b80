"""False-positive rates of every test on null studies, as multiples of the nominal rate.

python benchmarks/calibration.py [--genes 20000] [--jobs 2] [design ...]

The design with everything together gets ten times as many genes. Finished studies are kept in
benchmarks/work, so an interrupted run resumes.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.stats import binom
from simulated import fitted_genes, max_maf, simulate_study
from timing import WORK
from workflow_run import TESTS

from readtrend.files import atomic
from readtrend.simulate.designs import DESIGNS
from readtrend.sources import PACKAGE, files_digest, imported_sources

GENES_A_STUDY = 10_000
MOST = {0.05: 1.15, 0.001: 1.3, 0.0001: 1.5}
LEAST = 0.7
MANY_CARRIERS = 20
SOURCES = "api.py", "simulate/cohort.py", "simulate/designs.py"
CODE = files_digest({file for name in SOURCES for file in imported_sources(PACKAGE / name)})


def null_study(design, number, n_genes):
    """A row for each test of each gene, and for each site alone."""
    path = WORK / f"null-{CODE}" / f"{design}-{number}-{n_genes}.parquet"
    if not path.exists():
        scenario, rows = DESIGNS[design], []
        people, genes = simulate_study(scenario, n_genes, [zlib.crc32(design.encode()), number])
        for _, fit in fitted_genes(scenario, people, genes):
            result = fit.test(max_maf(people))
            carriers = result.case_carriers + result.control_carriers
            if result.status != "no site has reads in both arms":
                rows += [(test, getattr(result, test), carriers) for test in TESTS]
            for p, carriers in zip(fit.site_p_values(), fit.site_carriers, strict=True):
                rows += [("single_p", p, carriers)] * int(np.isfinite(p))
        with atomic(path) as partial:
            pd.DataFrame(rows, columns=["test", "p", "carriers"]).to_parquet(partial)
    return pd.read_parquet(path).assign(design=design)


def rates(results):
    """One test's rates on one design. A star marks a bound missed by more than chance explains."""
    p = results.p.dropna()
    row = {"tested": len(p), "silent": (results.p.isna() & (results.carriers >= 3)).sum()}
    for level, most in MOST.items():
        hits = (p < level).sum()
        missed = binom.sf(hits - 1, len(p), most * level) < 0.025
        row[level] = f"{hits / len(p) / level:.2f}" + "*" * int(missed)
    many = results.p[results.carriers >= MANY_CARRIERS]
    missed = binom.cdf((many < 0.05).sum(), len(many), LEAST * 0.05) < 0.025
    row["20+ carriers"] = len(many)
    row["0.05 in those"] = f"{(many < 0.05).mean() / 0.05:.2f}" + "*" * int(missed)
    return pd.Series(row)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    size = min(options.genes, GENES_A_STUDY)
    studies = [
        (design, number, size)
        for design in options.designs
        for number in range(options.genes // size * (10 if design == "everything" else 1))
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pd.concat(pool.map(null_study, *zip(*studies, strict=True)))
    print(results.groupby(["design", "test"], sort=False).apply(rates).to_string())
