"""Power of the LTT, and coverage of its intervals, when every gene is associated.

python benchmarks/power.py [--genes 1500]
"""

import argparse

import numpy as np
import pandas as pd
from simulated import fitted_genes, simulate_study

from readtrend.genotypes.hard_calls import called
from readtrend.results.hard_calls import hard_call_p
from readtrend.simulate.scenario import Arm, Scenario

ALPHA = 0.005
GENES = {"sites": (4, 24), "frequency": (0.0003, 0.005)}
STUDIES = {
    "4x, error 0.001": (Scenario(Arm(depth=4), Arm(depth=4), **GENES), 2.5),
    "4x, error 0.005": (Scenario(*[Arm(depth=4, error=0.005)] * 2, **GENES), 2.5),
    "30x": (Scenario(Arm(), Arm(), **GENES), 2.5),
    "4x cases, 30x controls": (Scenario(Arm(depth=4, error=0.003), Arm(), **GENES), 2.5),
    "30x, 1 case to 10": (Scenario(Arm(people=100), Arm(people=1000), **GENES), 4.0),
}


def called_carriers(genes, case):
    """Genes by (controls, cases)."""
    first = np.flatnonzero(np.diff(genes.gene, prepend=-1))
    carrier = np.logical_or.reduceat(called(genes.reads), first)
    return carrier @ np.column_stack([~case, case]).astype(int)


def measure(scenario, odds_ratio, n_genes):
    people, parts = simulate_study(scenario, n_genes, seed=1, odds_ratio=odds_ratio)
    parts = list(parts)
    from_reads, from_truth = (
        pd.concat(fit.test_each(0.5) for _, fit in fitted_genes(scenario, people, some))
        for some in (parts, [genes.with_true_genotypes() for genes in parts])
    )
    calls = np.vstack([called_carriers(genes, people.case) for genes in parts])
    tested = from_reads.dropna(subset="odds_ratio")
    return {
        "odds ratio": odds_ratio,
        "LTT": np.mean(from_reads.ltt_p < ALPHA),
        "hard calls": np.mean(hard_call_p(calls, people.case) < ALPHA),
        "true genotypes": np.mean(from_truth.ltt_p < ALPHA),
        "median estimate": tested.odds_ratio.median(),
        "coverage": np.mean((tested.ci_lower < odds_ratio) & (odds_ratio < tested.ci_upper)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=1500)
    n_genes = parser.parse_args().genes
    table = pd.DataFrame({name: measure(*study, n_genes) for name, study in STUDIES.items()}).T
    table["LTT / hard calls"] = table["LTT"] / table["hard calls"]
    table["LTT / true genotypes"] = table["LTT"] / table["true genotypes"]
    print(table.round(3).to_string())
