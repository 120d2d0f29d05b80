"""The ranked genes of a meta-analysis, and all that its report shows."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from readtrend.association.trend import EXOME_WIDE_P
from readtrend.meta.analysis import Meta
from readtrend.meta.match import SharedTrait
from readtrend.results import calibration
from readtrend.results.genes import GENE_COLUMNS, findings, rank, with_interval

_OF_READS = {"hard_call_p", "driver", "case_covered", "control_covered", "covered"}
META_COLUMNS = [*(c for c in GENE_COLUMNS if c not in _OF_READS), "n_studies", "heterogeneity_p"]
DISAGREE, DISAGREE_P = "the studies disagree", 0.01
MOST_HITS, OTHERS_SHOWN, ALLELES_SHOWN = 300, 10, 15
OTHER_UNITS = 2.0
"""Standard deviations of one trait that differ by this factor suggest different units."""


class MetaResult(NamedTuple):
    """Of one trait."""

    facts: dict[str, Any]
    genes: pd.DataFrame
    hits: list[str]


def combine_results(meta: Meta, names: Sequence[str]) -> list[MetaResult]:
    """For each trait. `names` are those of the studies."""
    tested = zip(meta.traits, meta.test(), strict=True)
    return [_result(meta, trait, tests, names) for trait, tests in tested]


def _result(
    meta: Meta, trait: SharedTrait, tests: pd.DataFrame, names: Sequence[str]
) -> MetaResult:
    first, units = next(iter(trait.values())), [facts.unit for facts in trait.values()]
    controls = [name for name, mask in meta.masks.items() if mask.control]
    tests = with_interval(tests, first.binary).reindex(columns=[*GENE_COLUMNS, *META_COLUMNS[-2:]])
    genes = rank(tests, "gene", controls)
    genes["flags"] = np.where(genes["heterogeneity_p"] < DISAGREE_P, DISAGREE, "")
    found, masks = findings(genes, pd.Series(False, genes.index)), calibration.calibrate(genes)
    others = found["best"] + found["control"] + found["suggestive"]
    others += list(genes["combined_p"].dropna().index[:OTHERS_SHOWN])
    shown = dict.fromkeys(found["significant"][:MOST_HITS] + others[: 3 * OTHERS_SHOWN])
    facts = {
        "trait": {"name": first.name, "label": first.label, "binary": first.binary},
        "settings": {"version": version("readtrend")},
        "studies": [
            _study(meta, k) | facts._asdict() | {"name": names[k]} for k, facts in trait.items()
        ],
        "left_out": [(names[k], label, why) for k, label, why in meta.left_out],
        "other_units": max(units) > OTHER_UNITS * min(units),
        "masks": {name: mask._asdict() for name, mask in meta.masks.items()},
        "definitions": {name: _definitions(meta, trait, name, names) for name in meta.masks},
        "tested": genes.dropna(subset="combined_p")["gene"].nunique(),
        "n_genes": len(meta.genes),
        "exome_wide": EXOME_WIDE_P,
        "findings": found,
        "verdict": calibration.verdict(masks),
        "calibration": masks,
        "views": _views(meta, trait, genes.loc[list(shown)], names),
    }
    return MetaResult(facts, genes, genes["gene"][found["significant"]].tolist())


def _study(meta: Meta, k: int) -> dict[str, Any]:
    about, genes = meta.studies[k].about, meta.studies[k].genes
    return {
        "model": about.model,
        "written_by": about.written_by,
        "build": about.build,
        "genes": int((genes["excluded"] == "").sum()),
        "genes_alone": meta.genes_alone(k),
    }


def _definitions(
    meta: Meta, trait: SharedTrait, mask: str, names: Sequence[str]
) -> dict[str, list[str]]:
    """The studies that define a mask in each way; under "", those that lack it."""
    ways: dict[str, list[str]] = {}
    for k in trait:
        own = meta.studies[k].about.masks.get(mask)
        ways.setdefault(own.description if own else "", []).append(names[k])
    return ways


def _views(
    meta: Meta, trait: SharedTrait, rows: pd.DataFrame, names: Sequence[str]
) -> dict[int, dict[str, Any]]:
    """By rank: the row of genes.tsv, with its figures in each study and its commonest alleles."""
    binary, views = next(iter(trait.values())).binary, {}
    looks = meta.by_study(trait, rows)
    for place, (studies, alleles) in zip(rows.index, looks, strict=True):
        studies = with_interval(studies, binary).assign(name=[names[k] for k in trait])
        commonest = alleles.sort_values("frequency", ascending=False, kind="stable")
        views[place] = rows.loc[place].to_dict() | {
            "studies": studies.to_dict("records"),
            "alleles": commonest[:ALLELES_SHOWN].to_dict("records"),
        }
    return views
