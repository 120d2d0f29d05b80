"""The table of all genes, as the page's script gets it: printed already, and each text once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from readtrend.report.formats import TEST_NAMES, number, odds, p_cell, percent, ratio

Column = dict[str, list[Any]]
"""Distinct `texts` in the order of their values, the missing one first, and each row's `codes`."""


def gene_table(genes: pd.DataFrame, threshold: float, binary: bool) -> dict[str, Any]:
    """The cells of every row, and the columns to show.

    A column has a label and a pattern of cells. It is sorted by the first of those.
    """
    effect, size, arms = (
        ("odds_ratio", odds, ["case_", "control_"]) if binary else ("beta", ratio, [""])
    )
    word, detectable = ("odds ratio", "detectable_or") if binary else ("effect", "detectable_beta")
    tests = [test for test in list(TEST_NAMES)[1:] if genes[test].notna().any()]
    printers: dict[str, Callable[[Any], str]] = {
        **dict.fromkeys(["gene", "mask", "status", "flags", "conditioned_on"], str),
        **dict.fromkeys(["combined_p", "gene_p", "q_value", *tests], p_cell),
        **dict.fromkeys([effect, "ci_lower", "ci_upper", detectable], size),
        **{f"{arm}carriers": lambda count: number(count, 1) for arm in arms},
        **{f"{arm}covered": percent for arm in arms},
    }
    cells = {name: _print(genes[name], printer) for name, printer in printers.items()}
    columns = {
        "p": "{combined_p}",
        "q": "{q_value}",
        f"{word.capitalize()} (95%)": f"{{{effect}}} ({{ci_lower}} to {{ci_upper}})",
        "Expected carriers": " / ".join(f"{{{arm}carriers}}" for arm in arms),
        **{TEST_NAMES[test]: f"{{{test}}}" for test in tests},
        "Covered": " / ".join(f"{{{arm}covered}}" for arm in arms),
        f"Detectable {word}": f"{{{detectable}}}",
    }
    return {
        "cells": cells | {"finding": _print(_findings(genes, threshold), str)},
        "columns": [
            {"label": label, "pattern": pattern}
            for label, pattern in columns.items()
            if label == "p" or len(cells[pattern[1 : pattern.index("}")]]["texts"]) > 1
        ],
    }


def _findings(genes: pd.DataFrame, threshold: float) -> pd.Series:
    """Which sentence of the gene's view is true of each row."""
    mask_passes, gene_passes = genes["combined_p"] < threshold, genes["gene_p"] < threshold
    best = ~genes["gene"].mask(genes["control"]).duplicated()
    conditions = {
        "untested": genes["combined_p"].isna(),
        "control passes": genes["control"] & mask_passes,
        "control": genes["control"],
        "significant": gene_passes & (mask_passes | best),
        "other mask": gene_passes,
        "this mask only": mask_passes,
    }
    return pd.Series(np.select(list(conditions.values()), list(conditions), "not significant"))


def _print(values: pd.Series, printer: Callable[[Any], str]) -> Column:
    codes, distinct = values.replace("", None).factorize(sort=True)
    merged, texts = pd.factorize(np.array(["", *map(printer, distinct.tolist())], dtype=object))
    return {"texts": texts.tolist(), "codes": merged[codes + 1].tolist()}
