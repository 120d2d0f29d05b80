"""Time the reading of a GENCODE-sized GTF file and of a cohort's VCF with allele depths.

    python benchmarks/inputs.py [--people 20000] [--records 4000] [--genes 60000] [--rounds 3]

Imports are not timed. For comparison, bcftools extracts the same AD values and stores nothing.
The floor for BCF is cyvcf2 fetching the sites and AD; then zstd has to compress what is kept.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pysam
from cyvcf2 import VCF
from timing import WORK, least_of, timed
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


def fetch(bcf):
    for record in VCF(str(bcf)):
        record.CHROM, record.POS, record.REF, record.ALT, record.FILTER, record.format("AD")


def compressing(listed):
    counts = pq.read_table(listed, columns=["counts"])["counts"].chunks
    return sum(measured(pa.compress, (part.buffers()[2], "zstd"))[0] for part in counts), 0


def query(path):
    return timed("sh", "-c", r'bcftools query -f "[%AD\t]\n" "$0" > /dev/null', path).cpu


def apart(function, *arguments):
    """CPU seconds and gigabytes, in a process of its own."""
    with ProcessPoolExecutor(1) as process:
        return process.submit(measured, function, arguments).result()


def measured(function, arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in [("people", 20000), ("records", 4000), ("genes", 60000), ("rounds", 3)]:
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
    outputs = [work / "matrices"], [work / "cover"]
    print(
        "check, with the gene model: {:.2f} CPU s, {:.2f} GB".format(*apart(prepare, config, work))
    )
    steps = {
        "read the VCF": partial(apart, index_sites, config, work / "genes", listed),
        "bcftools query, VCF": lambda: (query(vcf), 0),
        "read the BCF": partial(apart, index_sites, from_bcf, work / "genes", listed),
        "bcftools query, BCF": lambda: (query(bcf), 0),
        "floor: cyvcf2": partial(apart, fetch, bcf),
        "floor: zstd": partial(compressing, listed),
        "select sites": partial(apart, select_sites, *shard[:3], None, listed, [sites]),
        "assemble": partial(apart, assemble, *shard, [sites], None, listed, *outputs),
    }
    for name, (seconds, gigabytes) in least_of(size.rounds, **steps).items():
        print(f"{name:22}{seconds:6.2f} CPU s" + f"{gigabytes:6.2f} GB" * bool(gigabytes))


if __name__ == "__main__":
    main()
