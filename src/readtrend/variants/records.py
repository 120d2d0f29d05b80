"""Turn VCF records into alleles, each placed among the genes or excluded with a reason."""

from pathlib import Path
from typing import NamedTuple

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
        alleles = alleles.assign(chrom=alleles["chrom"].map(spelling).fillna(alleles["chrom"]))
        rows, regions = self._index.overlaps(spans(alleles))
        touched = pd.Series(self._gene_rows[regions]).groupby(rows)
        # The first shard takes the alleles in no gene.
        first = touched.min().reindex(alleles.index, fill_value=0)
        last = touched.max().reindex(alleles.index, fill_value=0)
        inside = alleles.index.isin(rows)
        return alleles.assign(
            first_gene=first,
            last_gene=last,
            in_gene=inside,
            excluded=alleles["excluded"].mask(~inside & (alleles["excluded"] == ""), OUTSIDE),
            info=alleles["info"].where(inside, ""),
        )


class SiteTally:
    """Notices a VCF that does not go with the other inputs."""

    def __init__(self, listing: Listing) -> None:
        self._files, self._reference = some(listing.paths, 1), listing.reference
        self._reasons: pd.Series[float] = pd.Series(dtype=float)
        self._example = ""

    def add(self, alleles: pd.DataFrame) -> None:
        self._reasons = self._reasons.add(alleles["excluded"].value_counts(), fill_value=0)
        for wrong in alleles[alleles["excluded"] == WRONG_REF].head(1).itertuples():
            self._example = self._example or f"{wrong.chrom!s}:{wrong.pos!s}"

    def refuse_faulty(self) -> None:
        wrong, total = self._reasons.get(WRONG_REF, 0), self._reasons.sum()
        if wrong > max(2, MAX_FAULTY_SHARE * total):
            raise InputError(
                f"{self._files}: REF differs from {self._reference} at {wrong:,.0f} of "
                f"{total:,.0f} alleles read, first at {self._example}. Use one genome build."
            )
        bare, usable = self._reasons.get(BARE_CALLS, 0), self._reasons.get("", 0)
        if bare > MAX_FAULTY_SHARE * (bare + usable):
            raise InputError(
                f"{self._files}: at {bare:,.0f} of {bare + usable:,.0f} sites read, many 0/0 "
                "calls have neither AD nor DP. Only the carriers would count, and seem "
                "common. Export the file with FORMAT/DP for everybody, or give alignments."
            )

    def refuse_unusable(self) -> None:
        if "" not in self._reasons:
            reasons = (f"{count:,.0f} {reason}" for reason, count in self._reasons.items())
            raise InputError(
                f"{self._files} has no usable site ({some(reasons) or 'no records'}). "
                "Check that its contigs and genome build are those of the genes."
            )
