"""Real genotypes of the 1000 Genomes Project, from ../shared/data, cached in benchmarks/work."""

import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Reads
from readtrend.files import atomic

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
WORK = ROOT / "benchmarks" / "work"
EXON_GAP, GENE_GAP, GENE_SITES = 200, 30_000, 60


class Panel(NamedTuple):
    """Genotypes of real people."""

    haplotypes: np.ndarray
    """0 or 1: two by sites by people."""
    chrom: np.ndarray
    pos: np.ndarray
    people: pd.DataFrame
    """`sample`, `population` and `continent`."""

    def genotypes(self, people=slice(None)):
        """Alternate alleles, sites by people."""
        first, second = self.haplotypes
        return first[:, people] + second[:, people]

    def targets(self):
        """A label for each site; the sites of one exon share it."""
        return np.cumsum(self._gaps() > EXON_GAP) - 1

    def genes(self):
        """Slices of sites: runs without a long gap, cut into parts of at most 60 sites."""
        starts = [*np.flatnonzero(self._gaps() > GENE_GAP), len(self.pos)]
        return [
            slice(part[0], part[-1] + 1)
            for run in map(np.arange, starts, starts[1:])
            for part in np.array_split(run, -(-len(run) // GENE_SITES))
        ]

    def _gaps(self):
        return np.diff(self.chrom.astype(np.int64) << 32 | self.pos, prepend=0)


def exons():
    """50,670 phased exonic SNVs on chromosomes 21 and 22 in 2,548 people, singletons included."""
    return _panel("exons", "1kg-exons/chr21.vcf.gz", "1kg-exons/chr22.vcf.gz")


def coding_snps():
    """23,770 coding SNPs of all chromosomes in 2,504 people. They are not phased."""
    return _panel("coding-snps", "1kg-ancestry/2504-coding-snps.bcf")


def labels(samples):
    """The population and continent of each sample."""
    table = pd.read_table(DATA / "1kg-ancestry" / "populations.tsv", index_col=0)
    table = table.reindex(samples).set_axis(["population", "continent"], axis=1)
    return table.reset_index(names="sample")


def query(path, *options):
    """The lines that `bcftools query` prints."""
    command = ["bcftools", "query", *options, DATA / path]
    return subprocess.run(command, check=True, capture_output=True).stdout.splitlines()


@cache
def _panel(name, *files):
    path = WORK / f"{name}.npz"
    if not path.exists():
        rows = [
            line.split() for file in files for line in query(file, "-f", "%CHROM %POS [%GT,]\n")
        ]
        chrom, pos, calls = zip(*(row for row in rows if row[0].isdigit()), strict=True)
        text = np.frombuffer(b"".join(calls), np.uint8).reshape(len(calls), -1, 4)
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                bits=np.packbits([text[..., 0] == ord("1"), text[..., 2] == ord("1")], axis=2),
                chrom=np.array(chrom).astype(int),
                pos=np.array(pos).astype(int),
                samples=np.array(query(files[0], "-l")).astype(str),
            )
    with np.load(path) as kept:
        haplotypes = np.unpackbits(kept["bits"], axis=2, count=len(kept["samples"])).view(np.int8)
        return Panel(haplotypes, kept["chrom"], kept["pos"], labels(kept["samples"]))


def real_reads(path):
    """The allele depths of a VCF's autosomal biallelic SNVs, and its samples."""
    only = 'TYPE="snp" && N_ALT=1 && CHROM!="X"'
    lines = query(path, "-i", only, "-f", "[%AD ]\n")
    text = b" ".join(lines).replace(b". ", b"0,0 ").replace(b".,", b"").replace(b",", b" ")
    ref, alt = np.array(text.split(), dtype=np.int32).reshape(len(lines), -1, 2).transpose(2, 0, 1)
    return Reads(alt.copy(), ref + alt), np.array(query(path, "-l")).astype(str)
