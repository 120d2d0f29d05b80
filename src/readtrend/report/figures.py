"""The figures of a whole study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from readtrend.arrays import Floats
from readtrend.report.formats import TEST_NAMES, address, known, p_value, percent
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
    best = genes.sort_values("control", kind="stable").drop_duplicates("gene")
    rows = genes.loc[list(misled)]
    alone = pd.DataFrame(list(variants), columns=["gene", "variant", "ltt_p"])
    kinds = {
        "across masks": best[["gene", "mask"]].assign(p=best["gene_p"]),
        "by hard calls": rows[["gene", "mask"]].assign(p=rows["hard_call_p"]),
        "one variant": alone.rename(columns={"ltt_p": "p"}),
    }
    dots = pd.concat(kinds, names=["kind", None]).reset_index("kind").astype({"p": float})
    dots = dots.dropna(subset="p").sort_values("p", kind="stable")
    placed = _in_genome_order(best[best["gene"].isin(dots["gene"])])
    dots = dots.assign(y=minus_log(dots["p"])).merge(placed[["gene", "x", "odd"]])
    if dots.empty:
        return None

    top = 1.12 * max(dots["y"].max(), minus_log(threshold).item())
    middles = placed.groupby("chrom", sort=False)["x"].mean()
    ticks = {x: str(chrom).removeprefix("chr") for chrom, x in middles.items()}
    across = Axis(
        "Genes in order, by chromosome", -1 - len(placed) / 100, len(placed) * 1.01, ticks
    )
    plot = Plot(across, Axis(MINUS_LOG_P, -0.03 * top, top), WIDE)
    plot.line([across.low, across.high], minus_log([threshold] * 2), dash="5 4", opacity=0.6)

    plain = (dots["kind"] == "across masks") & (dots["p"] >= threshold)
    for shade, odd in (GREY, False), (PALE, True):
        background = dots[plain & (dots["odd"] == odd)]
        _linked_dots(plot, background, Key("", shade), 2 if len(dots) > 2000 else 3.5, page)
    keys = {
        "by hard calls": Key("Likely artefact, where hard calls would put it", ORANGE, ring=True),
        "one variant": Key("Significant single variant", PURPLE, ring=True),
        "across masks": Key("Significant gene", GREEN),
    }
    notable = {kind: some for kind in keys if len(some := dots[~plain & (dots["kind"] == kind)])}
    for kind, some in notable.items():
        _linked_dots(plot, some, keys[kind], 5, page)
    named = dots[~plain].groupby("kind").head(LABELLED).drop_duplicates("gene")
    plot.label(named["x"], named["y"], named["gene"].tolist())
    title = f"Each gene's p-value across masks. The dashed line is at {p_value(threshold)}"
    return Figure("manhattan", title, [plot], [keys[kind] for kind in reversed(notable)])


def _in_genome_order(genes: pd.DataFrame) -> pd.DataFrame:
    """Give each gene its place `x`, and say whether its chromosome is an `odd` one."""
    number = pd.to_numeric(genes["chrom"].str.removeprefix("chr"), errors="coerce")
    genes = genes.assign(number=number).sort_values(["number", "chrom", "start"])
    return genes.assign(x=np.arange(len(genes)), odd=pd.factorize(genes["chrom"])[0] % 2 == 1)


def _linked_dots(plot: Plot, dots: pd.DataFrame, key: Key, radius: float, page: str = "") -> None:
    """Dots at `x` and `y` that tell their `gene`, `kind` and `p`, and open their view."""
    shown = dots.iloc[plot.visible(dots["x"], dots["y"])]
    cells = shown.reindex(columns=["gene", "mask", "variant", "kind", "p"]).to_numpy()
    tips = [f"{gene}, {kind}: p = {p_value(p)}" for gene, _, _, kind, p in cells]
    links = [
        page + (address(variant=variant) if known(variant) else address(gene=gene, mask=mask))
        for gene, mask, variant, _, _ in cells
    ]
    plot.dots(shown["x"], shown["y"], key.colour, radius, ring=key.ring, tips=tips, links=links)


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
    for test, key in reversed(list(zip(tests, keys, strict=True))):
        dots = rows[["gene", "mask"]].assign(p=rows[test], kind=key.label).dropna()
        dots = dots.sort_values("p", kind="stable")
        dots["x"] = minus_log((np.arange(len(dots)) + 0.5) / len(dots))
        dots["y"] = np.minimum(minus_log(dots["p"]), ceiling)
        for off_scale, some in dots.groupby(dots["y"] == ceiling):
            _linked_dots(plot, some, key._replace(ring=bool(off_scale)), 2.8)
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
