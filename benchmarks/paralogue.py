"""False positives from a paralogue that the reference lacks, with reads aligned by bwa.

    python benchmarks/paralogue.py [--genes 1000] [--people 100] [--depth 30]

Cases have reads of 76 bases and controls of 150. Each gene has a copy elsewhere, of its exon and
50 to 200 bases on each side, that differs at 1% to 8% of its bases. 5% to 50% of people have it,
on one chromosome or both. It is captured in both arms, or in cases alone. No gene is associated.

bwa aligns one deep pool of the copies' reads for each arm, from which each person's are drawn.
The reads of the genes themselves, which it would place as they were simulated, are not realigned.
"""

import argparse
import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pysam
from timing import WORK
from workflow_run import run_workflow

from readtrend.counts.block import Counts
from readtrend.counts.container import read_header
from readtrend.counts.gather import read_manifest
from readtrend.counts.store import Stores, write_store
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Genome, Variant, as_numbers, draw_genome, random_bases
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import name_people

READS = {True: (76, 200), False: (150, 350)}
"""The lengths of reads and of fragments, in cases and in controls."""
DIVERGENCES = 0.01, 0.02, 0.04, 0.08
POOL_DEPTH = 60
MIXED = "both arms, with controls counted as version 1 did"
AS_GIVEN = {"ancestry": 0, "relatives": "keep", "max_contamination": 1}
"""Here nearly all common sites are false, and would pass for a difference in ancestry."""
TRUE_SITES, TRUE_FREQUENCY = 6, 0.012
ALIGN = """
set -eo pipefail
samtools collate -uO copies.bam | samtools fastq - |
    bwa mem -p -I {fragment},{spread} genome.fa - | samtools view -uF4 | samtools sort -o {output}
"""


def with_paralogues(genome, divergences, rng):
    """A genome in which only the genes and their flanks are like those of the reference."""
    ((contig, bases),) = genome.contigs.items()
    reference, copy = as_numbers(bases), as_numbers(random_bases(len(bases), rng)).copy()
    for (start, end), divergence in zip(genome.exons(contig), divergences, strict=True):
        like = np.arange(start - rng.integers(50, 200), end + rng.integers(50, 200))
        changes = (rng.random(len(like)) < divergence) * rng.integers(1, 4, len(like))
        copy[like] = (reference[like] + changes) % 4
    return Genome({contig: "".join(np.array([*"ACGT"])[copy])}, genome.genes)


def aligned_pool(folder, copies, case):
    """The reads, with the gene of each and a number that mates share."""
    (length, fragment), pool = READS[case], folder / f"pool-{READS[case][0]}.bam"
    if not pool.exists():
        sequencing, rng = Sequencing(POOL_DEPTH, length, fragment), np.random.default_rng(length)
        write_person(folder / "copies.bam", copies, [], sequencing, rng)
        script = ALIGN.format(fragment=fragment, spread=fragment // 5, output=pool)
        subprocess.run(["bash", "-c", script], cwd=folder, check=True, capture_output=True)
    with pysam.AlignmentFile(str(pool)) as file:
        reads = list(file)
    fragments = defaultdict(lambda: len(fragments))
    middles = copies.exons("chr1").mean(axis=1)
    gene = np.searchsorted((middles[1:] + middles[:-1]) / 2, [r.reference_start for r in reads])
    return reads, gene, np.array([fragments[read.query_name] for read in reads])


def write_people(folder, genome, copies, people, depth, rng):
    bases, exons = genome.contigs["chr1"], genome.exons("chr1")
    places = np.unique(rng.integers(*exons.T, (TRUE_SITES, len(exons)))).tolist()
    variants = [Variant("chr1", at, bases[at], "AC"[bases[at] == "A"]) for at in places]
    having, dose = rng.uniform(0.05, 0.5, len(exons)), rng.integers(1, 3, len(exons))
    header = {"HD": {"SO": "coordinate"}, "SQ": [{"SN": "chr1", "LN": len(bases)}]}
    for arm in True, False:
        reads, gene, fragment = aligned_pool(folder.parent, copies, arm)
        for sample in (sample for sample, case in people.items() if case == arm):
            carried = np.flatnonzero(rng.random(len(variants)) < 2 * TRUE_FREQUENCY)
            genotypes, own = [(variants[site], 1) for site in carried], folder / f"{sample}.bam"
            write_person(own, genome, genotypes, Sequencing(depth, *READS[arm]), rng)
            share = (rng.random(len(exons)) < having) * dose * depth / 2 / POOL_DEPTH
            drawn = np.flatnonzero(rng.random(fragment.max() + 1)[fragment] < share[gene])
            with pysam.AlignmentFile(f"{own}.copies.bam", "wb0", header=header) as file:
                for row in drawn.tolist():
                    file.write(reads[row])
            pysam.index(f"{own}.copies.bam")
    rows = [
        (s, int(case), f"{s}.bam{x}") for s, case in people.items() for x in ("", ".copies.bam")
    ]
    sheet = pd.DataFrame(rows, columns=["sample", "status", "alignment"])
    sheet.to_csv(folder / "samples.csv", index=False)


def controls_without_marks(folder):
    """Rows of the sheet for the last run's controls, with stores like those of version 1."""
    rows = []
    for sample, path in read_manifest(folder / "results/work/counts/manifest.json").items():
        if sample.startswith("control"):
            store, header = Stores([path]), partial(replace, read_header(path), counting=1)
            counts = (Counts(*block[:4]) for block in store.counts(0, range(len(store.layout))))
            write_store(folder / f"{sample}.counts", store.layout, counts, header)
            rows.append({"sample": sample, "status": 0, "alignment": f"{sample}.counts"})
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("--depth", type=int, default=30)
    args, rng = parser.parse_args(), np.random.default_rng(1)
    root = WORK / f"paralogue-{args.genes}"
    folder = root / f"{args.people}x{args.depth}"
    genome = draw_genome(args.genes, 1, (1, 1), 100, rng)
    divergences = np.resize(DIVERGENCES, args.genes)
    copies = with_paralogues(genome, divergences, rng)
    if not (root / "genome.fa.sa").exists():
        genome.write(root)
        subprocess.run(["bwa", "index", root / "genome.fa"], check=True, capture_output=True)
    if not (folder / "samples.csv").exists():
        people = name_people(args.people // 2, args.people // 2)
        write_people(folder, genome, copies, people, args.depth, rng)

    sheet = pd.read_csv(folder / "samples.csv")
    in_controls = (sheet["status"] == 0) & sheet["alignment"].str.contains("copies")
    names = [gene.name for gene in genome.genes]
    designs = {"cases alone": sheet[~in_controls], "both arms": sheet, MIXED: sheet}
    for design, rows in designs.items():
        if design == MIXED:
            rows = pd.concat([sheet[sheet["status"] == 1], controls_without_marks(folder)])
        rows.to_csv(folder / "design.csv", index=False)
        files = {"samples": "design.csv", "genes": "../exons.bed", "reference": "../genome.fa"}
        genes = run_workflow(folder, **files, masks={"all": {"max_maf": 0.5}}, people=AS_GIVEN)
        genes = genes.set_index("gene").reindex(names)
        p, table = genes["combined_p"], genes[["case_carriers", "control_carriers"]]
        table = table.assign(tested=p.notna(), below_5_percent=p < 0.05, exome_wide=p < 2.5e-6)
        print(f"\nIn {design}: {(p.dropna() < 0.05).mean() / 0.05:.2f} times nominal at 0.05")
        print(table.groupby(divergences).sum().round().rename_axis("divergence").to_string())


if __name__ == "__main__":
    main()
