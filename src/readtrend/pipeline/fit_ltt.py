"""The stage that gives each mask of a shard's genes, and each site, its LTT and its effect."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.association.analysis import COUNTS, OK
from readtrend.files import write_table
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.trait_shard import Part, TraitFiles, TraitShard
from readtrend.results.flags import join_flags
from readtrend.results.hard_calls import hard_call_p
from readtrend.variants.annotated import read_annotated
from readtrend.variants.gene_model import GeneModel

SITE_FIGURES = [
    *("frequency", "control_carriers", "case_carriers", "control_depth", "case_depth"),
    *("control_error", "case_error", "ltt_stat", "ltt_p"),
    *("carriers", "beta", "standard_error", "n", "depth", "error"),
    *("odds_ratio", "ci_lower", "ci_upper", "beta_lower", "beta_upper"),
    *("artefact", "artefact_probability", "converged"),
]
NEEDS_SEX = "on a sex chromosome: add sex to the sample sheet"
UNREAD = "has under one read for every ten people"
INBRED = "the trait goes with inbreeding, which would pass for a recessive effect"


def fit_ltt(
    config: Config, files: TraitFiles, gene_rows: range, genes_out: Path, variants_out: Path
) -> None:
    """Write a row for each gene and mask, and a row for each site."""
    shard = TraitShard(config, files)
    parts = list(shard.parts())
    tested = pd.concat(_trends(shard, part, mask) for part in parts for mask in shard.masks)
    genes = GeneModel.read(files.genes).shard(gene_rows).true_genes
    write_table(_gene_table(genes, list(shard.masks), tested), genes_out)
    figures = pd.concat(pd.DataFrame(part.analysis.sites(), part.rows) for part in parts)
    variants = _variant_table(shard).join(figures[SITE_FIGURES].astype({"converged": "boolean"}))
    write_table(variants.fillna({"artefact": ""}).astype({"artefact": str}), variants_out)


def with_hard_calls(table: pd.DataFrame, shard: TraitShard, mask: str) -> pd.DataFrame:
    """Add Fisher's test of the called carriers, and withhold what inbreeding would confound."""
    calls = table[["control_calls", "case_calls"]].dropna()
    null = shard.model.null
    p = pd.Series(hard_call_p(calls.to_numpy(), null.arm[null.present] == 1), calls.index)
    recessive = shard.masks[mask].inheritance == "recessive"
    if recessive and shard.model.goes_with_inbreeding:
        table = table[COUNTS].reindex(columns=table.columns).replace({"status": {OK: INBRED}})
    return table.drop(columns=calls.columns).assign(hard_call_p=np.nan if recessive else p)


def _trends(shard: TraitShard, part: Part, mask: str) -> pd.DataFrame:
    trends = shard.analysis(part, mask).trends(shard.sets(part, mask))
    table = with_hard_calls(pd.DataFrame(trends), shard, mask)
    return table.assign(gene=part.genes, mask=mask, conditioned_on=part.conditioned_on)


def _gene_table(genes: pd.DataFrame, masks: list[str], tested: pd.DataFrame) -> pd.DataFrame:
    """A row for each gene and mask, tested or not."""
    table = genes[["gene", "chrom", "start", "end", "excluded"]].assign(start=genes["start"] + 1)
    table = table.merge(pd.DataFrame({"mask": masks}), how="cross").merge(tested, how="left")
    reason = table.pop("excluded").replace("", "no sites")
    blanks = {"status": reason, "n_sites": 0, "conditioned_on": ""}
    return table.fillna(blanks).astype({"status": str, "n_sites": int, "conditioned_on": str})


def _variant_table(shard: TraitShard) -> pd.DataFrame:
    """A row for each row of the table of sites, with the reason if it entered no mask."""
    sites = read_annotated(shard.files.sites, ["excluded", "copies", "barred"])[0]
    minor = np.full(len(sites), "", dtype="U3")
    minor[shard.rows] = np.where(shard.evidence.sites.flipped, "ref", "alt")
    entered = pd.DataFrame(shard.members)
    reason = sites["barred"].replace("", "too common for any mask")
    reason = reason.mask(entered.any(axis="columns"), "").mask(minor == "", UNREAD)
    reason = reason.mask(shard.model.stored.needs_sex(sites), NEEDS_SEX)
    excluded = sites["excluded"].where(sites["excluded"] != "", reason)
    masks = join_flags(entered, ", ")
    return pd.DataFrame({"minor_allele": minor, "masks": masks, "excluded": excluded})
