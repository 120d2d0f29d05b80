"""CPU time of LTT, posteriors, SKAT and CMAT together, beside R's SKATBinary_Robust alone.

python benchmarks/statistics_speed.py [--genes 100]

Needs Rscript with the SKAT package on PATH. R is given the true genotypes, already in memory.
"""

import argparse
import time

import numpy as np
import pandas as pd
from r_skat import r_skat
from simulated import learn, simulate_study

from readtrend.api import Gene
from readtrend.simulate.scenario import Arm, Scenario


def study(people=2000, sites=50, depth=30, migrants=0.0):
    cases, controls = (Arm(people // 2, depth, migrants=m) for m in (migrants, migrants / 2))
    return Scenario(cases, controls, (sites, sites))


STUDIES = {
    "2,000 people, 50 sites, 30x": study(),
    "at 4x": study(depth=4),
    "with a covariate": study(migrants=0.6),
    "200 people, 10 sites": study(200, 10),
    "20,000 people": study(20_000),
}


def milliseconds(work, genes):
    work(genes[0])  # Loads the compiled code.
    start = time.process_time()
    for gene in genes:
        work(gene)
    return 1000 * (time.process_time() - start) / len(genes)


def measure(scenario, n_genes):
    people, genes = simulate_study(scenario, n_genes, seed=1)
    genes = list(genes)
    cohort = learn(scenario, people, [gene.reads for gene in genes])

    def analyse(gene):
        fit = cohort.gene(*gene.reads)
        return fit.test(0.5), fit.posteriors().genotypes

    ours = milliseconds(analyse, genes)
    single = milliseconds(Gene.site_p_values, [cohort.gene(*gene.reads) for gene in genes])
    covariate = people.ancestry if people.ancestry.any() else None
    in_r = r_skat([gene.genotype for gene in genes], people.case, covariate)
    theirs = 1000 * np.mean(in_r.seconds)
    return {
        "readtrend ms": ours,
        "R ms": theirs,
        "ratio": theirs / ours,
        "single variants ms": single,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=100)
    n_genes = parser.parse_args().genes
    table = {
        name: measure(scenario, n_genes // max(scenario.cases.people // 2000, 1))
        for name, scenario in STUDIES.items()
    }
    print(pd.DataFrame(table).T.round(1).to_string())
