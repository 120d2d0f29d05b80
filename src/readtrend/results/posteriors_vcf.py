"""Export posteriors as VCF: each shard formats its part, and one job merges and indexes them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pysam

from readtrend.arrays import Floats, Ints, Reads
from readtrend.files import atomic
from readtrend.genotypes.posteriors import Posteriors
from readtrend.variants.alleles import ALLELE

# Before version 4.3, GP was phred-scaled.
HEADER = """\
##fileformat=VCFv4.3
##source=readtrend
##FILTER=<ID=NotCounted,Description="Left out; variants.tsv gives the reason">
##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads of the reference and of this alternate">
##FORMAT=<ID=GP,Number=G,Type=Float,Description="Genotype posteriors under the null fit">
##FORMAT=<ID=DS,Number=A,Type=Float,Description="Expected number of alternate alleles">
"""
COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
INDEX = "index.json"
CODEC = pa.Codec("zstd")


class VcfPart:
    """A shard's sample columns, an entry for each site, to be fetched in any order."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.sizes: dict[int, int] = {}

    def add(self, rows: Ints, reads: Reads, other: Ints, found: Posteriors) -> None:
        """Format some rows of the shard's sites."""
        genotypes = [_text(p) for p in found.of_pattern.T]
        calls = pc.binary_join_element_wise(
            pc.binary_join_element_wise(*genotypes, ","), _text(found.of_pattern @ [0, 1, 2]), ":"
        )
        depths = pc.binary_join_element_wise(
            _text(reads.depth - reads.alt - other), _text(reads.alt), ","
        )
        cells = pc.binary_join_element_wise(depths, calls.take(found.pattern.ravel()), ":")
        starts = np.arange(len(rows) + 1) * reads.alt.shape[1]
        lines = pc.binary_join(pa.ListArray.from_arrays(starts, cells), "\t")
        for row, line in zip(rows.tolist(), lines, strict=True):
            self.sizes[row] = line.as_buffer().size
            self.archive.writestr(str(row), CODEC.compress(line.as_buffer(), asbytes=True))


@contextmanager
def write_vcf_part(sites: pd.DataFrame, samples: "pd.Series[str]", path: Path) -> Iterator[VcfPart]:
    """Create a shard's part. Sites in a gene that are never added get missing values."""
    with atomic(path) as partial, ZipFile(partial, "w") as archive:
        part = VcfPart(archive)
        yield part
        sites = sites[
            (sites["gene"] != "") & (sites["pos"] > 0) & sites["alt"].str.fullmatch("[ACGTN]+")
        ]
        index = sites[[*ALLELE, "id"]].assign(
            row=sites.index, size=[part.sizes.get(row, 0) for row in sites.index]
        )
        archive.writestr(INDEX, json.dumps([samples.tolist(), index.to_dict("list")]))


def join_vcf(parts: list[Path], output: Path, index_out: Path) -> None:
    """Write each allele once, in order, and an index of the kind that its suffix names."""
    tables = {}
    for path in parts:
        with ZipFile(path) as archive:
            samples, index = json.loads(archive.read(INDEX))
        tables[path] = pd.DataFrame(index, dtype=object)
    sites = pd.concat(tables, names=["part", None]).reset_index("part")
    sites = sites.assign(contig=pd.factorize(sites["chrom"])[0], missing=sites["size"] == 0)
    sites = sites.sort_values(["contig", "pos", "ref", "alt", "missing"]).drop_duplicates(
        list(ALLELE)
    )
    contigs = "".join(f"##contig=<ID={name}>\n" for name in sites["chrom"].unique())
    with atomic(index_out) as index, atomic(output) as partial:
        with pysam.BGZFile(str(partial), "wb1", index=None) as vcf:  # type: ignore[arg-type]
            vcf.write((HEADER + contigs + "\t".join([*COLUMNS, *samples]) + "\n").encode())
            for line in _records(sites, len(samples)):
                vcf.write(line)
        csi = index_out.suffix == ".csi"
        pysam.tabix_index(str(partial), preset="vcf", index=str(index), force=True, csi=csi)


def _records(sites: pd.DataFrame, n_samples: int) -> Iterator[bytes]:
    missing = b"\t".join([b".:.:."] * n_samples)
    for part, run in groupby(
        sites[["part", *ALLELE, "id", "row", "size"]].to_numpy(), itemgetter(0)
    ):
        with ZipFile(part) as archive:
            for _, chrom, pos, ref, alt, name, row, size in run:
                verdict = "PASS" if size else "NotCounted"
                fixed = f"{chrom}\t{pos}\t{name or '.'}\t{ref}\t{alt}\t.\t{verdict}\t.\tAD:GP:DS\t"
                cells = size and CODEC.decompress(archive.read(str(row)), size, asbytes=True)
                yield fixed.encode() + (cells or missing) + b"\n"


def _text(values: Floats | Ints) -> pa.Array:
    return pa.array(values.ravel().round(4)).cast(pa.string())
