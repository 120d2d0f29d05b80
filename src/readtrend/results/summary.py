"""Gather what the report shows. Reports are shared, so no person or path may enter here."""

import json
import math
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from readtrend.association.trend import EXOME_WIDE_P
from readtrend.files import atomic
from readtrend.pipeline.config.schema import Config
from readtrend.results import calibration, flags
from readtrend.results.genes import GENE_COLUMNS
from readtrend.results.ledger import Tally
from readtrend.results.quality import describe_quality
from readtrend.results.top_genes import CloseLook
from readtrend.variants.annotated import MaskFacts
from readtrend.variants.masks import CONTROL

VARIANTS_SHOWN, VARIANTS_PLOTTED = 25, 8
POORLY_COVERED = 0.5
NOT_IN_PAGE = ["end", "n_sites", "ltt_stat", "driver"]
SAME_IN_EVERY_MASK = ["chrom", "start", "gene_p", "case_covered", "control_covered"]


def describe_settings(config: Config, masks: dict[str, MaskFacts]) -> dict[str, Any]:
    """The settings that a methods section needs."""
    return {
        **config.model_dump(include={"model", "covariates", "reads", "ps4", "seed"}),
        "version": version("readtrend"),
        "from_alignments": not config.allele_depths,
        "discovered": not config.vcf,
        "grouped": config.groups.given,
        "masks": {name: mask._asdict() for name, mask in masks.items()},
    }


def write_summary(
    settings: dict[str, Any],
    genes: pd.DataFrame,
    looks: dict[int, CloseLook],
    quality: pd.DataFrame,
    tally: Tally,
    output: Path,
) -> None:
    """Write the report's data. Rows of the gene table are referred to by their rank."""
    masks = calibration.calibrate(genes)
    control = genes["mask"] == CONTROL
    suspects = genes.loc[control & (genes["combined_p"] < flags.NOTABLE_P), "gene"]
    genes = genes.assign(**{flags.CONTROL_TOO: ~control & genes["gene"].isin(suspects)})
    results = {
        "cases": quality["case"].sum(),
        "controls": (~quality["case"]).sum(),
        "exome_wide": EXOME_WIDE_P,
        "control_mask": CONTROL,
        "findings": _findings(genes),
        "verdict": calibration.verdict(masks),
        "calibration": masks,
        "enough_carriers": calibration.ENOUGH_CARRIERS,
        "reach": {mask: _reach(rows) for mask, rows in genes.groupby("mask")},
        "genes_in_reach": _reach(genes[~control]),
        "quality": describe_quality(quality),
        "fates": {
            kind: {"analysed": counts[""], "left_out": _by_count(counts)}
            for kind, counts in tally.items()
        },
        "flags": flags.PAGE_EXPLANATIONS,
        "views": [_view(rank, genes.loc[rank], look) for rank, look in looks.items()],
        "plotted": {rank: _plotted(look) for rank, look in looks.items()},
        "table": _table(genes),
    }
    with atomic(output) as partial:
        partial.write_text(json.dumps({"settings": settings, **_plain(results)}, allow_nan=False))


def _findings(genes: pd.DataFrame) -> dict[str, Any]:
    """Each gene is in at most one list, with the mask that put it there."""
    control = genes["mask"] == CONTROL
    by_gene = genes[~control].dropna(subset="combined_p").sort_values("gene_p", kind="stable")
    candidates = {
        "significant": by_gene[by_gene["gene_p"] < EXOME_WIDE_P],
        "control": genes[control & (genes["combined_p"] < EXOME_WIDE_P)],
        "suggestive": by_gene[by_gene["q_value"] < 0.05],
        "hard_calls_only": genes[genes[flags.HARD_CALLS_ONLY]].sort_values(["hard_call_p", "gene"]),
        "best": by_gene[:1],
    }
    listed = pd.concat(candidates, names=["list", "rank"]).drop_duplicates("gene").reset_index()
    return {
        name: listed.loc[listed["list"] == name, ["rank", "gene"]].to_dict("records")
        for name in candidates
    }


def _reach(rows: pd.DataFrame) -> dict[str, Any]:
    """How many genes' negative results rule something out."""
    tested = rows["combined_p"].notna()
    coverage = rows[["case_covered", "control_covered"]].min(axis="columns")
    conditions = {
        "tested": tested,
        **{f"detect_{limit}": tested & (rows["detectable_or"] <= limit) for limit in (2, 5, 20)},
        "poorly_covered": coverage < POORLY_COVERED,
    }
    return {name: rows.loc[met, "gene"].nunique() for name, met in conditions.items()}


def _by_count(counts: dict[str, int]) -> list[tuple[str, int]]:
    reasons = [(reason, count) for reason, count in counts.items() if reason and count]
    return sorted(reasons, key=lambda item: (-item[1], item[0]))


def _view(rank: int, row: Any, look: CloseLook) -> dict[str, Any]:
    return {
        **row[GENE_COLUMNS].to_dict(),
        "rank": rank,
        "flags": [name for name in flags.PAGE_EXPLANATIONS if row[name]],
        "variants": look.variants[:VARIANTS_SHOWN].to_dict("records"),
    }


def _plotted(look: CloseLook) -> dict[str, Any]:
    without = look.variants[["variant", "p_without"]].dropna()[:VARIANTS_PLOTTED]
    return {"points": look.points.to_dict("list"), "without": without.to_dict("list")}


def _table(genes: pd.DataFrame) -> dict[str, Any]:
    """The columns of all rows, and those that need only be stored once for each gene."""
    by_row = genes[GENE_COLUMNS].drop(columns=NOT_IN_PAGE + SAME_IN_EVERY_MASK)
    by_row = by_row.round({"case_carriers": 1, "control_carriers": 1})
    return {
        "by_row": {name: _column(column) for name, column in by_row.items()},
        "by_gene": genes.drop_duplicates("gene")[SAME_IN_EVERY_MASK].to_dict("list"),
    }


def _column(column: pd.Series) -> object:
    """Text repeats, so it is stored once and referred to by number."""
    if pd.api.types.is_numeric_dtype(column):
        return column.tolist()
    codes, levels = column.fillna("").factorize()
    return {"levels": levels.tolist(), "codes": codes.tolist()}


def _plain(value: Any) -> Any:
    """Make a value fit for JSON, with no more digits than a reader needs."""
    match value:
        case float() if not math.isfinite(value):
            return None
        case float():
            return round(value) if 100 <= abs(value) < 1e15 else float(f"{value:.3g}")
        case np.generic():
            return _plain(value.item())
        case calibration.Calibration():
            return _plain(value._asdict())
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return None if value is pd.NA else value
