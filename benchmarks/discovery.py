"""What discovery finds, and what it and matrix assembly cost, for a shard of a simulated exome.

    python benchmarks/discovery.py [--genes 200] [--people 2000] [--depth 30]

200 genes are a hundredth of an exome.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.matrices.file import MatrixFile
from readtrend.matrices.from_counts import assemble_from_counts
from readtrend.simulate.exome import SimulatedExome
from readtrend.simulate.study import name_people
from readtrend.sites.discover import discover_sites


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=200)
    parser.add_argument("--people", type=int, default=2000)
    parser.add_argument("--depth", type=float, default=30)
    args = parser.parse_args()
    work = Path(__file__).parent / "work" / f"discovery-{args.genes}-{args.people}-{args.depth:g}"
    exome = SimulatedExome(args.genes, args.people, args.depth)
    exome.genome.write(work)
    regions = pd.read_table(work / "exons.bed", names=["chrom", "start", "end", "gene"])
    regions.iloc[:, :3].to_csv(work / "targets.bed", sep="\t", header=False, index=False)
    stores = {sample: work / "stores" / f"{sample}.arrow" for sample in exome.people}
    exome.write_stores(work / "targets.bed", stores)
    paths, case = list(stores.values()), np.array(list(exome.people.values()))

    for n in (2, len(paths)):  # The first round loads the kernels.
        start = time.process_time()
        sites = discover_sites(paths[:n], regions, work / "genome.fa").assign(excluded="")
        discovered = time.process_time()
        assemble_from_counts(sites, regions, paths[:n], case[:n], work / "genome.fa", work / "m.h5")
        assembled = time.process_time()
    print(f"Discovery {discovered - start:.1f} and assembly {assembled - discovered:.1f} CPU s")

    true = {
        population.variant(index, exome.genome, contig)
        for contig, population in exome.populations.items()
        for index in range(len(population.position))
    }
    found = zip(sites.chrom, sites.pos - 1, sites.ref, sites.alt, strict=True)
    print(f"{len(sites):,} sites, of which {sum(site not in true for site in found):,} are false")


if __name__ == "__main__":
    main()
