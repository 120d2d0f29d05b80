"""Draw one variant's likelihood curve, with the area that each hypothesis claims."""

from pathlib import Path

import numpy as np
from scipy.special import betaincinv, expit, xlog1py, xlogy

from readtrend.arrays import Floats
from readtrend.files import write_text
from readtrend.ps4.counts import Counts
from readtrend.ps4.likelihood import Hypotheses, thresholds
from readtrend.ps4.rules import judge, strength
from readtrend.report.figures import BLUE, RED
from readtrend.report.svg import Axis, Figure, Key, Plot


def write_plot(counts: Counts, hypotheses: Hypotheses, output: Path) -> None:
    """Write the figure of the first variant as SVG, within a page unless the suffix is .svg."""
    text = str(_figure(counts, hypotheses).svg())
    if output.suffix.lower() != ".svg":
        text = f'<!doctype html><meta charset="utf-8"><title>PS4 evidence</title>{text}'
    write_text(text, output)


def _curve(a: float, b: float, edges: list[float]) -> tuple[Floats, Floats]:
    """Against a large control series the curve is a spike: sample it densely and zoom in on it."""
    bulk = betaincinv(a + 1, b + 1, np.linspace(1e-5, 1 - 1e-5, 200))
    end = min(1.1 * max(bulk[-1], *edges), 1.0)
    p = np.unique([*np.linspace(0, end, 300), *bulk, *edges])
    log_likelihood = xlogy(a, p) + xlog1py(b, -p)
    return p, np.exp(log_likelihood - log_likelihood.max())


def _figure(counts: Counts, hypotheses: Hypotheses) -> Figure:
    a, cases, b, controls = (float(column[0]) for column in counts)
    below, above = (float(expit(log_odds[0])) for log_odds in thresholds(counts, hypotheses))
    p, height = _curve(a, b, [below, above])
    verdict = judge(counts, hypotheses)
    outcome = f"strength: {strength(verdict.evidence_points)[0]}"
    if verdict.reason[0]:
        outcome = f"withheld: {verdict.reason[0]}"
    plot = Plot(
        Axis("Chance that a carrier is a case", 0, p[-1]),
        Axis("Likelihood, relative to its peak", 0, 1.05),
        width=720,
        height=360,
        title=f"{verdict.points[0]:.2f} points; {outcome}",
    )
    for claimed, edge, colour in (p <= below, below, BLUE), (p >= above, above, RED):
        x = p[claimed]
        plot.area([x[0], *x, x[-1]], [0, *height[claimed], 0], colour, opacity=0.45)
        plot.line([edge, edge], [0, 1.05], colour, 2, dash="2 4")
    plot.line(p, height, width=1.5)

    level = hypotheses.confidence[0]
    widened = f", widened by its {100 * level:g}% interval" if level > 0 else ""
    keys = [
        Key(f"Non-association: odds ratio ≤ {hypotheses.null_or[0]:g}{widened}", BLUE),
        Key(f"Association: odds ratio ≥ {hypotheses.target_or[0]:g}{widened}", RED),
    ]
    title = f"{a:,.0f} of {cases:,.0f} cases against {b:,.0f} of {controls:,.0f} controls"
    return Figure("ps4", title, [plot], keys)
