"""The sites of `exclude_sites`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Bools
from readtrend.formats.builds import VCF_STARTS
from readtrend.formats.frames import typed_table
from readtrend.formats.gene_files import read_regions
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import open_genome
from readtrend.formats.text import read_top
from readtrend.formats.vcf import read_records
from readtrend.variants.alleles import ALLELE, is_sequence, normalise
from readtrend.variants.assembly import Assembly

_UNWANTED = {"chrom": "str", "start": "int64", "end": "int64", "ref": "str", "alt": "str"}
_NEAR = 1000
"""An allele that touches a gene may reach this far out of it."""


def read_unwanted(path: Path | None, assembly: Assembly, regions: pd.DataFrame) -> pd.DataFrame:
    """What a BED or VCF file lists near the genes' `regions`."""
    if not path:
        return typed_table([], _UNWANTED)
    assembly.build_with(path)
    if read_top(path).startswith((*VCF_STARTS, "#CHROM\tPOS\tID")):
        table = typed_table(_listed_alleles(path, assembly.reference), _UNWANTED)
    else:
        table = read_regions(path).assign(ref="", alt="")
    spelling = assembly.spell(table["chrom"].unique().tolist(), path)
    table = table.assign(chrom=table["chrom"].map(spelling)).dropna().astype(_UNWANTED)
    near = regions.assign(start=(regions["start"] - _NEAR).clip(0), end=regions["end"] + _NEAR)
    return table.take(sorted(set(IntervalIndex(near).overlaps(table)[0].tolist())))


def is_unwanted(sites: pd.DataFrame, unwanted: pd.DataFrame) -> Bools:
    """Which sites are listed, or have a base of REF in a listed region."""
    if unwanted.empty:
        return np.zeros(len(sites), dtype=bool)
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
