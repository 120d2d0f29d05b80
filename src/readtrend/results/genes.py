"""The ranked table of every gene and mask."""

import numpy as np
import pandas as pd

from readtrend.arrays import Floats
from readtrend.association.combine import cauchy
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.results.shards import ShardFiles, count_rows, read_together
from readtrend.variants.masks import CONTROL

TESTS = ["ltt_p", "skat_p", "cmat_p"]
GENE_COLUMNS = [
    *("gene", "mask", "chrom", "start", "end", "n_sites", "case_carriers", "control_carriers"),
    *("odds_ratio", "ci_lower", "ci_upper", "ltt_stat", *TESTS, "combined_p", "q_value", "status"),
    *("gene_p", "hard_call_p", "driver", "case_covered", "control_covered", "detectable_or"),
    "flags",
]


def rank_genes(shards: list[ShardFiles]) -> pd.DataFrame:
    """Join the shards' tests, combine them, and put the smallest p-value first."""
    genes = _read_tests(shards)
    p_values = [*TESTS, "hard_call_p"]
    genes[p_values] = genes[p_values].astype(float).clip(lower=np.finfo(float).tiny)
    genes["combined_p"] = cauchy(genes[TESTS].to_numpy())
    genes = genes.sort_values(["combined_p", "gene", "mask"], ignore_index=True)
    genes["q_value"] = genes.groupby("mask")["combined_p"].transform(_q_values)
    genes["gene_p"] = _across_masks(genes)
    return genes


def study_wide(n_genes: int) -> float:
    """Bonferroni's threshold for a study that is smaller than an exome."""
    return max(0.05 / max(n_genes, 1), EXOME_WIDE_P)


def _read_tests(shards: list[ShardFiles]) -> pd.DataFrame:
    rows = count_rows(files.ltt_genes for files in shards)
    return (
        read_together(files.ltt_genes for files in shards)
        .assign(shard=np.repeat(np.arange(len(shards)), rows))
        .merge(read_together(files.skat_cmat for files in shards), on=["gene", "mask"], how="left")
        .merge(read_together(files.coverage for files in shards), on="gene", how="left")
    )


def _q_values(ascending_p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's adjustment, among the genes that were tested."""
    adjusted = ascending_p * ascending_p.count() / np.arange(1, len(ascending_p) + 1)
    return adjusted[::-1].cummin()[::-1]


def _across_masks(genes: pd.DataFrame) -> Floats:
    evidence = genes.assign(p=genes["combined_p"].where(genes["mask"] != CONTROL))
    by_mask = evidence.pivot(index="gene", columns="mask", values="p")
    return cauchy(by_mask.to_numpy())[by_mask.index.get_indexer(pd.Index(genes["gene"]))]
