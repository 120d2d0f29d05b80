"""The published model: agreement with brute force, and cost by size of gene and depth.

python benchmarks/published.py agreement --genes 300
python benchmarks/published.py cost
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np
from simulated import simulate_study

from readtrend.arrays import take
from readtrend.published.fit import fit_published, fit_published_sites
from readtrend.simulate.scenario import Arm, Scenario

# People, sites, depth and genes. Peak memory never falls, so the largest come last.
SIZES = [
    (1000, 20, 30, 30),
    (1000, 20, 8, 30),
    (1000, 20, 4, 30),
    (1000, 200, 30, 2),
    (300, 200, 4, 3),
    (200, 2000, 8, 1),
    (2000, 2000, 30, 1),
]


def study(n_people, n_sites, depth, n_genes):
    arm = Arm(people=n_people // 2, depth=depth)
    frequency = (0.0002, 0.01) if n_sites < 100 else (0.0001, 0.002)
    people, (genes,) = simulate_study(Scenario(arm, arm, (n_sites, n_sites), frequency), n_genes, 1)
    return people.case, [take(genes.reads, genes.gene == number) for number in range(n_genes)]


def agreement(n_genes):
    """Other genes than the tests draw, and more starts for the brute force."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from published_oracle import brute_force_loglik, random_gene

    excess, seconds = np.empty((n_genes, 2)), np.zeros(2)
    for number in range(n_genes):
        rng = np.random.default_rng([2012, number])
        reads, case = random_gene(rng)
        start = time.process_time()
        fit = fit_published(reads, case, seed=1)
        middle = time.process_time()
        brute = [brute_force_loglik(reads, case, model, rng, starts=10) for model in (False, True)]
        seconds += middle - start, time.process_time() - middle
        excess[number] = np.subtract([fit.null_loglik, fit.alt_loglik], brute)

    print("| hypothesis | within 0.001 | higher | lower | largest shortfall |")
    print("|---|---|---|---|---|")
    for name, gap in zip(["null", "alternative"], excess.T, strict=True):
        counts = np.sum([abs(gap) <= 0.001, gap > 0.001, gap < -0.001], axis=1)
        print("|", " | ".join([name, *map(str, counts), f"{-gap.min():.2g}"]), "|")
    print("CPU seconds: {:.0f}, and {:.0f} by brute force".format(*seconds))


def cost():
    case, (reads,) = study(1000, 20, 30, 1)
    fit_published(reads, case, seed=1)  # loads the kernels
    start = time.process_time()
    fit_published_sites(reads, case, seed=1)
    print(f"a site alone, 1,000 people: {(time.process_time() - start) / 20:.3f} s")

    print("| people | sites | depth | seconds a gene | peak MB | largest change with the seed |")
    print("|---|---|---|---|---|---|")
    for size in SIZES:
        case, genes = study(*size)
        start = time.process_time()
        fits = [[fit_published(reads, case, seed=seed) for reads in genes] for seed in (1, 2)]
        seconds = (time.process_time() - start) / (2 * len(genes))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        change = max(abs(a.statistic - b.statistic) for a, b in zip(*fits, strict=True))
        row = *size[:3], f"{seconds:.2g}", peak, f"{change:.4f}"
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["agreement", "cost"])
    parser.add_argument("--genes", type=int, default=300, help="genes to compare")
    args = parser.parse_args()
    if args.part == "agreement":
        agreement(args.genes)
    else:
        cost()
