"""The combined test at the exome-wide threshold, over millions of null sets of sites.

python benchmarks/threshold.py [--sets 4000000] [--jobs 2]

Reads are costly to simulate, so each study's rare sites are dealt into new sets many times, in
runs of three so that some linkage is kept.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from simulated import fitted_genes, kept, simulate_study

from readtrend.association.analysis import Analysis, with_tests
from readtrend.association.scores import Sets
from readtrend.association.trend import EXOME_WIDE_P, linear_p
from readtrend.simulate.designs import DESIGNS

SCENARIO = DESIGNS["everything"]
GENES, DEALS, RUN, RUNS_A_SET = 4000, 50, 3, 4
LEVELS = 1e-3, 1e-4, 1e-5, EXOME_WIDE_P


@kept
def dealt_study(number):
    """How many sets have each test below each level."""
    rng, tables = np.random.default_rng(number), []
    for _, fit in fitted_genes(SCENARIO, *simulate_study(SCENARIO, GENES, [1, number])):
        evidence = fit.evidence.of_sites(fit.evidence.rare_enough(0.01))
        analysis, n_sites = (
            Analysis(fit.method, evidence, fit.trait.null, None),
            len(evidence[0][0]),
        )
        for _ in range(DEALS):
            run = (np.arange(n_sites) + rng.integers(RUN)) // RUN
            label = rng.permutation(run[-1] + 1)[run] // RUNS_A_SET
            sets = Sets.of(label, np.ones(n_sites, bool), label.max() + 1)
            p = linear_p(analysis.pooled(sets), analysis.null)
            others = analysis.weighted(sets, np.full(n_sites, np.nan))
            tables.append(pd.DataFrame({"ltt_p": p} | with_tests(p, others, fit.method.combined)))
    p = pd.concat(tables)
    return pd.DataFrame([{"level": level, "sets": len(p), **(p < level).sum()} for level in LEVELS])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=4_000_000)
    parser.add_argument("--jobs", type=int, default=2)
    options, studies = parser.parse_args(), []
    with ProcessPoolExecutor(options.jobs) as pool:
        while sum(study.sets[0] for study in studies) < options.sets:
            studies += pool.map(dealt_study, range(len(studies), len(studies) + options.jobs))
    hits = pd.concat(studies).groupby("level", sort=False).sum()
    print(hits.assign(expected=hits.sets * hits.index).round(1).to_string())
    print("combined_p by study:", [int(study.combined_p.iloc[-1]) for study in studies])
