"""The figures of one gene or variant."""

from typing import Any

import numpy as np
import pandas as pd

from readtrend.arrays import Floats
from readtrend.report.figures import ARMS, BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, RED, WIDE
from readtrend.report.formats import counted
from readtrend.report.svg import INK, Axis, Figure, Key, Plot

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
LABELLED = 8


def reads(points: dict[str, list[Any]], name: str, height: int = 200) -> Figure:
    """Each person at the variant that they most clearly show."""
    people = pd.DataFrame(points)
    right = 1.06 * people["depth"].max() + 1
    top = max(1.1 * people["minor"].max(), right / 2)
    across = Axis("All reads", -0.03 * right, right, most_steps=4)
    plots: list[Plot] = []
    for arm, some in people.groupby("status"):
        up = Axis("" if plots else "Variant reads", -0.06 * top, top)
        plot = Plot(across, up, 280, height, ARMS[str(arm)].label if arm else "")
        plot.line([0, right], [0, right / 2], dash="2 3", opacity=0.6)
        for verdict, key in enumerate(VERDICTS):
            depth, minor, count = (
                some.loc[some["verdict"] == verdict, ["depth", "minor", "people"]].to_numpy().T
            )
            radius = np.minimum(5.5, (3 if verdict else 2) + np.log2(count) / 2)
            tips = [
                f"{m} of {d} reads: {counted(n, 'person', 'people')}"
                for m, d, n in zip(minor, depth, count, strict=True)
            ]
            plot.dots(depth, minor, key.colour, radius, tips=tips)
        plots.append(plot)
    return Figure(f"reads-{name.replace(', ', '-')}", f"Reads of {name}", plots, VERDICTS[::-1])


def along_gene(
    variants: list[dict[str, Any]], exons: dict[str, list[Any]], name: str, binary: bool
) -> Figure | None:
    """Each variant's likely carriers: cases above the gene and controls below."""
    sites = pd.DataFrame([site for site in variants if site["likely"]])
    if sites.empty:
        return None
    edges = np.column_stack([exons["start"], exons["end"]]).ravel()
    places = _shorten_introns(edges)
    reverse = exons["strand"][0] == "-"
    sites["x"] = np.interp(sites["pos"], edges, 1 - places if reverse else places)
    arms = {"case_likely": 1, "control_likely": -1} if binary else {"likely": 1}
    stems = pd.concat(
        sites.assign(y=sign * sites[arm])[sites[arm] > 0] for arm, sign in arms.items()
    )

    most = max(stems["y"].abs().max(), 3)
    low, high = min(stems["y"].min(), 0) - most / 4, max(stems["y"].max(), 0) + most / 4
    whole = [at for at in Axis("", low, high).marks() if at % 1 == 0 and (binary or at >= 0)]
    direction = "from 5\N{PRIME} to 3\N{PRIME}" if exons["strand"][0] in ("+", "-") else "in order"
    plot = Plot(
        Axis(f"Exons {direction}, with introns shortened", -0.01, 1.01, {}),
        Axis("Likely carriers", low, high, {at: f"{abs(at):,.0f}" for at in whole}),
        WIDE,
        190,
        "Cases above, controls below" if binary else "",
    )
    plot.line(stems[["x", "x"]], np.column_stack([0 * stems["y"], stems["y"]]), opacity=0.35)
    boxes = (1 - places if reverse else places).reshape(-1, 2)
    plot.line([0, 1], [0, 0], INK, opacity=0.5)
    plot.line(boxes, 0 * boxes, PALE, 9)
    for kind, some in stems.groupby("class"):
        tips = [
            f"{v} {p}: {n}" for v, p, n in some[["variant", "protein_change", "likely"]].to_numpy()
        ]
        plot.dots(some["x"], some["y"], CLASSES[str(kind)].colour, 4.5, tips=tips)
    named = stems.iloc[np.argsort(-stems["y"].abs(), kind="stable")].drop_duplicates("variant")
    for drop, some in [(-9, named[named["y"] > 0]), (18, named[named["y"] < 0])]:
        texts = some["protein_change"].where(some["protein_change"] != "", some["variant"])
        some = some[:LABELLED]
        plot.label(some["x"], some["y"], texts[:LABELLED].str[:24].tolist(), drop)
    keys = [key for kind, key in CLASSES.items() if kind in set(stems["class"])]
    return Figure(f"gene-{name.replace(', ', '-')}", f"Variants along {name}", [plot], keys)


def _shorten_introns(edges: Floats) -> Floats:
    """Where each start and end of an exon is drawn, from 0 to 1."""
    lengths = np.diff(edges).astype(float)
    lengths[1::2] = INTRONS * lengths[::2].sum() / len(lengths[::2])
    return np.asarray(np.r_[0, lengths.cumsum()] / lengths.sum())
