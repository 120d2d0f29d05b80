"""CPU time of whole runs from a VCF with noisy reads, beside R's SKATBinary_Robust alone.

    python benchmarks/whole_runs.py {noisy,real,batches} [--genes 2000] [--beside READTREND]

1,000 people: cases at 8x, controls at 35x, errors that vary by site and person, 2% hot spots.
`real` has genotypes of the 1000 Genomes Project. `batches` varies the noisy study.
R needs the SKAT package. It is given the true genotypes of 100 of the genes, already in memory.
`--beside` also times another installation of readtrend.
"""

import argparse
import shutil

import numpy as np
import pandas as pd
import pysam
import yaml
from r_skat import r_skat
from real_genotypes import exons
from timing import READTREND, WORK, compile_kernels, print_job_costs, timed

from readtrend.simulate.kit import Kit, Sequencer, discovered

PEOPLE, CANDIDATE_SITES, GENES_FOR_R = 1000, 26, 100
CASE = np.arange(PEOPLE) < PEOPLE // 2
KITS = Kit(35, hot_spots=0.02), Kit(8, hot_spots=0.02)
SAMPLES = [f"S{number:04}" for number in range(PEOPLE)]
HEADER = '##fileformat=VCFv4.2\n##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads">\n'
COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *SAMPLES]


def drawn_genes(n_genes, rng):
    """Each gene's contig, positions and genotypes. Most variants are very rare."""
    for gene in range(n_genes):
        frequency = rng.uniform(0.5**-0.6, 1e-4**-0.6, (CANDIDATE_SITES, 1)) ** (-1 / 0.6)
        pos = 100_000 * (1 + gene) + 70 * np.arange(CANDIDATE_SITES)
        yield 1 + 22 * gene // n_genes, pos, rng.binomial(2, frequency, (len(pos), PEOPLE))


def real_genes(rng):
    panel = exons()
    genotype = panel.genotypes(rng.choice(len(panel.people), PEOPLE, replace=False))
    for rows in panel.genes():
        yield panel.chrom[rows][0], panel.pos[rows], genotype[rows]


def write_study(folder, genes, rng):
    """Write the VCF and the genes, and the true genotypes of some."""
    sequencer, bed, truths = Sequencer(KITS, CASE, rng), [], []
    cell = np.array([[f"{ref},{alt}" for alt in range(600)] for ref in range(600)], dtype=object)
    folder.mkdir(parents=True, exist_ok=True)
    with pysam.BGZFile(str(folder / "reads.vcf.gz"), "wb") as vcf:
        vcf.write((HEADER + "\t".join(COLUMNS) + "\n").encode())
        for number, (chrom, pos, genotype) in enumerate(genes):
            reads = sequencer.reads(genotype, pos // 200)
            found = discovered(reads)
            cells = cell[
                (reads.depth - reads.alt)[found].clip(max=599), reads.alt[found].clip(max=599)
            ]
            for place, row in zip(pos[found], cells, strict=True):
                line = "\t".join([f"{chrom}\t{place}\t.\tA\tG\t.\tPASS\t.\tAD", *row])
                vcf.write(f"{line}\n".encode())
            bed.append(f"{chrom}\t{pos[0] - 1}\t{pos[-1]}\tGENE{number}\n")
            truths.append(genotype[found].astype(np.int8))
    print(f"{len(truths):,} genes of {np.mean([len(gene) for gene in truths]):.1f} sites")
    np.savez(folder / "truths.npz", *truths[:: len(truths) // GENES_FOR_R])
    (folder / "genes.bed").write_text("".join(bed))


def run(folder, program=READTREND, batches=2):
    """The CPU seconds of a first run."""
    sheet = pd.DataFrame({"sample": SAMPLES, "status": np.where(CASE, "case", "control")})
    sheet["batch"] = [f"plate{number * batches // PEOPLE}" for number in range(PEOPLE)]
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    config = {"samples": "samples.tsv", "genes": "genes.bed", "allele_depths": "reads.vcf.gz"}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    shutil.rmtree(folder / "results", ignore_errors=True)
    seconds = timed(program, "run", folder / "config.yaml", "--cores", "1").cpu
    print(f"\n{batches} batches: {seconds:.1f} CPU s")
    print_job_costs(folder / "results")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["noisy", "real", "batches"])
    parser.add_argument("--genes", type=int, default=2000)
    parser.add_argument("--beside", metavar="READTREND")
    args, rng = parser.parse_args(), np.random.default_rng(1)
    folder = WORK / ("whole-real" if args.what == "real" else f"whole-{args.genes}")
    if not (folder / "genes.bed").exists():
        genes = real_genes(rng) if args.what == "real" else drawn_genes(args.genes, rng)
        write_study(folder, genes, rng)
    compile_kernels()

    # The usual study comes last, since further_traits.py takes the sheet that is left.
    many, own = args.what == "batches" and run(folder, batches=500), run(folder)
    if many:
        print(f"500 batches cost {many / own:.2f} times as much as two")
    else:
        n_genes = len((folder / "genes.bed").read_text().splitlines())
        with np.load(folder / "truths.npz") as truths:
            in_r = r_skat([gene for gene in truths.values() if len(gene)], CASE).seconds.mean()
        print(f"A gene costs {1000 * own / n_genes:.1f} ms, and {1000 * in_r:.0f} ms in R")
    if args.beside:
        print(f"{args.beside} takes {run(folder, args.beside) / own:.2f} times as long")


if __name__ == "__main__":
    main()
