"""PS4: the command's speed, and how often reads earn evidence that true genotypes do not.

python benchmarks/ps4.py speed
python benchmarks/ps4.py reads --genes 2000
"""

import argparse
import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import fitted_genes, simulate_study

from readtrend.arrays import Reads
from readtrend.ltt.hard_calls import called
from readtrend.ps4.evidence import ps4_evidence
from readtrend.ps4.from_reads import weigh_variants
from readtrend.simulate.designs import DESIGNS

WORK = Path(__file__).parent / "work" / "ps4"
ROWS = 100_000
MODERATE = 2


def command_seconds(*arguments):
    """The least CPU time of three runs, start-up included."""

    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [Path(sys.executable).with_name("readtrend"), "ps4", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(3))


def speed():
    one = ["--case-carriers=5", "--cases=10000", "--control-carriers=1", "--controls=10000"]
    print(f"one variant: {command_seconds(*one):.2f} s")

    rng = np.random.default_rng(1)
    WORK.mkdir(parents=True, exist_ok=True)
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
        ).to_csv(WORK / "counts.tsv", sep="\t", index=False)
        seconds = command_seconds("--table", WORK / "counts.tsv")
        print(f"{ROWS:,} rows of up to {most:,} carriers: {seconds:.2f} s")

    case = np.arange(2000) < 1000
    carrier = (rng.random((500, 2000)) < 0.002).astype(np.float32)
    sensitivity = rng.random(carrier.shape, np.float32)
    start = time.process_time()
    for _ in range(200):
        weigh_variants(carrier, sensitivity, case, np.arange(2000) // 500)
    print(f"from reads, 100,000 sites by 2,000 people: {time.process_time() - start:.2f} s")


def evidence_by_variant(scenario, n_genes, odds_ratio):
    """Each variant's applied points from reads, from hard calls and from true genotypes."""
    people, genes = simulate_study(scenario, n_genes, seed=1, odds_ratio=odds_ratio)
    case = people.case

    def from_counts(carrier):
        counts = carrier[:, case].sum(1), case.sum(), carrier[:, ~case].sum(1), (~case).sum()
        return ps4_evidence(*counts).evidence_points

    for gene, fitted in fitted_genes(scenario, people, genes):
        found = fitted.posteriors()
        flipped = gene.genotype.mean(axis=1, keepdims=True) > 1
        carrier = np.where(flipped, gene.genotype < 2, gene.genotype > 0)
        alt, depth = gene.reads
        minor = np.where(flipped, depth - alt, alt)
        yield np.column_stack(
            [
                weigh_variants(found.carrier, found.sensitivity, case, case).ps4_evidence_points,
                from_counts(called(Reads(minor, depth))),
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "reads"])
    parser.add_argument("--genes", type=int, default=2000, help="genes in the null study")
    args = parser.parse_args()
    if args.part == "speed":
        speed()
    else:
        reads(args.genes)
