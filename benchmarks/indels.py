"""Indels of 1 to 20 bases, in and out of repeats, from simulated reads that bwa aligned.

    python benchmarks/indels.py [--null-genes 20000]

Needs bwa and samtools. Prints the accuracy of genotypes at 30x, and the false-positive rates of
null genes when one arm has reads of 76 bases and the other of 150.
"""

import argparse
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from timing import WORK

from readtrend import Cohort
from readtrend.counts.count import count_person
from readtrend.counts.header import Filters
from readtrend.counts.layout import read_layout
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.from_counts import assemble_from_counts
from readtrend.pipeline.select_sites import repeat_lengths
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Gene, Genome, Variant, random_bases
from readtrend.simulate.reads import Sequencing
from readtrend.variants.alleles import normalise
from readtrend.variants.discover import discover_sites

FOLDER = WORK / "indels"
REFERENCE = FOLDER / "genome.fa"
DEPTH = 30
LOCUS_BASES = 1000
SITES_A_GENE, GENES_AT_ONCE = 10, 500
ALLELE = ["chrom", "pos", "ref", "alt"]


def draw_loci(rng):
    """A genome with one indel in each gene: two of each length, kind and context."""
    bases, genes, rows = "", [], []
    for length, kind, context, _ in product(
        range(1, 21), ["insertion", "deletion"], ["unique", "repeat"], range(2)
    ):
        changed = tract = random_bases(length, rng)
        if context == "repeat":
            # Homopolymers and short tandem repeats; the shorter allele has 6 to 16 bases of them.
            unit = random_bases(rng.choice([n for n in range(1, 7) if length % n == 0]), rng)
            changed = unit * (length // len(unit))
            tract = changed + unit * -(-rng.integers(6, 17) // len(unit))
        bases += random_bases(LOCUS_BASES // 2, rng)
        position, anchor = len(bases), bases[-1]
        bases += tract[length * (kind == "insertion") :] + random_bases(LOCUS_BASES // 2, rng)
        ref, alt = (anchor, anchor + changed) if kind == "insertion" else (anchor + changed, anchor)
        allele = normalise(position, ref, alt, lambda a, b, bases=bases: bases[a:b])
        genes.append(Gene(str(len(genes)), "chr1", np.array([[position - 30, position + 50]])))
        rows.append(("chr1", *allele, length, kind, context))
    return Genome({"chr1": bases}, genes), pd.DataFrame(
        rows, columns=[*ALLELE, "length", "kind", "context"]
    )


def run(*command):
    subprocess.run([*map(str, command)], check=True, capture_output=True, cwd=FOLDER)


def align(bam, genome, truth, genotype, sequencing, rng):
    """Sequence a person, forget where the reads came from, and let bwa place them."""
    variants = [Variant(c, pos - 1, ref, alt) for c, pos, ref, alt in truth[ALLELE].to_numpy()]
    carried = list(zip(variants, genotype, strict=True))
    write_person(FOLDER / "true.bam", genome, carried, sequencing, rng)
    run("samtools", "sort", "-n", "-u", "-o", "named.bam", "true.bam")
    run("samtools", "fastq", "-1", "1.fq", "-2", "2.fq", "named.bam")
    run("bwa", "mem", "-o", "aligned.sam", REFERENCE, "1.fq", "2.fq")
    run("samtools", "sort", "-l", "1", "-o", bam, "aligned.sam")
    run("samtools", "index", bam)


def count_after_bwa(name, genome, truth, genotype, read_length, depth):
    """A person's store. Their alignment is kept for the next run."""
    bam, store = FOLDER / f"{name}.bam", FOLDER / f"{name}.counts"
    if not Path(f"{bam}.bai").exists():
        sequencing = Sequencing(depth, read_length, fragment_length=2 * read_length + 50)
        align(bam, genome, truth, genotype, sequencing, np.random.default_rng(list(name.encode())))
    count_person(name, [bam], REFERENCE, read_layout(FOLDER / "targets.bed"), Filters(), store)
    return store


def assemble(sites, regions, stores):
    batch = np.zeros(len(stores), dtype=int)
    assemble_from_counts(
        {FOLDER / "matrices.arrow": sites.assign(excluded="")}, regions, stores, batch, REFERENCE
    )
    with MatrixFile(FOLDER / "matrices.arrow") as matrices:
        return matrices.reads(slice(None)), matrices.marks(slice(None))


def accuracy(genome, truth, regions, rng, people=40):
    """A row for each carrier, who is called wrongly also if the site is not discovered."""
    read_length = np.repeat([100, 150], people // 2)
    genotypes = np.zeros((len(truth), people), dtype=int)
    for row in genotypes:
        row[rng.choice(people, 6, replace=False)] = [1, 1, 1, 1, 1, 1 + (rng.random() < 0.3)]
    stores = [
        count_after_bwa(f"person{i}", genome, truth, genotypes[:, i], n, DEPTH)
        for i, n in enumerate(read_length.tolist())
    ]
    sites = discover_sites(stores, regions, REFERENCE)
    indel = (sites.ref.str.len() != sites.alt.str.len()).to_numpy()
    reads, marks = assemble(sites, regions, stores)
    repeat = repeat_lengths(sites.assign(excluded=""), REFERENCE)
    known = {"indel": indel, "repeat": repeat, "marks": marks}
    cohort = Cohort(*reads, read_length == 100, **known)
    calls = np.argmax(cohort.gene(*reads, **known).posteriors().genotypes, axis=-1)
    row = pd.MultiIndex.from_frame(sites).get_indexer(pd.MultiIndex.from_frame(truth[ALLELE]))
    called = np.where(row[:, None] >= 0, calls[row], 0)
    false_calls = np.count_nonzero(called[genotypes == 0])
    print(f"Discovered: {np.sum(row >= 0)} of {len(truth)} indels, and {len(sites)} sites in all")
    print(f"Non-carriers called as carriers: {false_calls} of {np.sum(genotypes == 0):,}")
    site, person = np.nonzero(genotypes)
    return truth.iloc[site].assign(
        read_length=read_length[person],
        right=(called == genotypes)[site, person],
        lengths=lambda t: pd.cut(t.length, [0, 5, 10, 15, 20]),
    )


def null_p_values(genome, truth, regions, n_genes, rng, arm=500, deep=400):
    """Test null genes whose counts are drawn at the rates that bwa's alignments gave.

    Fragments are independent, so one deep person for each homozygote and read length gives the
    alternate and informative reads to expect of anybody, at every indel.
    """
    stores = [
        count_after_bwa(f"deep{n}.{copies}", genome, truth, [copies] * len(truth), n, deep)
        for n, copies in product([150, 76], [0, 2])
    ]
    alt, depth = (counts.reshape(-1, 2, 2) for counts in assemble(truth, regions, stores)[0])
    rates = np.stack([alt, depth - alt]) * DEPTH / deep
    case, repeats = np.arange(2 * arm) < arm, repeat_lengths(truth.assign(excluded=""), REFERENCE)

    def draw(n_sites):
        loci = rng.integers(len(truth), size=n_sites)
        share = rng.binomial(2, 10 ** rng.uniform(-3.5, -2, (n_sites, 1)), (n_sites, 2 * arm)) / 2
        without, with_indel = np.moveaxis(rates[:, loci][:, :, case.astype(int)], -1, 0)
        alt, rest = rng.poisson(without + share * (with_indel - without))
        seen = alt.any(axis=1)
        return (
            alt[seen],
            (alt + rest)[seen],
            repeats[loci[seen]],
            np.flatnonzero(seen) // SITES_A_GENE,
        )

    *reads, repeat, _ = draw(3000)
    cohort, results = Cohort(*reads, case, indel=True, repeat=repeat), []
    for _ in range(n_genes // GENES_AT_ONCE):
        *reads, repeat, gene = draw(GENES_AT_ONCE * SITES_A_GENE)
        results.append(cohort.gene(*reads, indel=True, repeat=repeat, gene=gene).test_each())
    return pd.concat(results).query("status == 'ok'").filter(regex="_p$")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null-genes", type=int, default=20_000)
    null_genes = parser.parse_args().null_genes
    rng = np.random.default_rng(1)
    genome, truth = draw_loci(rng)
    genome.write(FOLDER)
    run("bwa", "index", REFERENCE)
    regions = pd.read_table(FOLDER / "exons.bed", names=["chrom", "start", "end", "gene"])
    regions.iloc[:, :3].to_csv(FOLDER / "targets.bed", sep="\t", header=False, index=False)

    carriers = accuracy(genome, truth, regions, rng)
    print(f"Right genotype: {carriers.right.mean():.1%} of {len(carriers)} carriers")
    for by in ["read_length", "context", ["kind", "lengths"]]:
        print(carriers.groupby(by).right.agg(["mean", "size"]).round(3))
    p = null_p_values(genome, truth, regions, null_genes, rng)
    print(f"False positives over nominal, in {len(p):,} null genes")
    print(pd.DataFrame({level: (p < level).mean() / level for level in (0.05, 0.001)}).round(2))


if __name__ == "__main__":
    main()
