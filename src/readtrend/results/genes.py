"""The ranked tables of genes and of gene sets, and what they show."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from readtrend.association.combine import cauchy
from readtrend.association.trend import EXOME_WIDE_P

TESTS = ["ltt_p", "skat_p", "cmat_p", "skato_p", "acatv_p"]
_COUNTS_AND_TESTS = [
    *("n_sites", "case_carriers", "control_carriers", "odds_ratio", "ci_lower", "ci_upper"),
    *("ltt_stat", "ltt_p", "skat_p", "cmat_p", "combined_p", "q_value", "status"),
]
_FURTHER = ["skato_p", "acatv_p", "carriers", "beta", "standard_error"]
GENE_COLUMNS = [
    *("gene", "mask", "chrom", "start", "end", *_COUNTS_AND_TESTS, "gene_p", "hard_call_p"),
    *("driver", "case_covered", "control_covered", "detectable_or", "flags", *_FURTHER),
    *("covered", "detectable_beta", "conditioned_on"),
]
SET_COLUMNS = ["set", "mask", "n_genes", *_COUNTS_AND_TESTS, *_FURTHER, "set_p", "drivers"]
POORLY_COVERED = 0.5
FALSE_DISCOVERIES = 0.05


def rank(tests: pd.DataFrame, unit: str, controls: Collection[str]) -> pd.DataFrame:
    """Sort the rows of each "gene" or "set" and mask by p-value; add q, and p across masks."""
    p_values = tests.filter(regex="_p$").astype(float).clip(lower=np.finfo(float).tiny)
    rows = tests.assign(**p_values).sort_values(["combined_p", unit, "mask"], ignore_index=True)
    rows["control"] = rows["mask"].isin(controls)
    rows["q_value"] = rows.groupby("mask")["combined_p"].transform(_q_values)
    (row, units), (column, masks) = rows[unit].factorize(), rows["mask"].factorize(sort=True)
    by_mask = np.full((len(units), len(masks)), np.nan)
    by_mask[row, column] = rows["combined_p"].mask(rows["control"])
    return rows.assign(**{f"{unit}_p": cauchy(by_mask)[row]})


def with_interval(table: pd.DataFrame, binary: bool) -> pd.DataFrame:
    """Users get one interval: of the odds ratio, or else of the effect."""
    if binary:
        return table
    return table.assign(ci_lower=table.get("beta_lower"), ci_upper=table.get("beta_upper"))


def study_wide(n_tests: int) -> float:
    """Bonferroni's threshold for a study that is smaller than an exome."""
    return max(0.05 / max(n_tests, 1), EXOME_WIDE_P)


def findings(genes: pd.DataFrame, misled: pd.Series) -> dict[str, list[int]]:
    """The ranks of the rows to tell of. Each gene is in at most one list, with its best mask."""
    genes, control = (
        genes[["gene", "combined_p", "gene_p", "q_value", "hard_call_p"]],
        genes["control"],
    )
    by_gene = genes[~control & genes["combined_p"].notna()].sort_values("gene_p", kind="stable")
    candidates = {
        "significant": by_gene[by_gene["gene_p"] < EXOME_WIDE_P],
        "control": genes[control & (genes["combined_p"] < EXOME_WIDE_P)],
        "suggestive": by_gene[by_gene["q_value"] < FALSE_DISCOVERIES],
        "hard_calls_only": genes[misled].sort_values(["hard_call_p", "gene"]),
        "best": by_gene[:1],
    }
    listed = pd.concat(candidates, names=["list", "rank"]).drop_duplicates("gene").reset_index()
    return {name: listed.loc[listed["list"] == name, "rank"].tolist() for name in candidates}


def reach(genes: pd.DataFrame) -> dict[str, Any]:
    """How many genes' negative results rule something out."""
    tested = genes["combined_p"].notna()
    coverage = genes[["case_covered", "control_covered", "covered"]].min(axis="columns")
    conditions = {
        "tested": tested,
        **{f"detect_{limit}": tested & (genes["detectable_or"] <= limit) for limit in (2, 5, 20)},
        "poorly_covered": coverage < POORLY_COVERED,
    }
    gene = genes["gene"].factorize()[0]
    counts = {name: len(np.unique(gene[met])) for name, met in conditions.items()}
    return counts | {"usual_beta": genes["detectable_beta"].dropna().median()}


def describe_sets(sets: pd.DataFrame, most: int = 15) -> dict[str, Any]:
    """The best sets, each in its best mask, against Bonferroni's threshold."""
    tested = sets[~sets["control"]].dropna(subset="combined_p")
    best = tested.sort_values("set_p", kind="stable").drop_duplicates("set")
    threshold = 0.05 / max(len(best), 1)
    return {
        "listed": sets["set"].nunique(),
        "tested": len(best),
        "threshold": threshold,
        "significant": best.loc[best["set_p"] < threshold, "set"].tolist(),
        "in_controls": sets.loc[sets["control"] & (sets["combined_p"] < threshold), "set"].tolist(),
        "best": best[:most].to_dict("records"),
    }


def _q_values(ascending_p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's adjustment, among the rows that were tested."""
    adjusted = ascending_p * ascending_p.count() / np.arange(1, len(ascending_p) + 1)
    return adjusted[::-1].cummin()[::-1]
