"""Draw one variant's likelihood curve, with the area that each hypothesis claims."""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from scipy.special import betaincinv, expit, xlog1py, xlogy

from readtrend.arrays import Floats
from readtrend.files import atomic
from readtrend.ps4.counts import Counts
from readtrend.ps4.likelihood import Hypotheses, thresholds
from readtrend.ps4.rules import judge, strength

BLUE, ORANGE = "0, 114, 178", "213, 94, 0"


def write_plot(counts: Counts, hypotheses: Hypotheses, output: Path) -> None:
    """Write the figure as one HTML file that opens offline."""
    # The usual toolbar has a button that uploads the figure.
    toolbar = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
    with atomic(output) as partial:
        likelihood_figure(counts, hypotheses).write_html(partial, config=toolbar)


def likelihood_figure(counts: Counts, hypotheses: Hypotheses) -> go.Figure:
    """The curve of the first variant in `counts`."""
    a, cases, b, controls = (float(column[0]) for column in counts)
    below, above = (float(expit(log_odds[0])) for log_odds in thresholds(counts, hypotheses))
    # Against a large control series the curve is a spike: sample it densely and zoom in on it.
    bulk = betaincinv(a + 1, b + 1, np.linspace(1e-5, 1 - 1e-5, 400))
    end = min(1.1 * max(bulk[-1], below, above), 1.0)
    p = np.unique([*np.linspace(0, end, 600), *bulk, below, above])
    log_likelihood = xlogy(a, p) + xlog1py(b, -p)
    height: Floats = np.exp(log_likelihood - log_likelihood.max())

    figure = go.Figure()
    for name, claimed, edge, colour in (
        (f"Non-association: odds ratio ≤ {hypotheses.null_or[0]:g}", p <= below, below, BLUE),
        (f"Association: odds ratio ≥ {hypotheses.target_or[0]:g}", p >= above, above, ORANGE),
    ):
        figure.add_scatter(
            x=p[claimed],
            y=height[claimed],
            name=name,
            mode="none",
            fill="tozeroy",
            fillcolor=f"rgba({colour}, 0.45)",
        )
        figure.add_vline(
            edge, opacity=1, line={"color": f"rgb({colour})", "dash": "dot", "width": 2}
        )
    figure.add_scatter(x=p, y=height, name="Likelihood", mode="lines", line={"color": "black"})

    verdict = judge(counts, hypotheses)
    outcome = (
        f"withheld: {verdict.reason[0]}"
        if verdict.reason[0]
        else f"strength: {strength(verdict.evidence_points)[0]}"
    )
    if hypotheses.confidence[0] > 0:
        outcome += f"; hypotheses widened by their {100 * hypotheses.confidence[0]:g}% intervals"
    return figure.update_layout(
        template="simple_white",
        title=f"{a:,.0f} of {cases:,.0f} cases against {b:,.0f} of {controls:,.0f} controls",
        title_subtitle_text=f"{verdict.points[0]:.2f} points; {outcome}",
        xaxis_title="Chance that a carrier is a case",
        yaxis_title="Likelihood, relative to its peak",
        legend={"orientation": "h", "y": -0.2},
    )
