"""Which bases belong to each gene, and which genes are tested."""

import re

import numpy as np
import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import plain_name
from readtrend.formats.frames import among
from readtrend.formats.gene_files import UNNAMED
from readtrend.formats.intervals import spans
from readtrend.formats.text import some
from readtrend.variants.assembly import Assembly
from readtrend.variants.transcripts import SPLICE_BASES, introns

MAX_GENES = 1_000_000
KEY = ["name", "chrom"]
"""What tells the genes of a file apart."""


def gene_bases(
    exons: pd.DataFrame, coding: pd.DataFrame, members: pd.DataFrame, noncoding: bool
) -> pd.DataFrame:
    """Coding exons and their splice sites, or else whole exons; and group files' variants."""
    between = introns(coding)
    parts = [
        coding,
        between.assign(end=between["start"] + SPLICE_BASES),
        between.assign(start=between["end"] - SPLICE_BASES),
        spans(members[members["pos"] > 0]),
    ]
    if noncoding or coding.empty:
        parts.append(exons[~among(exons["name"], coding["name"])])
    return pd.concat([part[[*KEY, "start", "end"]] for part in parts], ignore_index=True)


def list_genes(
    exons: pd.DataFrame, bases: pd.DataFrame, members: pd.DataFrame, assembly: Assembly, file: str
) -> pd.DataFrame:
    """`GeneModel.genes`: all that the gene file and the group files name."""

    def extents(intervals: pd.DataFrame, excluded: str) -> pd.DataFrame:
        groups = intervals.groupby(KEY, as_index=False)
        return groups.agg(start=("start", "min"), end=("end", "max")).assign(excluded=excluded)

    nowhere = members[~among(members["name"], bases["name"], exons["name"])]
    genes = pd.concat(
        [
            extents(bases, ""),
            extents(exons, "no coding exons (see noncoding_genes)"),
            extents(nowhere.assign(start=0, end=0), "none of its variants is among the sites"),
        ]
    ).drop_duplicates(KEY, ignore_index=True)
    if len(genes) > MAX_GENES:
        raise InputError(f"{file} has more genes than the limit of {MAX_GENES:,}.")
    genes.loc[genes["name"] == UNNAMED, "excluded"] = "no name in the gene file"
    if assembly.reference:
        absent = (genes["chrom"] != "") & ~genes["chrom"].isin(assembly.contigs)
        genes.loc[absent, "excluded"] = "its contig is not in the reference"
    if (genes["excluded"] != "").all():
        reasons = some(genes["excluded"].unique())
        raise InputError(f"There is no gene to test in {file}: {reasons}.")

    ids = exons.sort_values(["coding", "gene_id"]).drop_duplicates(KEY, keep="last")
    genes = genes.merge(ids[[*KEY, "gene_id", "aliases"]], how="left").fillna("")
    contigs = dict.fromkeys(
        [*assembly.lengths, *sorted(genes["chrom"].unique(), key=_natural_order)]
    )
    genes["order"] = pd.Index(list(contigs)).get_indexer(pd.Index(genes["chrom"]))
    genes = genes.sort_values(["order", "start", "end", "name"], ignore_index=True)
    return genes.assign(gene=_unique_names(genes))[
        ["gene", "name", "gene_id", "aliases", "chrom", "start", "end", "excluded"]
    ]


def _natural_order(contig: str) -> tuple[float, str]:
    name = plain_name(contig)
    return int(name) if re.fullmatch("[0-9]+", name) else np.inf, name.replace("MT", "Z")


def _unique_names(genes: pd.DataFrame) -> "pd.Series[str]":
    """Of one name on several contigs, the first tested on a main contig keeps it bare."""
    rank = 2 * (genes["excluded"] != "") + (genes["chrom"].map(plain_name).str.len() > 2)
    repeated = genes["name"][rank.sort_values(kind="stable").index].duplicated()
    return genes["name"].mask(repeated, genes["name"] + "@" + genes["chrom"])


def refuse_overhang(regions: pd.DataFrame, assembly: Assembly, file: str) -> None:
    beyond = regions[regions["end"] > regions["chrom"].map(assembly.lengths).astype(float)]
    if len(beyond):
        contig = beyond["chrom"].iloc[0]
        raise InputError(
            f"In {file}, {some(beyond['gene'].unique())} would lie beyond the end of a contig "
            f"({contig} has {assembly.lengths[contig]:,} bases in {assembly.source}). "
            "Use files of one genome build."
        )
