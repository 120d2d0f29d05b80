"""The figures of a whole study."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

from readtrend.arrays import Floats, stack, take
from readtrend.formats.frames import among
from readtrend.report.formats import TEST_NAMES, address, p_value, percent
from readtrend.report.svg import INK, Axis, Figure, Key, Plot

GREEN, ORANGE, RED, BLUE, PURPLE = "#139487", "#e39410", "#d1495b", "#3d82dc", "#8f6fd9"
PINK, SKY, GREY, PALE = "#cc79a7", "#56b4e9", "#71808f", "#a9b4c0"
PALETTE = [GREEN, SKY, PURPLE, PINK, BLUE, RED, ORANGE]
TEST_COLOURS = dict(zip(TEST_NAMES, PALETTE, strict=True))
ARMS = {"case": Key("Cases", RED), "control": Key("Controls", BLUE), "": Key("Analysed", GREEN)}
MINUS_LOG_P = "\N{MINUS SIGN}log₁₀ p"
NOTABLE = {
    "by hard calls": Key("Likely artefact, where hard calls would put it", ORANGE, ring=True),
    "one variant": Key("Significant single variant", PURPLE, ring=True),
    "across masks": Key("Significant gene", GREEN),
}
WIDE, LABELLED, HEADROOM = 900, 10, 1.04


def minus_log(p: ArrayLike) -> Floats:
    return np.asarray(-np.log10(np.asarray(p, dtype=float).clip(np.finfo(float).tiny)))


class Dots(NamedTuple):
    """Results, each of a gene and either a mask or a variant."""

    gene: NDArray[Any]
    mask: NDArray[Any]
    variant: NDArray[Any]
    p: Floats

    @classmethod
    def of(cls, rows: pd.DataFrame, test: str) -> "Dots":
        """Those that have the test, the strongest first."""
        p, blank = rows[test].to_numpy(float), np.full(len(rows), "")
        gene, mask, variant = (np.asarray(rows.get(n, blank)) for n in ("gene", "mask", "variant"))
        order = np.argsort(p, kind="stable")
        return take(cls(gene, mask, variant, p), order[: np.isfinite(p).sum()])

    def draw(
        self, plot: Plot, x: ArrayLike, kind: str, key: Key, radius: float, page: str = ""
    ) -> None:
        """Each tells its `kind` of p-value, and opens its view in `page`. None passes the top."""
        gene, mask, variant, p = self

        def tip(n: int) -> str:
            return f"{gene[n]}, {kind}: p = {p_value(p[n])}"

        def link(n: int) -> str:
            view = {"variant": variant[n]} if variant[n] else {"gene": gene[n], "mask": mask[n]}
            return page + address(**view)

        y = np.minimum(minus_log(p), plot.y.high / HEADROOM)
        plot.dots(x, y, key.colour, radius, ring=key.ring, tip=tip, link=link)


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
    genes = genes[["gene", "mask", "chrom", "start", "control", "gene_p", "hard_call_p"]]
    best = genes.sort_values("control", kind="stable").drop_duplicates("gene")
    singles = pd.DataFrame(list(variants), columns=["gene", "variant", "ltt_p"])
    every = Dots.of(best, "gene_p")
    notable = {
        "by hard calls": Dots.of(genes.loc[list(misled)], "hard_call_p"),
        "one variant": Dots.of(singles[among(singles["gene"], best["gene"])], "ltt_p"),
        "across masks": take(every, every.p < threshold),
    }
    if not len((drawn := stack([every, *notable.values()])).p):
        return None

    placed = _in_genome_order(best[among(best["gene"], pd.Series(drawn.gene, dtype=str))])
    place = pd.Index(placed["gene"]).get_indexer
    middles = placed.reset_index().groupby("chrom", sort=False)["index"].mean()
    ticks = {x: str(chrom).removeprefix("chr") for chrom, x in middles.items()}
    across = Axis(
        "Genes in order, by chromosome", -1 - len(placed) / 100, len(placed) * 1.01, ticks
    )
    top = 1.12 * minus_log(min(drawn.p.min(), threshold)).item()
    plot = Plot(across, Axis(MINUS_LOG_P, -0.03 * top, top), WIDE)
    plot.line([across.low, across.high], minus_log(threshold), dash="5 4", opacity=0.6)

    odd = pd.factorize(placed["chrom"])[0][place(every.gene)] % 2
    for parity, shade in enumerate([GREY, PALE]):
        some = take(every, (every.p >= threshold) & (odd == parity))
        radius = 2 if len(drawn.p) > 2000 else 3.5
        some.draw(plot, place(some.gene), "across masks", Key("", shade), radius, page)
    for kind, some in notable.items():
        some.draw(plot, place(some.gene), kind, NOTABLE[kind], 5, page)
    named = stack([take(some, slice(LABELLED)) for some in notable.values()])
    named = take(named, np.argsort(named.p, kind="stable"))
    named = take(named, ~pd.Index(named.gene).duplicated())
    plot.label(place(named.gene), minus_log(named.p), named.gene.tolist())
    title = f"Each gene's p-value across masks. The dashed line is at {p_value(threshold)}"
    keys = [NOTABLE[kind] for kind, some in notable.items() if len(some.p)]
    return Figure("manhattan", title, [plot], keys[::-1])


def _in_genome_order(genes: pd.DataFrame) -> pd.DataFrame:
    number = pd.to_numeric(genes["chrom"].str.removeprefix("chr"), errors="coerce")
    return genes.assign(number=number).sort_values(["number", "chrom", "start"], ignore_index=True)


def qq(rows: pd.DataFrame, mask: str, tests: Sequence[str]) -> Figure:
    """The p-values of one mask against those of chance, and the band that holds 95% of those."""
    n, curves = rows["combined_p"].count(), [Dots.of(rows, test) for test in tests]
    end = minus_log(0.5 / n).item() + 0.1
    k = np.geomspace(1, n, 30)
    band = minus_log(betaincinv(k, n + 1 - k, [[0.025], [0.975]]))
    # A few huge values would flatten the rest, so they are drawn as rings at the top.
    ceiling = max(8, 2 * end)
    top = float(min(ceiling, max(band.max(), minus_log(stack(curves).p).max())))
    plot = Plot(
        Axis(f"Expected {MINUS_LOG_P}", -0.02 * end, end),
        Axis(f"Observed {MINUS_LOG_P}", -0.03 * top, HEADROOM * top),
    )
    chance = minus_log((k - 0.5) / n)
    plot.area([*chance, *chance[::-1]], [*band[0], *band[1, ::-1]])
    plot.line([0, end], [0, end], opacity=0.5)
    keys = [Key(TEST_NAMES[test], TEST_COLOURS[test]) for test in tests]
    for dots, key in zip(curves[::-1], keys[::-1], strict=True):
        x = minus_log((np.arange(len(dots.p)) + 0.5) / max(len(dots.p), 1))
        for off_scale in False, True:
            some = (minus_log(dots.p) >= ceiling) == off_scale
            take(dots, some).draw(plot, x[some], key.label, key._replace(ring=off_scale), 2.8)
    if top == ceiling:
        keys.append(Key("Off the scale", INK, ring=True))
    return Figure(f"qq-{mask}", f"P-values of {mask} against chance", [plot], keys)


def power(genes: pd.DataFrame) -> Figure:
    """How many genes of each mask would show an effect of each size."""
    ratios = np.geomspace(1, 100, 40)
    tested = genes[["mask", "detectable_or"]][genes["combined_p"].notna()]
    found = {
        str(mask): np.searchsorted(np.sort(rows["detectable_or"]), ratios, side="right")
        for mask, rows in tested.groupby("mask")
    }
    most = max(5, *(counts[-1] for counts in found.values()))
    ticks = {float(tick): str(tick) for tick in (1, 2, 5, 10, 20, 50, 100)}
    plot = Plot(Axis("Odds ratio", 1, 100, ticks, log=True), Axis("Genes", 0, 1.05 * most))
    keys = [Key(mask, PALETTE[n % len(PALETTE)]) for n, mask in enumerate(found)]
    for mask, colour, _ in keys:
        plot.line(ratios, found[mask], colour, 2)
    return Figure("power", "Genes in which an effect of this size would be found", [plot], keys)


def coverage(genes: pd.DataFrame) -> Figure:
    rows = genes[["gene", "control_covered", "case_covered"]].drop_duplicates("gene").dropna()
    name, x, y = (column.to_numpy() for _, column in rows.items())
    ticks = {share / 4: f"{25 * share}%" for share in range(5)}
    plot = Plot(Axis("In controls", -0.04, 1.04, ticks), Axis("In cases", -0.04, 1.04, ticks))
    plot.line([0, 1], [0, 1], dash="2 3", opacity=0.6)
    plot.dots(x, y, GREEN, tip=name.__getitem__, link=lambda n: address(gene=name[n]))
    return Figure("coverage", "Share of each gene with 8 or more reads", [plot])


def depth_and_errors(points: dict[str, list[Any]]) -> Figure:
    people = pd.DataFrame(points).dropna()
    # A log axis has no zero, so people with next to no errors stand just below the rest.
    floor = min([0.001, *people["error_rate"][people["error_rate"] > 1e-6]]) / 2
    x, y = people["mean_depth"].to_numpy(), people["error_rate"].to_numpy().clip(floor)
    top, deepest = 1.5 * y.max(initial=0.002), x.max(initial=1)
    steps = [1] if top > 100 * floor else [1, 2, 5]
    ticks = {k * 10.0**power: percent(k * 10.0**power) for power in range(-6, 0) for k in steps}
    plot = Plot(Axis("Mean depth", 0, 1.05 * deepest), Axis("", floor / 1.3, top, ticks, log=True))
    keys = _by_arm(plot, x, y, people["status"], people["outlier"], "Outlier")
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
            plots[-1], people[x], people[y], people["status"], ~people["kept"], "Left out"
        )
    return Figure("ancestry", "Components of ancestry", plots, keys)


def _around(values: pd.Series, title: str) -> Axis:
    margin = 0.05 * (values.max() - values.min()) or 1
    return Axis(title, values.min() - margin, values.max() + margin)


def _by_arm(
    plot: Plot, x: ArrayLike, y: ArrayLike, status: pd.Series, ringed: pd.Series, meaning: str
) -> list[Key]:
    """The smaller arm is drawn over the larger."""
    arms, arm_of, marked = status.value_counts().index, status.to_numpy(), ringed.to_numpy(bool)
    for ring, arm in product([False, True], arms):
        some = np.array([x, y])[:, (arm_of == arm) & (marked == ring)]
        colour = GREY if ring and not arm and len(arms) > 1 else ARMS[arm].colour
        plot.dots(some[0], some[1], colour, 4 if ring else 2.6, ring=ring)
    keys = [key for arm, key in ARMS.items() if arm in arm_of[~marked]]
    return keys + [Key(meaning, INK, ring=True)] * bool(marked.any())
