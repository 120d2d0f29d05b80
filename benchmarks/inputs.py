"""Time the reading of a GENCODE-sized GTF file and of a cohort's VCF with allele depths.

    python benchmarks/inputs.py [--people 20000] [--records 4000] [--genes 60000]

Imports are not timed. For comparison, bcftools extracts the same AD values and stores nothing.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pysam
from cyvcf2 import VCF
from timing import WORK, timed
from xopen import xopen

from readtrend.files import write_table
from readtrend.pipeline.assemble_matrices import assemble
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.index_sites import index_sites
from readtrend.pipeline.select_sites import select_sites
from readtrend.pipeline.study.check import check_study

SPACING, EXONS, EXON_BASES = 4000, 10, 150
# GENCODE's lines carry about this much beside the names that are read.
OTHER_ATTRIBUTES = 'gene_type "protein_coding"; gene_name "{}"; ' + 'tag "basic_annotation"; ' * 12
VCF_HEADER = "##fileformat=VCFv4.2\n##contig=<ID=chr1>\n" + "".join(
    f"##FORMAT=<ID={key},Number={number},Type={'String' if key == 'GT' else 'Integer'}>\n"
    for key, number in [("GT", 1), ("AD", "R"), ("DP", 1), ("GQ", 1), ("PL", "G")]
)


def write_gtf(path, n_genes):
    """A third of the genes are coding, with five transcripts of ten exons; the rest have one."""
    with xopen(path, "wb", threads=0) as file:
        for gene in range(n_genes):
            kinds, n_transcripts = (["exon", "CDS", "UTR"], 5) if gene % 3 == 0 else (["exon"], 1)
            rest = OTHER_ATTRIBUTES.format(f"GENE{gene}")
            lines = (
                f"chr1\tHAVANA\t{kind}\t{start + 1}\t{start + EXON_BASES}\t.\t+\t0\t"
                f'gene_id "ENSG{gene:011}"; transcript_id "ENST{gene:010}{transcript}"; {rest}\n'
                for transcript in range(n_transcripts)
                for start in gene * SPACING + 300 * np.arange(EXONS)
                for kind in kinds
            )
            file.write("".join(lines).encode())


def write_vcf(path, samples, n_records):
    """Exome-like genotypes, at 50 sites in each coding gene."""
    rng = np.random.default_rng(1)
    calls = np.array(
        [f"0/0:{n},0:{n}:{min(99, 3 * n)}:0,{3 * n},{33 * n}" for n in rng.poisson(30, 990)]
        + [f"0/1:{n},{30 - n}:30:99:{30 * n},0,480" for n in rng.binomial(30, 0.5, 10)],
        dtype=object,
    )
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    with pysam.BGZFile(str(path), "wb") as file:
        file.write((VCF_HEADER + "\t".join(columns + samples) + "\n").encode())
        for record in range(n_records):
            pos = record // 50 * 3 * SPACING + record % 50 + 1
            cells = "\t".join(rng.choice(calls, len(samples)).tolist())
            file.write(f"chr1\t{pos}\t.\tA\tC\t.\tPASS\t.\tGT:AD:DP:GQ:PL\t{cells}\n".encode())


def prepare(config, work):
    cohort, _, genes, _ = check_study(config)
    write_table(cohort, work / "cohort")
    genes.write(work / "genes")


def through_cyvcf2(bcf):
    for record in VCF(str(bcf)):
        record.format("AD")


def measured(function, arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in [("people", 20000), ("records", 4000), ("genes", 60000)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    work = WORK / f"inputs-{size.people}-{size.records}-{size.genes}"
    sheet, gtf, vcf = work / "samples.tsv", work / "genes.gtf.gz", work / "cohort.vcf.gz"
    bcf = work / "cohort.bcf"
    if not sheet.exists():
        work.mkdir(parents=True, exist_ok=True)
        samples = [f"S{number}" for number in range(size.people)]
        write_gtf(gtf, size.genes)
        write_vcf(vcf, samples, size.records)
        timed("bcftools", "view", "-Ob", "-l1", "-o", bcf, vcf)
        sheet.write_text("id\tstatus\n" + "".join(f"{s}\t{n % 2}\n" for n, s in enumerate(samples)))

    config = Config(samples=sheet, genes=gtf, allele_depths=vcf)
    from_bcf = config.model_copy(update={"allele_depths": [bcf]})
    shard = config, work / "genes", [range(size.genes)], work / "cohort"
    listed, sites = work / "listed", work / "sites"
    steps = {
        "check, with the gene model": (prepare, (config, work)),
        "read the BCF": (index_sites, (from_bcf, work / "genes", listed)),
        "its AD, by cyvcf2 alone": (through_cyvcf2, (bcf,)),
        "read the VCF": (index_sites, (config, work / "genes", listed)),
        "select sites": (select_sites, (*shard[:3], None, listed, [sites])),
        "assemble": (
            assemble,
            (*shard, [sites], None, listed, [work / "matrices"], [work / "cover"]),
        ),
    }
    for name, step in steps.items():
        with ProcessPoolExecutor(1) as process:
            seconds, gigabytes = process.submit(measured, *step).result()
        print(f"{name:28}{seconds:6.1f} CPU s{gigabytes:6.2f} GB", flush=True)
    for name, path in [("VCF", vcf), ("BCF", bcf)]:
        seconds = timed("sh", "-c", r'bcftools query -f "[%AD\t]\n" "$0" > /dev/null', path).cpu
        print(f"{f'bcftools query, {name}':28}{seconds:6.1f} CPU s")


if __name__ == "__main__":
    main()
