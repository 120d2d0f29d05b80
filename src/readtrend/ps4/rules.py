"""When the formula's points may be applied, and at which ACMG/AMP strength."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from readtrend.arrays import Floats
from readtrend.ps4.counts import Counts, odds_ratio_interval
from readtrend.ps4.likelihood import Hypotheses, exponent_points

Texts = NDArray[np.str_]

STRENGTHS = {"supporting": 1, "moderate": 2, "strong": 4, "very strong": 8}
BETWEEN = "the odds ratio is confidently between the hypotheses"
COMMON = "the variant is common in controls (BA1)"
BA1_FREQUENCY = 0.05
"""The method is for rare variants. Above this allele frequency, ACMG/AMP call one benign."""


class Verdict(NamedTuple):
    points: Floats
    """The formula's value."""
    evidence_points: Floats
    """The points, or 0 where there is a reason to withhold them."""
    reason: Texts


def judge(counts: Counts, hypotheses: Hypotheses) -> Verdict:
    """Apply the formula, and withhold its points where the method does not apply."""
    points = exponent_points(counts, hypotheses)
    a, b, c, d = counts.cells
    _, lower, upper = odds_ratio_interval(counts)
    # The formula favours whichever hypothesis is wider, even against the observed odds ratio.
    contradicted = np.where(
        points > 0, a * d <= hypotheses.null_or * b * c, a * d >= hypotheses.target_or * b * c
    )
    # Without a control carrier, the data set no upper limit.
    between = (lower > hypotheses.null_or) & (upper < hypotheses.target_or) & (b > 0)
    reasons = {
        "no carriers": a + b == 0,
        "only one carrier": a + b == 1,
        "every case or every control is a carrier": (c == 0) | (d == 0),
        COMMON: b / (2 * counts.controls) > BA1_FREQUENCY,
        "the points contradict the direction of the data": contradicted,
        "pathogenic evidence needs two case carriers": (points > 0) & (a < 2),
        BETWEEN: between,
    }
    reason = np.select(list(reasons.values()), list(reasons), "")
    return Verdict(points, np.where(reason == "", points, 0.0), reason)


def strength(points: Floats) -> Texts:
    """The name of the strength that unrounded points reach: "strong", "benign strong", "none"."""
    names = np.array([["none", *STRENGTHS], ["none", *(f"benign {name}" for name in STRENGTHS)]])
    level = np.digitize(np.abs(points), list(STRENGTHS.values()))
    return names[(points < 0).astype(np.intp), level]
