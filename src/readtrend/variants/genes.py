"""Build the gene model from a study's gene file and group files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.builds import build_of
from readtrend.formats.contigs import human_name, match_contigs, may_be_human, plain_name
from readtrend.formats.frames import among, typed_table
from readtrend.formats.gene_files import EXON_COLUMNS, UNNAMED, GeneFile, read_gene_file
from readtrend.formats.groups import GroupFiles
from readtrend.formats.intervals import merge_intervals, spans
from readtrend.formats.reference import contig_lengths
from readtrend.formats.text import some
from readtrend.formats.vcf import read_header, read_records
from readtrend.variants.conditions import locate_conditions, with_genes
from readtrend.variants.entries import annotation_field
from readtrend.variants.gene_model import CODING, GeneModel
from readtrend.variants.members import locate_members, refuse_split_groups
from readtrend.variants.transcripts import (
    SPLICE_BASES,
    coding_parts,
    introns,
    refuse_broken_transcripts,
)
from readtrend.variants.unwanted import read_unwanted

MAX_GENES = 1_000_000
_KEY = ["name", "chrom"]


@dataclass(frozen=True)
class GeneSources:
    """What a gene model is made from."""

    genes: Path | None
    groups: GroupFiles
    reference: Path | None
    vcfs: Sequence[Path]
    noncoding_genes: bool
    exclude_sites: Path | None
    condition_on: Sequence[str]

    @property
    def gene_list(self) -> str:
        return str(self.genes or "The group file")

    @property
    def genome(self) -> Path:
        """The file that spells the contigs."""
        return self.reference or self.vcfs[0]


def build_gene_model(given: GeneSources) -> GeneModel:
    no_genes = GeneFile(typed_table([], EXON_COLUMNS), "")
    gene_file = read_gene_file(given.genes) if given.genes else no_genes
    exons, members = gene_file.exons, locate_members(given.groups, given.vcfs, given.reference)
    named = [*exons["chrom"].unique(), *members["chrom"][members["pos"] > 0].unique()]
    # A gene file with a chromosome 25 is of another species: PLINK's code is for variants.
    coded = may_be_human(named) and "25" not in map(plain_name, exons["chrom"].unique())
    known = _known_contigs(given, coded)
    lengths = {name: size for name, size in known.items() if size}
    build = build_of(lengths)
    if build and gene_file.build and build != gene_file.build:
        raise InputError(
            f"{given.genes} is for the genome build {gene_file.build}, but "
            f"{given.genome} is {build}. Use a gene file for {build}."
        )
    build = build or gene_file.build
    spelling = _spell_contigs(given, named, known, coded)
    exons = exons.assign(chrom=exons["chrom"].map(spelling).astype(str))
    members = members.assign(chrom=members["chrom"].map(spelling).fillna("").astype(str))
    refuse_split_groups(members)

    coding = coding_parts(exons[exons["coding"]])
    bases = _bases(exons, coding, members, given.noncoding_genes)
    contigs = [*known, *spelling.values()]
    conditions = with_genes(locate_conditions(given.condition_on, contigs, given.reference), bases)
    bases = pd.concat([bases, spans(conditions[conditions["alone"]])[list(bases)]])
    genes = _list_genes(given, exons, bases, members, known)
    used = genes.loc[genes["excluded"] == "", ["gene", *_KEY]].reset_index(names="row")
    regions = merge_intervals(bases.merge(used, on=_KEY), ["row"])
    regions = regions[["gene", "chrom", "start", "end"]]
    coding = coding.merge(used, on=_KEY)[CODING]
    conditions = conditions.merge(used, on=_KEY).assign(name=lambda table: table["variant"])
    _refuse_overhang(given, regions, lengths)
    if given.reference and given.genes:
        refuse_broken_transcripts(given.genes, given.reference, coding, human=bool(build))
    return GeneModel(
        genes,
        regions,
        coding,
        _assign_members(members, genes),
        conditions[["gene", "name", "chrom", "pos", "ref", "alt"]],
        read_unwanted(given.exclude_sites, regions, contigs, build, given.reference),
        lengths,
        build,
        annotation_field(given.vcfs, genes, regions) if given.vcfs else "",
    )


def _known_contigs(given: GeneSources, coded: bool) -> dict[str, int]:
    """The study's contigs, with their lengths or 0. If `coded`, a VCF's 23 is X."""
    if given.reference:
        return contig_lengths(given.reference)
    first = islice(read_records(*given.vcfs), 1)
    known = read_header(*given.vcfs).lengths or {record.chrom: 0 for record in first}
    if not coded or not may_be_human(known):
        return known
    longest_last = sorted(known, key=known.__getitem__)  # XY and 25 are parts of X
    decoded = {_decoded(name): known[name] for name in longest_last}
    return {name: decoded[name] for name in map(_decoded, known)}


def _decoded(contig: str) -> str:
    prefix = "chr" if contig.startswith("chr") else ""
    return contig if human_name(contig) == plain_name(contig) else prefix + human_name(contig)


def _spell_contigs(
    given: GeneSources, names: list[str], known: dict[str, int], coded: bool
) -> dict[str, str]:
    matched = match_contigs(names, known)
    if not matched and any(known.values()):
        raise InputError(
            f"No contig of {given.genes or 'the group file'} ({some(dict.fromkeys(names), 3)}) is "
            f"in {given.genome} ({some(known, 3)}). Use files of one genome."
        )
    # A VCF need not list its contigs, but is taken to spell them all alike.
    prefix = "chr" if any(name.startswith("chr") for name in known) else ""
    short = human_name if coded and may_be_human(known) else plain_name
    alike = {name: prefix + short(name) for name in names if len(short(name)) <= 2}
    return {name: name for name in names} | alike | matched


def _bases(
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
    return pd.concat([part[[*_KEY, "start", "end"]] for part in parts], ignore_index=True)


def _list_genes(
    given: GeneSources,
    exons: pd.DataFrame,
    bases: pd.DataFrame,
    members: pd.DataFrame,
    known: dict[str, int],
) -> pd.DataFrame:
    def extents(intervals: pd.DataFrame, excluded: str) -> pd.DataFrame:
        groups = intervals.groupby(_KEY, as_index=False)
        return groups.agg(start=("start", "min"), end=("end", "max")).assign(excluded=excluded)

    nowhere = members[~among(members["name"], bases["name"], exons["name"])]
    genes = pd.concat(
        [
            extents(bases, ""),
            extents(exons, "no coding exons (see noncoding_genes)"),
            extents(nowhere.assign(start=0, end=0), "none of its variants is among the sites"),
        ]
    ).drop_duplicates(_KEY, ignore_index=True)
    if len(genes) > MAX_GENES:
        raise InputError(f"{given.genes} has more genes than the limit of {MAX_GENES:,}.")
    genes.loc[genes["name"] == UNNAMED, "excluded"] = "no name in the gene file"
    if given.reference:
        absent = (genes["chrom"] != "") & ~genes["chrom"].isin(known)
        genes.loc[absent, "excluded"] = "its contig is not in the reference"
    if (genes["excluded"] != "").all():
        reasons = some(genes["excluded"].unique())
        raise InputError(f"{given.gene_list} has no gene to test: {reasons}.")

    ids = exons.sort_values(["coding", "gene_id"]).drop_duplicates(_KEY, keep="last")
    genes = genes.merge(ids[[*_KEY, "gene_id", "aliases"]], how="left").fillna("")
    listed = list(known) if any(known.values()) else []
    contigs = dict.fromkeys([*listed, *sorted(genes["chrom"].unique(), key=_natural_order)])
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


def _assign_members(members: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    placed = members.merge(genes[["gene", *_KEY]], how="left")
    return placed.assign(gene=placed["gene"].fillna(placed["name"])).drop(columns="name")


def _refuse_overhang(given: GeneSources, regions: pd.DataFrame, lengths: dict[str, int]) -> None:
    beyond = regions[regions["end"] > regions["chrom"].map(lengths).astype(float)]
    if len(beyond):
        contig = beyond["chrom"].iloc[0]
        raise InputError(
            f"{given.gene_list}: {some(beyond['gene'].unique())} would lie beyond "
            f"the end of a contig ({contig} has {lengths[contig]:,} bases in "
            f"{given.genome}). Use files of one genome build."
        )
