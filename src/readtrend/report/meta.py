"""The page of a meta-analysis, and its forest plots."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from readtrend.report import figures
from readtrend.report.formats import ratio
from readtrend.report.page import of_genes, write_page
from readtrend.report.svg import Axis, Figure, Key, Plot
from readtrend.results.meta import MetaResult

ROW_HEIGHT = 40
ONE, ALL = (
    Key("One study, larger with more carriers", figures.GREY),
    Key("All studies", figures.GREEN),
)


def write_meta_report(result: MetaResult, pages: Mapping[str, MetaResult], output: Path) -> None:
    """`pages` has every trait's result, by the address of its page."""
    facts, genes, _ = result
    forests = {
        rank: forest(view, facts["trait"]["binary"]) for rank, view in facts["views"].items()
    }
    parts = of_genes(facts, genes) | {"pages": pages, "forests": forests}
    write_page("meta/report.html", output, **facts, **parts)


def forest(view: dict[str, Any], binary: bool) -> Figure:
    """Each study's effect with its interval, above that of all."""
    rows = pd.DataFrame([*view["studies"], view | {"name": ALL.label}])
    effect, none = ("odds_ratio", 1.0) if binary else ("beta", 0.0)
    ends = [none, rows["ci_lower"].min(), rows["ci_upper"].max()]
    low, high = (np.log(ends) if binary else np.array(ends))[np.argsort(ends)[[0, -1]]]
    low, high = low - 0.06 * (high - low), high + 0.06 * (high - low)
    across = Axis("Difference in carriers, with 95% interval", low, high)
    if binary:
        steps = [1] if high - low > 4 else [1, 2, 5]
        ticks = {k * 10.0**power: ratio(k * 10.0**power) for power in range(-3, 5) for k in steps}
        across = Axis("Odds ratio, with 95% interval", np.exp(low), np.exp(high), ticks, log=True)
    plot = Plot(across, Axis("", 0.5 - len(rows), 0.6, {}), height=ROW_HEIGHT * len(rows))
    plot.line([none, none], [plot.y.low, plot.y.high], dash="2 3", opacity=0.6)
    rows = rows.assign(
        y=-np.arange(len(rows)), radius=3 + 3 * np.sqrt(rows["carriers"] / view["carriers"])
    )
    for some, key in (rows[:-1].dropna(subset=effect), ONE), (rows[-1:], ALL):
        plot.line(some[["ci_lower", "ci_upper"]], some[["y", "y"]], key.colour, 2)
        plot.dots(some[effect], some["y"], key.colour, some["radius"])
    names = rows["name"].where(rows[effect].notna(), rows["name"] + ": no carriers")
    plot.label(rows[effect].fillna(none), rows["y"], names.tolist(), drop=-10)
    name = f"{view['gene']}, {view['mask']}"
    return Figure(
        f"forest-{view['gene']}-{view['mask']}", f"Forest plot of {name}", [plot], [ONE, ALL]
    )
