"""CPU time and peak memory of the published model, by size of gene and depth.

python benchmarks/published.py
"""

import resource
import time

from simulated import simulate_study

from readtrend.ltt.published.fit import fit_published, fit_published_sites
from readtrend.simulate.scenario import Arm, Scenario

# People, sites, depth and genes. Peak memory never falls, so the largest come last.
SIZES = [
    (1000, 20, 30, 30),
    (1000, 20, 8, 30),
    (1000, 20, 4, 30),
    (1000, 200, 30, 2),
    (1000, 200, 4, 1),
    (2000, 2000, 30, 1),
]


def study(n_people, n_sites, depth, n_genes):
    arm = Arm(people=n_people // 2, depth=depth)
    frequency = (0.0002, 0.01) if n_sites < 100 else (0.0001, 0.002)
    people, genes = simulate_study(Scenario(arm, arm, (n_sites, n_sites), frequency), n_genes, 1)
    return people.case, [gene.reads for gene in genes]


if __name__ == "__main__":
    case, (reads,) = study(1000, 20, 30, 1)
    fit_published(reads, case, seed=1)  # loads the kernels
    start = time.process_time()
    fit_published_sites(reads, case, seed=1)
    print(f"a site alone, 1,000 people: {(time.process_time() - start) / 20:.3f} s")

    print("| people | sites | depth | seconds a gene | peak MB | converged |")
    print("|---|---|---|---|---|---|")
    for size in SIZES:
        case, genes = study(*size)
        start = time.process_time()
        converged = sum(fit_published(reads, case, seed=1).converged for reads in genes)
        seconds = (time.process_time() - start) / len(genes)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        row = *size[:3], f"{seconds:.3f}", peak, f"{converged} of {len(genes)}"
        print("|", " | ".join(map(str, row)), "|", flush=True)
