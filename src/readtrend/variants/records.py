"""Turn VCF records into alleles, each placed among the genes or excluded with a reason."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import Genome
from readtrend.formats.text import some
from readtrend.formats.vcf import Record
from readtrend.variants.alleles import is_sequence, normalise
from readtrend.variants.depths import BARE_CALLS
from readtrend.variants.gene_model import GeneModel

OUTSIDE = "outside every gene"
WRONG_REF = "REF differs from the reference"
MAX_FAULTY_SHARE = 0.1
ALLELE_COLUMNS = {
    "record": pa.int64(),
    "allele": pa.int64(),
    "chrom": pa.string(),
    "pos": pa.int64(),
    "id": pa.string(),
    "ref": pa.string(),
    "alt": pa.string(),
    "excluded": pa.string(),
    "vcf_pos": pa.int64(),
    "vcf_ref": pa.string(),
    "vcf_alts": pa.string(),
    "info": pa.large_string(),
}


class Listing(NamedTuple):
    """The VCF files that list a study's sites, and how they are read."""

    paths: list[Path]
    reference: Path | None
    with_reads: bool
    keep_filtered: bool


def split_records(records: list[Record], genome: Genome, keep_filtered: bool) -> pd.DataFrame:
    """A row for each alternate allele, normalised unless it is excluded."""
    rows = []
    for number, (chrom, pos, name, ref, alts, passed, info, *_) in enumerate(records):
        fetch = genome.fetcher(chrom)
        fault = ""
        if not is_sequence(ref) or pos == 0:
            fault = "REF is not a sequence of A, C, G and T"
        elif fetch and fetch(pos - 1, pos - 1 + len(ref)) != ref:
            fault = WRONG_REF
        for allele, alt in enumerate(alts, 1):
            excluded = fault or _fault_of_alternate(ref, alt)
            at, before, after = (pos, ref, alt) if excluded else normalise(pos, ref, alt, fetch)
            if not (excluded or passed or keep_filtered):
                excluded = "failed the caller's filters"
            source = pos, ref, ",".join(alts), info
            rows.append((number, allele, chrom, at, name, before, after, excluded, *source))
    return pd.DataFrame(rows, columns=list(ALLELE_COLUMNS))


def _fault_of_alternate(ref: str, alt: str) -> str:
    if alt in (".", ref):
        return "no alternate allele"
    if alt == "*":
        return "stands for a deletion that starts earlier"
    return "" if is_sequence(alt) else "symbolic allele"


class GenePlacer:
    """Gives alleles the first and last rows of the genes they touch, which decide their shards."""

    def __init__(self, model: GeneModel) -> None:
        self._contigs = [*model.regions["chrom"].unique(), *model.lengths]
        self._index = IntervalIndex(model.regions)
        self._gene_rows = pd.Index(model.genes["gene"]).get_indexer(pd.Index(model.regions["gene"]))

    def place(self, alleles: pd.DataFrame) -> pd.DataFrame:
        spelling = match_contigs(alleles["chrom"].unique(), self._contigs)
        alleles = alleles.assign(chrom=alleles["chrom"].map(lambda name: spelling.get(name, name)))
        rows, regions = self._index.overlaps(spans(alleles))
        # The first shard takes the alleles in no gene.
        first, last = np.zeros((2, len(alleles)), dtype=np.int64)
        first[rows] = genes = self._gene_rows[regions]
        np.minimum.at(first, rows, genes)
        np.maximum.at(last, rows, genes)
        inside = np.bincount(rows, minlength=len(alleles)) > 0
        placed = alleles.assign(first_gene=first, last_gene=last, in_gene=inside)
        if not inside.all():
            placed.loc[~inside & (placed["excluded"] == ""), "excluded"] = OUTSIDE
            placed.loc[~inside, "info"] = ""
        return placed


class SiteTally:
    """Notices a VCF that does not go with the other inputs."""

    def __init__(self, listing: Listing) -> None:
        self._files, self._reference = some(listing.paths, 1), listing.reference
        self._reasons: Counter[str] = Counter()
        self._example = ""

    def add(self, alleles: pd.DataFrame) -> None:
        reasons = alleles["excluded"].tolist()
        self._reasons.update(reasons)
        if WRONG_REF in self._reasons and not self._example:
            self._example = "{chrom}:{pos}".format_map(alleles.iloc[reasons.index(WRONG_REF)])

    def refuse_faulty(self) -> None:
        wrong, total = self._reasons[WRONG_REF], self._reasons.total()
        if wrong > max(2, MAX_FAULTY_SHARE * total):
            raise InputError(
                f"{self._files}: REF differs from {self._reference} at {wrong:,} of "
                f"{total:,} alleles read, first at {self._example}. Use one genome build."
            )
        bare, usable = self._reasons[BARE_CALLS], self._reasons[""]
        if bare > MAX_FAULTY_SHARE * (bare + usable):
            raise InputError(
                f"{self._files}: at {bare:,} of {bare + usable:,} sites read, many 0/0 "
                "calls have neither AD nor DP. Only the carriers would count, and seem "
                "common. Export the file with FORMAT/DP for everybody, or give alignments."
            )

    def refuse_unusable(self) -> None:
        if "" not in self._reasons:
            reasons = (f"{count:,} {reason}" for reason, count in sorted(self._reasons.items()))
            raise InputError(
                f"{self._files} has no usable site ({some(reasons) or 'no records'}). "
                "Check that its contigs and genome build are those of the genes."
            )
