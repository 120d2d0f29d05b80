"""The figures of a whole study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from readtrend.arrays import Floats
from readtrend.report.formats import TEST_NAMES, address, p_value, percent
from readtrend.report.svg import INK, Axis, Figure, Key, Plot

GREEN, ORANGE, RED, BLUE, PURPLE = "#139487", "#e39410", "#d1495b", "#3d82dc", "#8f6fd9"
PINK, SKY, GREY, PALE = "#cc79a7", "#56b4e9", "#71808f", "#a9b4c0"
PALETTE = [GREEN, SKY, PURPLE, PINK, BLUE, RED, ORANGE]
TEST_COLOURS = dict(zip(TEST_NAMES, PALETTE, strict=True))
ARMS = {"case": Key("Cases", RED), "control": Key("Controls", BLUE), "": Key("Analysed", GREEN)}
MINUS_LOG_P = "\N{MINUS SIGN}log₁₀ p"
WIDE, LABELLED = 900, 10


def minus_log(p: ArrayLike) -> Floats:
    return np.asarray(-np.log10(np.asarray(p, dtype=float).clip(np.finfo(float).tiny)))


def manhattan(
    genes: pd.DataFrame,
    threshold: float,
    misled: Sequence[int] = (),
    variants: Sequence[dict[str, Any]] = (),
    page: str = "",
) -> Figure | None:
    """Genes stand side by side in genome order, so that a small panel fills the width too.

    `misled` are ranks of rows that only hard calls find. Dots link to views in `page`.
    """
    best = genes.sort_values("control", kind="stable").drop_duplicates("gene").set_index("gene")
    number = pd.to_numeric(best["chrom"].str.removeprefix("chr"), errors="coerce")
    best = best.assign(number=number).sort_values(["number", "chrom", "start"])
    best["x"] = np.arange(len(best))

    def points(gene: Any, p: Any, links: list[str], what: Any) -> pd.DataFrame:
        table = pd.DataFrame({"gene": list(gene), "p": list(p), "link": links, "what": what})
        return table.join(best["x"], on="gene").dropna().sort_values("p", kind="stable")

    links = [address(gene=gene, mask=mask) for gene, mask in best["mask"].to_dict().items()]  # type: ignore[arg-type]
    dots, rows = points(best.index, best["gene_p"], links, "across masks"), genes.loc[list(misled)]
    links = [address(gene=gene, mask=mask) for gene, mask in rows[["gene", "mask"]].to_numpy()]
    rings = points(rows["gene"], rows["hard_call_p"], links, "by hard calls")
    names, alone, p = ([v[key] for v in variants] for key in ("variant", "gene", "ltt_p"))
    singles = points(alone, p, [address(variant=name) for name in names], names)
    hits, odd = dots[dots["p"] < threshold], pd.factorize(best["chrom"])[0][dots["x"]] % 2 == 1
    if dots.empty:
        return None

    top = 1.12 * minus_log([threshold, *hits["p"], *rings["p"], *singles["p"]]).max()
    middles = best.groupby("chrom", sort=False)["x"].mean()
    ticks = {x: str(chrom).removeprefix("chr") for chrom, x in middles.items()}
    across = Axis("Genes in order, by chromosome", -1 - len(best) / 100, len(best) * 1.01, ticks)
    plot = Plot(across, Axis(MINUS_LOG_P, -0.03 * top, top), WIDE)
    plot.line([across.low, across.high], minus_log([threshold] * 2), dash="5 4", opacity=0.6)
    small = 2 if len(dots) > 2000 else 3.5
    layers = [
        (dots[~odd].drop(hits.index, errors="ignore"), Key("", GREY), small),
        (dots[odd].drop(hits.index, errors="ignore"), Key("", PALE), small),
        (rings, Key("Likely artefact, where hard calls would put it", ORANGE, ring=True), 4.5),
        (singles, Key("Significant single variant", PURPLE, ring=True), 5.5),
        (hits, Key(f"Gene with p < {p_value(threshold)}, the dashed line", GREEN), 4.5),
    ]
    for layer, key, radius in layers:
        shown = layer.iloc[plot.visible(layer["x"], minus_log(layer["p"]))]
        tips = [
            f"{g}, {w}: p = {p_value(p)}" for g, w, p in shown[["gene", "what", "p"]].to_numpy()
        ]
        x, y, links = shown["x"], minus_log(shown["p"]), [page + link for link in shown["link"]]
        plot.dots(x, y, key.colour, radius, ring=key.ring, tips=tips, links=links)
    named = pd.concat([hits[:LABELLED], singles[:LABELLED], rings[:LABELLED]]).drop_duplicates(
        "gene"
    )
    plot.label(named["x"], minus_log(named["p"]), named["gene"].tolist())
    keys = [key for layer, key, _ in layers[:1:-1] if len(layer) or layer is hits]
    return Figure("manhattan", "Each gene's p-value across masks", [plot], keys)


def qq(rows: pd.DataFrame, mask: str, tests: Sequence[str]) -> Figure:
    """The p-values of one mask against those of chance, and the band that holds 95% of those."""
    n = rows["combined_p"].count()
    end = minus_log(0.5 / n).item() + 0.1
    k = np.geomspace(1, n, 30)
    band = minus_log(betaincinv(k, n + 1 - k, [[0.025], [0.975]]))
    # A few huge values would flatten the rest, so they are drawn as rings at the top.
    ceiling = max(8, 2 * end)
    top = float(min(ceiling, max(band.max(), np.nanmax(minus_log(rows[list(tests)])))))
    plot = Plot(
        Axis(f"Expected {MINUS_LOG_P}", -0.02 * end, end),
        Axis(f"Observed {MINUS_LOG_P}", -0.03 * top, 1.04 * top),
    )
    chance = minus_log((k - 0.5) / n)
    plot.area([*chance, *chance[::-1]], [*band[0], *band[1, ::-1]])
    plot.line([0, end], [0, end], opacity=0.5)
    keys = [Key(TEST_NAMES[test], TEST_COLOURS[test]) for test in tests]
    for test in reversed(tests):
        tested = rows[["gene", test]].dropna().sort_values(test, kind="stable")
        x, y = minus_log((np.arange(len(tested)) + 0.5) / len(tested)), minus_log(tested[test])
        for off_scale, part in [(False, y <= ceiling), (True, y > ceiling)]:
            height = np.minimum(y, ceiling)
            shown = np.flatnonzero(part)[plot.visible(x[part], height[part])]
            genes = tested.iloc[shown].to_numpy()
            tips = [f"{gene}: {TEST_NAMES[test]} p = {p_value(p)}" for gene, p in genes]
            links = [address(gene=gene, mask=mask) for gene, _ in genes]
            place = x[shown], height[shown]
            plot.dots(*place, TEST_COLOURS[test], 2.8, ring=off_scale, tips=tips, links=links)
    if top == ceiling:
        keys.append(Key("Off the scale", INK, ring=True))
    return Figure(f"qq-{mask}", f"P-values of {mask} against chance", [plot], keys)


def power(genes: pd.DataFrame) -> Figure:
    """How many genes of each mask would show an effect of each size."""
    ratios = np.geomspace(1, 100, 40)
    found = {
        str(mask): np.searchsorted(np.sort(rows["detectable_or"]), ratios, side="right")
        for mask, rows in genes.dropna(subset="combined_p").groupby("mask")
    }
    most = max(5, *(counts[-1] for counts in found.values()))
    ticks = {float(tick): str(tick) for tick in (1, 2, 5, 10, 20, 50, 100)}
    plot = Plot(Axis("Odds ratio", 1, 100, ticks, log=True), Axis("Genes", 0, 1.05 * most))
    keys = [Key(mask, PALETTE[n % len(PALETTE)]) for n, mask in enumerate(found)]
    for mask, colour, _ in keys:
        plot.line(ratios, found[mask], colour, 2)
    return Figure("power", "Genes in which an effect of this size would be found", [plot], keys)


def coverage(genes: pd.DataFrame) -> Figure:
    rows = genes.drop_duplicates("gene").dropna(subset=["case_covered", "control_covered"])
    ticks = {share / 4: f"{25 * share}%" for share in range(5)}
    plot = Plot(Axis("In controls", -0.04, 1.04, ticks), Axis("In cases", -0.04, 1.04, ticks))
    plot.line([0, 1], [0, 1], dash="2 3", opacity=0.6)
    rows = rows.iloc[plot.visible(rows["control_covered"], rows["case_covered"])]
    names = rows["gene"].tolist()
    links = [address(gene=gene) for gene in names]
    plot.dots(rows["control_covered"], rows["case_covered"], GREEN, tips=names, links=links)
    return Figure("coverage", "Share of each gene with 8 or more reads", [plot])


def depth_and_errors(points: dict[str, list[Any]]) -> Figure:
    people = pd.DataFrame(points).dropna()
    # A log axis has no zero, so people with no error at all stand just below the rest.
    floor = min([0.001, *people["error_rate"][people["error_rate"] > 0]]) / 2
    people["y"] = people["error_rate"].clip(lower=floor)
    top, deepest = 1.5 * max([0.002, *people["y"]]), max([1, *people["mean_depth"]])
    steps = [1] if top > 100 * floor else [1, 2, 5]
    ticks = {k * 10.0**power: percent(k * 10.0**power) for power in range(-6, 0) for k in steps}
    plot = Plot(Axis("Mean depth", 0, 1.05 * deepest), Axis("", floor / 1.3, top, ticks, log=True))
    keys = _by_arm(plot, people.assign(x=people["mean_depth"]), people["outlier"], "Outlier")
    return Figure("depth", "Each person's error rate, by their depth", [plot], keys)


def ancestry(points: dict[str, list[Any]]) -> Figure | None:
    """The components in pairs. A lone last one is set against the first."""
    people = pd.DataFrame(points)
    components = [name for name in people.columns if name.startswith("pc")]
    if people.empty:
        return None
    plots, keys = [], []
    for pair in [components[:2], components[2:4]][: (len(components) + 1) // 2]:
        x, y = pair if len(pair) == 2 else (components[0], pair[0])
        axes = [_around(people[name], f"Component {name[2:]}") for name in (x, y)]
        if x == y:  # With one component only, each arm has a band of its own.
            jitter = np.argsort(np.argsort(people[x], kind="stable")) * 0.618 % 1
            people[y := "band"] = pd.factorize(people["status"], sort=True)[0] * -1.5 + jitter
            axes[1] = _around(people[y], "")._replace(ticks={})
        plots.append(Plot(axes[0], axes[1]))
        keys = _by_arm(
            plots[-1], people.assign(x=people[x], y=people[y]), ~people["kept"], "Left out"
        )
    return Figure("ancestry", "Components of ancestry", plots, keys)


def _around(values: pd.Series, title: str) -> Axis:
    margin = 0.05 * (values.max() - values.min()) or 1
    return Axis(title, values.min() - margin, values.max() + margin)


def _by_arm(plot: Plot, people: pd.DataFrame, ringed: pd.Series, meaning: str) -> list[Key]:
    """The smaller arm is drawn over the larger."""
    arms = people["status"].value_counts().index
    for ring in False, True:
        for arm in arms:
            some = people[(people["status"] == arm) & (ringed == ring)]
            colour = GREY if ring and not arm and len(arms) > 1 else ARMS[arm].colour
            plot.dots(some["x"], some["y"], colour, 4 if ring else 2.6, ring=ring)
    keys = [key for arm, key in ARMS.items() if (people["status"][~ringed] == arm).any()]
    return keys + [Key(meaning, INK, ring=True)] * bool(ringed.any())
