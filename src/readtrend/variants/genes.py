"""Build the gene model from a study's gene file and group files."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.annotations import annotation_field
from readtrend.formats.builds import build_of
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.frames import among
from readtrend.formats.gene_files import EXON_COLUMNS, UNNAMED, GeneFile, read_gene_file
from readtrend.formats.intervals import merge_intervals, spans
from readtrend.formats.reference import contig_lengths
from readtrend.formats.text import some
from readtrend.formats.vcf import read_header, read_records
from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.members import locate_members
from readtrend.variants.transcripts import SPLICE_BASES, introns, refuse_broken_transcripts

__all__ = ["GeneModel", "read_genes"]

MAX_GENES = 1_000_000
_KEY = ["name", "chrom"]


def read_genes(config: Config) -> GeneModel:
    known = _known_contigs(config)
    lengths = {name: size for name, size in known.items() if size}
    no_exons = pd.DataFrame(columns=list(EXON_COLUMNS)).astype(EXON_COLUMNS)
    gene_file = read_gene_file(config.genes) if config.genes else GeneFile(no_exons, "")
    build = build_of(lengths)
    if build and gene_file.build and build != gene_file.build:
        raise InputError(
            f"{config.genes} is for the genome build {gene_file.build}, but "
            f"{config.reference or config.vcf} is {build}. Use a gene file for {build}."
        )
    exons, members = gene_file.exons, locate_members(config)
    located = members[members["pos"] > 0]
    spelling = _spell_contigs(config, [*exons["chrom"].unique(), *located["chrom"].unique()], known)
    exons = exons.assign(chrom=exons["chrom"].map(spelling).astype(str))
    members = members.assign(chrom=members["chrom"].map(spelling).fillna("").astype(str))

    coding = merge_intervals(_with_first_phase(exons[exons["coding"]]), ["transcript"])
    bases = _bases(exons, coding, members, config)
    genes = _list_genes(config, exons, bases, members, known)
    used = genes.loc[genes["excluded"] == "", ["gene", *_KEY]].reset_index(names="row")
    regions = merge_intervals(bases.merge(used, on=_KEY), ["row"])[
        ["gene", "chrom", "start", "end"]
    ]
    coding = coding.merge(used, on=_KEY)
    coding = coding[["gene", "transcript", "chrom", "strand", "start", "end", "phase"]]
    _refuse_overhang(config, regions, lengths)
    if config.reference and config.genes:
        refuse_broken_transcripts(config.genes, config.reference, coding, human=bool(build))
    annotation = annotation_field(config.vcf, genes, regions) if config.vcf else ""
    members = _assign_members(members, genes)
    return GeneModel(genes, regions, coding, members, lengths, build or gene_file.build, annotation)


def _known_contigs(config: Config) -> dict[str, int]:
    if config.reference:
        return contig_lengths(config.reference)
    assert config.vcf
    first = islice(read_records(config.vcf), 1)
    return read_header(config.vcf).lengths or {record.chrom: 0 for record in first}


def _spell_contigs(config: Config, names: list[str], known: dict[str, int]) -> dict[str, str]:
    matched = match_contigs(names, known)
    if not matched and any(known.values()):
        raise InputError(
            f"No contig of {config.genes or 'the group file'} ({some(dict.fromkeys(names), 3)}) is "
            f"in {config.reference or config.vcf} ({some(known, 3)}). Use files of one genome."
        )
    # A VCF need not list its contigs, but is taken to spell them all alike.
    prefix = "chr" if any(name.startswith("chr") for name in known) else ""
    alike = {name: prefix + plain_name(name) for name in names if len(plain_name(name)) <= 2}
    return {name: name for name in names} | alike | matched


def _with_first_phase(coding: pd.DataFrame) -> pd.DataFrame:
    """Give all parts of a transcript the phase of the one at which translation starts."""
    along = coding["start"].where(coding["strand"] != "-", -coding["end"])
    phase = coding["phase"][along.sort_values().index].groupby(coding["transcript"])
    return coding.assign(phase=phase.transform("first"))


def _bases(
    exons: pd.DataFrame, coding: pd.DataFrame, members: pd.DataFrame, config: Config
) -> pd.DataFrame:
    """Coding exons and their splice sites, or else whole exons; and group files' variants."""
    between = introns(coding)
    parts = [
        coding,
        between.assign(end=between["start"] + SPLICE_BASES),
        between.assign(start=between["end"] - SPLICE_BASES),
        spans(members[members["pos"] > 0]),
    ]
    if config.noncoding_genes or coding.empty:
        parts.append(exons[~among(exons["name"], coding["name"])])
    return pd.concat([part[[*_KEY, "start", "end"]] for part in parts], ignore_index=True)


def _list_genes(
    config: Config,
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
        raise InputError(f"{config.genes} has more genes than the limit of {MAX_GENES:,}.")
    genes.loc[genes["name"] == UNNAMED, "excluded"] = "no name in the gene file"
    if config.reference:
        absent = (genes["chrom"] != "") & ~genes["chrom"].isin(known)
        genes.loc[absent, "excluded"] = "its contig is not in the reference"
    if (genes["excluded"] != "").all():
        reasons = some(genes["excluded"].unique())
        raise InputError(f"{config.genes or 'The group file'} has no gene to test: {reasons}.")

    ids = exons.sort_values(["coding", "gene_id"]).drop_duplicates(_KEY, keep="last")
    genes = genes.merge(ids[[*_KEY, "gene_id"]], how="left").fillna({"gene_id": ""})
    listed = list(known) if any(known.values()) else []
    contigs = dict.fromkeys([*listed, *sorted(genes["chrom"].unique(), key=_natural_order)])
    genes["order"] = pd.Index(list(contigs)).get_indexer(pd.Index(genes["chrom"]))
    genes = genes.sort_values(["order", "start", "end", "name"], ignore_index=True)
    return genes.assign(gene=_unique_names(genes))[
        ["gene", "name", "gene_id", "chrom", "start", "end", "excluded"]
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


def _refuse_overhang(config: Config, regions: pd.DataFrame, lengths: dict[str, int]) -> None:
    beyond = regions[regions["end"] > regions["chrom"].map(lengths).astype(float)]
    if len(beyond):
        contig = beyond["chrom"].iloc[0]
        raise InputError(
            f"{config.genes or 'The group file'}: {some(beyond['gene'].unique())} would lie beyond "
            f"the end of a contig ({contig} has {lengths[contig]:,} bases in "
            f"{config.reference or config.vcf}). Use files of one genome build."
        )
