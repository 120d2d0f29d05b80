"""What discovery and matrix assembly cost for a shard of a simulated exome, as people grow tenfold.

    python benchmarks/discovery.py [--genes 100] [--people 20000] [--depth 30]

100 genes are a shard of an exome at 20,000 people. Beyond 5,000 people, stores are used again.
"""

import argparse
import resource
import time
from itertools import cycle, islice

import numpy as np
import pandas as pd
from timing import WORK

from readtrend.matrices.from_counts import assemble_from_counts
from readtrend.simulate.exome import SimulatedExome
from readtrend.variants.discover import discover_sites

DISTINCT_PEOPLE = 5000


def measure(stores, regions, work):
    """The sites found, and the CPU seconds of discovery and of assembly."""
    reference, batch = work / "genome.fa", np.arange(len(stores)) % 2
    start = time.process_time()
    sites = discover_sites(stores, regions, reference).assign(excluded="")
    discovered = time.process_time()
    assemble_from_counts({work / "matrices.arrow": sites}, regions, stores, batch, reference)
    return sites, discovered - start, time.process_time() - discovered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=100)
    parser.add_argument("--people", type=int, default=20_000)
    parser.add_argument("--depth", type=float, default=30)
    args = parser.parse_args()
    work = WORK / f"discovery-{args.genes}-{args.depth:g}"
    exome = SimulatedExome(args.genes, min(args.people, DISTINCT_PEOPLE), args.depth)
    exome.genome.write(work)
    regions = pd.read_table(work / "exons.bed", names=["chrom", "start", "end", "gene"])
    regions.iloc[:, :3].to_csv(work / "targets.bed", sep="\t", header=False, index=False)
    paths = list(islice(cycle(exome.write_stores(work, work / "targets.bed")), args.people))
    true = {
        population.variant(index, exome.genome, contig)
        for contig, population in exome.populations.items()
        for index in range(len(population.position))
    }

    measure(paths[:2], regions, work)  # Loads the kernels.
    print("| people | sites | false sites | discovery, s | assembly, s | peak MB |")
    print("|---|---|---|---|---|---|")
    for people in (args.people // 10, args.people):
        sites, discovery, assembly = measure(paths[:people], regions, work)
        found = set(zip(sites.chrom, sites.pos - 1, sites.ref, sites.alt, strict=True))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"| {people:,} | {len(found):,} | {len(found - true):,} "
            f"| {discovery:.1f} | {assembly:.1f} | {megabytes} |"
        )


if __name__ == "__main__":
    main()
