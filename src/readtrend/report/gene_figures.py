"""The figures of one gene or variant."""

from typing import Any, NamedTuple

import numpy as np

from readtrend.arrays import Floats
from readtrend.report.figures import ARMS, BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, RED, WIDE
from readtrend.report.formats import counted
from readtrend.report.svg import Axis, Figure, Key, Plot

VERDICTS = [
    Key("Not a carrier", PALE),
    Key("Carrier by hard calls only", ORANGE),
    Key("Likely carrier", GREEN),
]
CLASSES = {
    "lof": Key("Loss of function", RED),
    "missense": Key("Missense", BLUE),
    "inframe": Key("In-frame", PURPLE),
    "synonymous": Key("Synonymous", GREEN),
    "other": Key("Other", GREY),
}
INTRONS = 0.15
"""The share of a gene's width that goes to the gaps between its exons."""
LABELLED = 12


class Stem(NamedTuple):
    """A variant's likely carriers in one arm."""

    x: float
    y: int
    kind: str
    label: str


def reads(points: dict[str, list[Any]], name: str, height: int = 200) -> Figure:
    """Each person at the variant that they most clearly show."""
    status, verdict, depth, minor, people = (
        np.array(points[key]) for key in ("status", "verdict", "depth", "minor", "people")
    )
    right = 1.06 * depth.max() + 1
    top = max(1.1 * minor.max(), right / 2)
    radius = np.minimum(5.5, np.where(verdict, 3, 2) + np.log2(people) / 2)
    told = zip(points["minor"], points["depth"], points["people"], strict=True)
    tips = np.array(
        [f"{m} of {d} reads: {counted(n, 'person', 'people')}" for m, d, n in told], object
    )
    plots: list[Plot] = []
    for arm in np.unique(status):
        across = Axis("All reads", -0.03 * right, right, most_steps=4)
        up = Axis("" if plots else "Variant reads", -0.06 * top, top)
        plots.append(plot := Plot(across, up, 280, height, ARMS[arm].label if arm else ""))
        plot.line([0, right], [0, right / 2], dash="2 3", opacity=0.6)
        for code, key in enumerate(VERDICTS):
            some = (status == arm) & (verdict == code)
            plot.dots(
                depth[some], minor[some], key.colour, radius[some], tip=tips[some].__getitem__
            )
    return Figure(f"reads-{name.replace(', ', '-')}", f"Reads of {name}", plots, VERDICTS[::-1])


def along_gene(
    variants: list[dict[str, Any]], exons: dict[str, list[Any]], name: str, binary: bool
) -> Figure | None:
    """Each variant's likely carriers: cases above the gene and controls below."""
    edges, strand = np.column_stack([exons["start"], exons["end"]]).ravel(), exons["strand"][0]
    places = 1 - _shorten_introns(edges) if strand == "-" else _shorten_introns(edges)
    arms = {"case_likely": 1, "control_likely": -1} if binary else {"likely": 1}
    along = np.interp([site["pos"] for site in variants], edges, places)
    stems = [
        Stem(x, sign * site[arm], site["class"], site["protein_change"] or site["variant"])
        for site, x in zip(variants, along, strict=True)
        for arm, sign in arms.items()
        if site[arm]
    ]
    if not stems:
        return None

    heights = [0, *(stem.y for stem in stems)]
    margin = max(3, *map(abs, heights)) / 4
    up = Axis("Likely carriers", min(heights) - margin, max(heights) + margin)
    whole = {at: f"{abs(at):,.0f}" for at in up.marks() if at % 1 == 0 and (binary or at >= 0)}
    direction = "from 5\N{PRIME} to 3\N{PRIME}" if strand in ("+", "-") else "in order"
    across = Axis(f"Exons {direction}, with introns shortened", -0.01, 1.01, {})
    title = "Cases above, controls below" if binary else ""
    plot = Plot(across, up._replace(ticks=whole), WIDE, 190, title)
    plot.line([[s.x, s.x] for s in stems], [[0, s.y] for s in stems], opacity=0.35)
    plot.line([0, 1], [0, 0], opacity=0.5)
    plot.line(places.reshape(-1, 2), 0 * places.reshape(-1, 2), PALE, 9)

    keys = []
    for kind, key in CLASSES.items():
        if some := [stem for stem in stems if stem.kind == kind]:
            tips = [f"{stem.label}: {abs(stem.y)}" for stem in some]
            plot.dots(
                [s.x for s in some], [s.y for s in some], key.colour, 4.5, tip=tips.__getitem__
            )
            keys.append(key)
    tallest = sorted(stems, key=lambda stem: -abs(stem.y))[:LABELLED]
    for drop in -9, 18:
        some = [stem for stem in tallest if stem.y * drop < 0]
        plot.label([s.x for s in some], [s.y for s in some], [s.label[:24] for s in some], drop)
    return Figure(f"gene-{name.replace(', ', '-')}", f"Variants along {name}", [plot], keys)


def _shorten_introns(edges: Floats) -> Floats:
    """Where each start and end of an exon is drawn, from 0 to 1."""
    lengths = np.diff(edges).astype(float)
    lengths[1::2] = INTRONS * lengths[::2].sum() / len(lengths[::2])
    return np.asarray(np.r_[0, lengths.cumsum()] / lengths.sum())
