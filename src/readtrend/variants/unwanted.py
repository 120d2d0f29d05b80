"""The sites of `exclude_sites`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from readtrend.arrays import Bools
from readtrend.errors import InputError
from readtrend.formats.builds import build_in_comments, build_of
from readtrend.formats.contigs import match_contigs
from readtrend.formats.frames import typed_table
from readtrend.formats.gene_files import read_regions
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import open_genome
from readtrend.formats.text import read_top, some
from readtrend.formats.vcf import read_header, read_records
from readtrend.variants.alleles import ALLELE, is_sequence, normalise

_UNWANTED = {"chrom": "str", "start": "int64", "end": "int64", "ref": "str", "alt": "str"}
_NEAR = 1000
"""An allele that touches a gene may reach this far out of it."""


def read_unwanted(
    path: Path | None,
    regions: pd.DataFrame,
    contigs: Sequence[str],
    build: str,
    reference: Path | None,
) -> pd.DataFrame:
    """What a BED or VCF file lists near the genes' `regions`."""
    if not path:
        return typed_table([], _UNWANTED)
    stated = build_in_comments(top := read_top(path))
    if top.startswith(("##fileformat=VCF", "#CHROM\tPOS\tID", "BCF")):
        stated = build_of(read_header(path).lengths) or stated
        table = typed_table(_listed_alleles(path, reference), _UNWANTED)
    else:
        table = read_regions(path).assign(ref="", alt="")
    if build and stated and build != stated:
        raise InputError(f"{path} is for the genome build {stated}. Use a file for {build}.")
    spelling = match_contigs(table["chrom"].unique(), contigs)
    if len(table) and not spelling:
        raise InputError(
            f"No contig of {path} ({some(table['chrom'].unique(), 3)}) is among the study's "
            f"({some(dict.fromkeys(contigs), 3)}). Use files of one genome."
        )
    table = table.assign(chrom=table["chrom"].map(spelling)).dropna().astype(_UNWANTED)
    near = regions.assign(start=(regions["start"] - _NEAR).clip(0), end=regions["end"] + _NEAR)
    return table.take(sorted(set(IntervalIndex(near).overlaps(table)[0].tolist())))


def is_unwanted(sites: pd.DataFrame, unwanted: pd.DataFrame) -> Bools:
    """Which sites are listed, or have a base of REF in a listed region."""
    stretches = unwanted[unwanted["alt"] == ""]
    touching, _ = IntervalIndex(stretches).overlaps(spans(sites))
    alleles = pd.MultiIndex.from_frame(unwanted.assign(pos=unwanted["start"] + 1)[list(ALLELE)])
    found: Bools = pd.MultiIndex.from_frame(sites[list(ALLELE)]).isin(alleles)
    found[touching] = True
    return found


def _listed_alleles(path: Path, reference: Path | None) -> Iterator[tuple[str, int, int, str, str]]:
    """A record with no ALT stands for every allele at its bases."""
    with open_genome(reference) as genome:
        for record in read_records(path, samples=False):
            chrom, start, fetch = record.chrom, record.pos - 1, genome.fetcher(record.chrom)
            if record.alts == ["."]:
                yield chrom, start, start + len(record.ref), "", ""
            for written in filter(is_sequence, record.alts if start >= 0 and record.ref else []):
                pos, ref, alt = normalise(record.pos, record.ref, written, fetch)
                yield chrom, pos - 1, pos - 1 + len(ref), ref, alt
