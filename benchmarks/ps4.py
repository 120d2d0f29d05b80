"""PS4: the command's speed, and how often reads earn evidence that true genotypes do not.

python benchmarks/ps4.py speed
python benchmarks/ps4.py reads --genes 1000
python benchmarks/ps4.py artefacts
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from simulated import fitted_genes, simulate_study
from timing import READTREND, WORK, timed

from readtrend import Cohort
from readtrend.arrays import Reads
from readtrend.genotypes.hard_calls import called
from readtrend.genotypes.patterns import minor_reads
from readtrend.ps4.evidence import ps4_evidence
from readtrend.ps4.from_reads import weigh_variants
from readtrend.simulate.designs import DESIGNS

FOLDER = WORK / "ps4"
ROWS = 100_000
MODERATE = 2


def command_seconds(*arguments):
    """The least CPU time of three runs, start-up included."""
    return min(timed(READTREND, "ps4", *arguments).cpu for _ in range(3))


def speed():
    one = ["--case-carriers=5", "--cases=10000", "--control-carriers=1", "--controls=10000"]
    print(f"one variant: {command_seconds(*one):.2f} s")

    rng = np.random.default_rng(1)
    FOLDER.mkdir(parents=True, exist_ok=True)
    for most in (100, 50_000):
        cases = rng.integers(100_000, 500_000, ROWS)
        carriers = (most ** rng.random(ROWS)).astype(int)
        odds = cases / (1_000_000 - cases) * rng.choice([1, 1, 2, 5], ROWS)
        case_carriers = rng.binomial(carriers, odds / (1 + odds))
        pd.DataFrame(
            {
                "variant": [f"variant {number}" for number in range(ROWS)],
                "case_carriers": case_carriers,
                "cases": cases,
                "control_carriers": carriers - case_carriers,
                "controls": 1_000_000 - cases,
            }
        ).to_csv(FOLDER / "counts.tsv", sep="\t", index=False)
        seconds = command_seconds("--table", FOLDER / "counts.tsv")
        print(f"{ROWS:,} rows of up to {most:,} carriers: {seconds:.2f} s")


def applied_points(fitted):
    """What the workflow reports for some fitted sites."""
    model = fitted.method.read_model
    table = weigh_variants(fitted.evidence, fitted.trait.null, model.batch[model.group])
    return table["ps4_evidence_points"]


def evidence_by_variant(scenario, n_genes, odds_ratio):
    """Each variant's applied points from reads, from hard calls and from true genotypes."""
    people, genes = simulate_study(scenario, n_genes, seed=1, odds_ratio=odds_ratio)
    case = people.case

    def from_counts(carrier):
        counts = carrier[:, case].sum(1), case.sum(), carrier[:, ~case].sum(1), (~case).sum()
        return ps4_evidence(*counts).evidence_points

    for gene, fitted in fitted_genes(scenario, people, genes):
        flipped = gene.genotype.mean(axis=1) > 1
        carrier = np.where(flipped[:, None], gene.genotype < 2, gene.genotype > 0)
        yield np.column_stack(
            [
                applied_points(fitted),
                from_counts(called(minor_reads(gene.reads, flipped))),
                from_counts(carrier),
                carrier.any(axis=1),
            ]
        )


def reads(n_genes):
    everything = DESIGNS["everything"]
    swapped = replace(
        everything,
        cases=replace(everything.cases, depth=everything.controls.depth),
        controls=replace(everything.controls, depth=everything.cases.depth),
    )
    matched = replace(
        everything, cases=replace(everything.cases, migrants=everything.controls.migrants)
    )
    print("Variants with moderate pathogenic evidence or more, from:")
    print("| design | odds ratio | variants | reads | of them, false sites | hard calls | truth |")
    print("|---|---|---|---|---|---|---|")
    for name, scenario, odds_ratio, share in (
        ("everything", everything, 1, 1),
        ("ancestry matched", matched, 1, 0.5),
        ("depths swapped", swapped, 1, 0.3),
        ("ancestry matched", matched, 10, 0.1),
    ):
        points = np.vstack(list(evidence_by_variant(scenario, int(share * n_genes), odds_ratio)))
        reached, real = points[:, :3] >= MODERATE, points[:, 3] > 0
        ours, hard, true = reached.sum(axis=0)
        row = name, odds_ratio, len(points), ours, reached[~real, 0].sum(), hard, true
        print("|", " | ".join(map(str, row)), "|", flush=True)


def artefacts():
    """Sites at which some of 500 cases, and none of 500 controls, show the variant."""
    rng = np.random.default_rng(1)
    case = np.arange(1000) < 500
    balances = 0.05, 0.1, 0.2, 0.3, 0.48

    def sequence(shows, balance, mean_depth):
        depth = rng.poisson(mean_depth, shows.shape)
        return Reads(rng.binomial(depth, np.where(shows, balance, 0.001)), depth)

    print("Of 100 sites, those with moderate pathogenic evidence, by the variant's share of reads:")
    print("| depth | cases that show it |", " | ".join(f"{b:.0%}" for b in balances), "|")
    print("|---" * (2 + len(balances)) + "|")
    for depth in (10, 30, 100):
        ordinary = rng.random((2000, 1000)) < 10 ** rng.uniform(-3, -1.7, (2000, 1))
        cohort = Cohort(*sequence(ordinary, balances[-1], depth), case)
        for share in (0.04, 1):
            shows = case & (rng.random((100, 1000)) < share)
            genes = (cohort.gene(*sequence(shows, balance, depth)) for balance in balances)
            reached = [str((applied_points(gene) >= MODERATE).sum()) for gene in genes]
            print(f"| {depth}x | {share:.0%} |", " | ".join(reached), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "reads", "artefacts"])
    parser.add_argument("--genes", type=int, default=1000, help="genes in the null study")
    args = parser.parse_args()
    {"speed": speed, "reads": lambda: reads(args.genes), "artefacts": artefacts}[args.part]()
