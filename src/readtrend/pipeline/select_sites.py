"""The table of a shard's sites: a row for each gene and alternate allele."""

from collections.abc import Sequence
from operator import eq
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.counts.aligners import longest_shared_gap
from readtrend.counts.alleles import encode_allele
from readtrend.counts.gather import mixed_aligners, read_manifest
from readtrend.counts.layout import PADDING
from readtrend.files import write_table
from readtrend.formats.builds import PSEUDOAUTOSOMAL
from readtrend.formats.contigs import human_name, plain_name
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.reference import open_genome
from readtrend.pipeline.config.schema import Config
from readtrend.variants.alleles import ALLELE
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.listed import read_listed
from readtrend.variants.members import match_members
from readtrend.variants.unwanted import is_unwanted

ABSENT = "in the group file, but not among the sites"
_MAX_LEAD_IN = PADDING - 10
"""How far before a gene a deletion may start, and still have reads counted around it."""
MAX_REPEAT = 40
_ONE_CHANGE = 10
"""Alleles within so many bases may be an aligner's way to write one change."""

_COLUMNS = {
    "chrom": "str",
    "pos": "int64",
    "id": "str",
    "ref": "str",
    "alt": "str",
    "gene": "str",
    "excluded": "str",
    "copies": "str",
    "listed_row": "int64",
}
_COPIES = {"X": "male one", "Y": "male only", "MT": "one"}


def select_sites(
    config: Config,
    genes_dir: Path,
    shards: Sequence[range],
    manifest: Path | None,
    listed: Path | None,
    sites_out: Sequence[Path],
) -> None:
    """Write the sites of consecutive shards, taken from `listed` or else discovered."""
    genes = GeneModel.read(genes_dir)
    if not listed:
        alleles = _discovered(
            config, manifest, genes.shard(range(shards[0].start, shards[-1].stop))
        )
    aligners = mixed_aligners(manifest) if manifest and config.reads.check_aligners else {}
    for shard, output in zip(shards, sites_out, strict=True):
        model = genes.shard(shard)
        if listed:
            sites = _listed(listed, shard, model)
        else:
            # One from further off is found only if a neighbouring gene happens to be in the job.
            sites = by_gene(alleles, model).loc[lambda found: found["lead_in"] <= _MAX_LEAD_IN]
        table = site_table(sites, model, counted=not config.allele_depths)
        if aligners:
            who = " and ".join(f"{name} ({people:,})" for name, people in aligners.items())
            reason = f"a long or complex change, which {who} see differently (reads.check_aligners)"
            table.loc[_hard_to_align(table, longest_shared_gap(aligners)), "excluded"] = reason
        write_table(table.assign(repeat=repeat_lengths(table, config.reference)), output)


def site_table(sites: pd.DataFrame, model: GeneModel, counted: bool) -> pd.DataFrame:
    """Put alleles by gene in order, each with any reason to leave it out."""
    sites = sites.reset_index(drop=True)
    unwanted = (sites["excluded"] == "") & is_unwanted(sites, model.unwanted)
    sites.loc[unwanted, "excluded"] = "listed in exclude_sites"
    if counted:
        _exclude_uncounted(sites)
    sites = _in_order(_with_absent_members(sites, model.members), model)
    return sites.assign(copies=_copies(sites, model))[list(_COLUMNS)].astype(_COLUMNS)


def _listed(listed: Path, shard: range, model: GeneModel) -> pd.DataFrame:
    alleles = read_listed(listed, shard)
    outside = alleles[~alleles["in_gene"]].assign(gene="")
    return pd.concat([by_gene(alleles, model), outside], ignore_index=True)


def _discovered(config: Config, manifest: Path | None, model: GeneModel) -> pd.DataFrame:
    from readtrend.variants.discover import discover_sites

    assert manifest and config.reference
    stores = list(read_manifest(manifest).values())
    alleles = discover_sites(stores, model.regions, config.reference)
    return alleles.assign(id="", excluded="", listed_row=-1)


def by_gene(alleles: pd.DataFrame, model: GeneModel) -> pd.DataFrame:
    """An allele's row for each gene that it touches, and by how much it starts before that."""
    alleles = spans(alleles).assign(row=np.arange(len(alleles)))
    rows, regions = IntervalIndex(model.regions).overlaps(alleles)
    pairs = model.regions.take(regions).assign(row=rows)
    pairs["lead_in"] = pairs["start"] - alleles["start"].to_numpy()[rows]
    return alleles.merge(pairs.groupby(["row", "gene"], as_index=False)[["lead_in"]].min())


def _exclude_uncounted(sites: pd.DataFrame) -> None:
    """Alleles that the stores know nothing of must not pass for alleles that nobody has."""
    usable = sites[sites["excluded"] == ""]
    too_early = usable.index[usable["lead_in"] > _MAX_LEAD_IN]
    sites.loc[too_early, "excluded"] = "starts outside the counted bases"
    usable = usable[usable["ref"].str.len() + usable["alt"].str.len() > 2]
    codes = map(encode_allele, usable["ref"].tolist(), usable["alt"].tolist())
    uncounted = usable.index[[code is None for code in codes]]
    sites.loc[uncounted, "excluded"] = "multi-base substitution or long indel: not counted in reads"


def _hard_to_align(sites: pd.DataFrame, longest_gap: int) -> pd.Index:
    """The usable rows near a long indel, or near two indels that may be one change."""
    usable = spans(sites[sites["excluded"] == ""]).assign(chrom=sites["gene"])
    gap = (usable["ref"].str.len() - usable["alt"].str.len()).abs()
    around = usable.assign(start=usable["start"] - _ONE_CHANGE, end=usable["end"] + _ONE_CHANGE)
    near, indel = IntervalIndex(around[gap > 0]).overlaps(usable)
    size, pos = (column.to_numpy() for column in (gap, usable["pos"]))
    indel = np.flatnonzero(size)[indel]
    is_hard = size > longest_gap
    is_hard[indel[(size[near] > 0) & (pos[near] != pos[indel])]] = True
    return usable.index[near[is_hard[indel]]]


def _with_absent_members(sites: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    found = match_members(sites, members)["member"]
    absent = members[~np.isin(np.arange(len(members)), found)]
    return pd.concat([sites, absent.assign(excluded=ABSENT, listed_row=-1)], ignore_index=True)


def _in_order(sites: pd.DataFrame, model: GeneModel) -> pd.DataFrame:
    """Sort by gene and position, and of an allele that is listed twice, use the first."""
    order = pd.Index([*model.genes["gene"], ""]).get_indexer(pd.Index(sites["gene"]))
    in_gene = sites["gene"] != ""
    keys = sites.assign(order=order, place=sites["pos"].where(in_gene, sites["listed_row"]))
    sites = keys.sort_values(["order", "place", "ref", "alt", "listed_row"], ignore_index=True)
    repeated = sites.duplicated(["gene", *ALLELE, "excluded"]) & (sites["excluded"] == "")
    sites.loc[repeated, "excluded"] = "duplicate of an earlier record"
    return sites


def repeat_lengths(sites: pd.DataFrame, reference: Path | None) -> Ints:
    """By how many bases each indel could slide to the right; 0 if there is no reference."""
    slides = np.zeros(len(sites), dtype=np.int64)
    is_indel = sites["ref"].str.len() != sites["alt"].str.len()
    indels = sites.loc[is_indel & (sites["excluded"] == ""), list(ALLELE)]
    with open_genome(reference) as genome:
        for row, chrom, pos, ref, alt in indels.itertuples():
            shorter, longer = sorted([ref, alt], key=len)
            if longer.startswith(shorter) and (fetch := genome.fetcher(chrom)):
                after = fetch(end := pos - 1 + len(ref), end + MAX_REPEAT)
                same = map(eq, after, longer[len(shorter) :] + after)
                slides[row] = [*same, False].index(False)
    return slides


def _copies(sites: pd.DataFrame, model: GeneModel) -> "pd.Series[str]":
    name = human_name if model.build else plain_name
    kinds = {chrom: _COPIES.get(name(chrom), "two") for chrom in sites["chrom"].unique()}
    copies = sites["chrom"].map(kinds).astype(str)
    shared = PSEUDOAUTOSOMAL.get(model.build, [])
    if not model.build and not model.lengths:
        shared = PSEUDOAUTOSOMAL["GRCh37"][:1]  # which is pseudoautosomal in GRCh38 too
    for start, end in shared:
        copies[(copies == "male one") & sites["pos"].between(start + 1, end)] = "two"
    return copies
