"""The page that sets a study's traits side by side."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from readtrend.association.trend import EXOME_WIDE_P
from readtrend.report.figures import ancestry, manhattan
from readtrend.report.page import write_page
from readtrend.results.ledger import Ledger
from readtrend.results.people import People
from readtrend.results.results import Summary

TRAITS_SHOWN, GENES_SHOWN, ALWAYS_SHOWN = 12, 50, 10


def write_comparison(
    summaries: Mapping[str, Callable[[], Summary]], people: People, output: Path
) -> None:
    """`summaries` fetches each trait's, by the address of its page. One is held at a time."""
    traits = [_outline(page, fetch()) for page, fetch in summaries.items()]
    strongest = sorted(traits, key=lambda trait: min(trait["best"], default=1))[:TRAITS_SHOWN]
    shown = [trait for trait in traits if any(trait is other for other in strongest)]
    best = pd.concat(trait["best"] for trait in shown).groupby("gene").min()
    n_genes = min(max((best < EXOME_WIDE_P).sum(), ALWAYS_SHOWN), GENES_SHOWN)
    best_genes = list(best.nsmallest(n_genes).index)
    for trait in shown:
        genes = summaries[trait["page"]]().genes
        trait["rows"] = _best_rows(genes).filter(best_genes, axis="index").to_dict("index")
        trait["manhattan"] = figure = manhattan(genes, EXOME_WIDE_P, page=trait["page"])
        if figure:
            figure.name += f"-{trait['name']}"
            figure.title = f"{trait['label']}: {figure.title}"
    ledger, described = Ledger(), people.describe()
    ledger.of_people(people.everybody)
    write_page(
        "traits.html",
        output,
        traits=traits,
        shown=shown,
        best_genes=best_genes,
        exome_wide=EXOME_WIDE_P,
        settings=traits[0]["settings"],
        people=described,
        fates=ledger.describe(),
        ancestry=ancestry(described["ancestry"]),
    )


def _outline(page: str, summary: Summary) -> dict[str, Any]:
    facts, genes = summary
    hits = genes["gene"][facts["findings"]["significant"]].tolist()
    variants = sum(facts["significant_by_gene"].values())
    return {
        **facts["trait"],
        "page": page,
        "settings": facts["settings"],
        "arms": facts["people"]["arms"],
        "tested": facts["fates"]["gene"]["analysed"],
        "verdict": facts["verdict"],
        "hits": hits,
        "variants": variants,
        "passing": bool(hits or variants),
        "best": _best_rows(genes)["gene_p"].nsmallest(GENES_SHOWN),
    }


def _best_rows(genes: pd.DataFrame) -> pd.DataFrame:
    tested = genes[~genes["control"] & genes["combined_p"].notna()]
    return tested.drop_duplicates("gene").set_index("gene")
