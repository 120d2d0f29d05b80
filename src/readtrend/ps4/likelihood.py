"""The paper's formula: the areas under a binomial likelihood that two hypotheses claim.

The likelihood is that of p, the chance that a carrier is a case. Association claims the values of
p above one threshold, and non-association those below another. Thresholds are kept as log odds.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from readtrend.arrays import Floats
from readtrend.ps4.counts import Counts
from readtrend.ps4.tails import log_beta_cdf

ODDS_PER_POINT = 2.08
MAX_DAMPENING = 100.0
"""In log odds. A hypothesis that is widened this far already claims the whole curve."""

Threshold = Literal["paper", "revised"]


class Hypotheses(NamedTuple):
    """Association is an odds ratio of `target_or` or more; non-association, `null_or` or less."""

    target_or: Floats
    null_or: Floats
    confidence: Floats
    """The level of the interval that widens both hypotheses, or NaN for none."""
    threshold: Threshold


def exponent_points(counts: Counts, hypotheses: Hypotheses) -> Floats:
    """The likelihood ratio of association to non-association, as a power of 2.08."""
    a, b, _, _ = counts.cells
    below, above = thresholds(counts, hypotheses)
    log_ratio = log_beta_cdf(b, a, -above) - log_beta_cdf(a, b, below)
    return np.asarray(log_ratio / np.log(ODDS_PER_POINT))


def thresholds(counts: Counts, hypotheses: Hypotheses) -> tuple[Floats, Floats]:
    """Where non-association ends and where association begins, as log odds of p."""
    log_odds = _paper_log_odds if hypotheses.threshold == "paper" else _revised_log_odds
    z = np.nan_to_num(ndtri((1 + hypotheses.confidence) / 2))
    c, d = _non_carriers(counts)

    def dampened(odds_ratio: Floats, direction: int) -> Floats:
        """The threshold at a confidence limit of the table that this odds ratio would give."""
        expected = log_odds(counts, odds_ratio)
        carriers = np.maximum(counts.carriers, 1e-9)
        a, b = carriers * expit(expected), carriers * expit(-expected)
        shift = np.minimum(z * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d), MAX_DAMPENING)
        return log_odds(counts, odds_ratio * np.exp(direction * shift))

    return dampened(hypotheses.null_or, +1), dampened(hypotheses.target_or, -1)


def _paper_log_odds(counts: Counts, x: Floats) -> Floats:
    """p = x c / (x c + d), which holds the non-carriers fixed."""
    c, d = _non_carriers(counts)
    return np.log(x * c / d)


def _revised_log_odds(counts: Counts, x: Floats) -> Floats:
    """The authors' 2026 threshold, which holds the size of each series fixed."""
    n, cases, controls = counts.carriers, counts.cases, counts.controls
    return np.log(_revised_p(x, n, cases, controls) / _revised_p(1 / x, n, controls, cases))


def _revised_p(x: Floats, n: Floats, n1: Floats, n0: Floats) -> Floats:
    """The root in (0, 1) of (x - 1) n p^2 - (x (n1 + n) + n0 - n) p + x n1, without cancelling."""
    linear = x * (n1 + n) + (n0 - n)
    discriminant = (x * (n1 - n)) ** 2 + 2 * x * (n1 * n0 + n * (n1 + n0 - n)) + (n0 - n) ** 2
    both = np.abs(linear) + np.sqrt(discriminant)
    return np.where(linear > 0, 2 * x * n1, both) / np.where(linear > 0, both, 2 * (1 - x) * n)


def _non_carriers(counts: Counts) -> tuple[Floats, Floats]:
    """Half a person stands in for none, with which the likelihood ratio would be infinite."""
    _, _, c, d = counts.cells
    return np.maximum(c, 0.5), np.maximum(d, 0.5)
