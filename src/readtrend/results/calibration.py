"""Judge whether a run has more small p-values than genes with no effect would give.

Lambda is reported but does not decide. Genes with few carriers have discrete, conservative
p-values that pull it down, and with few genes it is mostly noise. The verdict counts small
p-values instead, among all genes and again among those with enough carriers to show inflation.
"""

from typing import TypedDict

import numpy as np
import pandas as pd
from scipy.special import bdtrc, betaincinv, chdtri

from readtrend.arrays import Floats
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.results.genes import TESTS

ENOUGH_CARRIERS = 10
TOLERATED_RATE = {0.05: 0.06, 0.01: 0.013}
"""At each level, the share of null genes that may fall below it."""
FALSE_ALARM = 0.01
FEWEST_TO_JUDGE = 10
OWN_TESTS = ["combined_p", *TESTS]


class Calibration(TypedDict):
    """How the p-values of one test and mask compare with chance."""

    genes: int
    inflation: float
    """Lambda: the median chi-square over that of chance."""
    inflation_with_enough_carriers: float
    inflation_by_chance: list[float]
    """The range in which 95% of null studies with this many genes have their lambda."""
    share_below_5_percent: float
    inflated: bool


def calibrate(genes: pd.DataFrame) -> dict[str, dict[str, Calibration]]:
    """Assess every mask and every test that was run, the hard calls included."""
    tests = ["combined_p", *(test for test in [*TESTS, "hard_call_p"] if genes[test].count())]
    checks = genes["mask"].nunique() * len(set(tests) & set(OWN_TESTS)) * len(TOLERATED_RATE) * 2
    return {
        str(mask): {test: _assess(rows, test, FALSE_ALARM / checks) for test in tests}
        for mask, rows in genes.groupby("mask")
    }


def verdict(masks: dict[str, dict[str, Calibration]]) -> str:
    """Sum up readtrend's own tests as "inflated", "calibrated" or "unknown"."""
    results = [tests[test] for tests in masks.values() for test in OWN_TESTS if test in tests]
    if any(result["inflated"] for result in results):
        return "inflated"
    return "calibrated" if any(r["genes"] >= FEWEST_TO_JUDGE for r in results) else "unknown"


def _assess(rows: pd.DataFrame, test: str, false_alarm: float) -> Calibration:
    p = rows[test].to_numpy(float)
    enough = rows["carriers"].to_numpy() >= ENOUGH_CARRIERS
    p, informative = p[~np.isnan(p)], p[~np.isnan(p) & enough]
    middle = (len(p) + 1) / 2
    medians = betaincinv(middle, middle, [0.975, 0.025])
    return Calibration(
        genes=len(p),
        inflation=_lambda(p),
        inflation_with_enough_carriers=_lambda(informative),
        inflation_by_chance=[_lambda_at(median) for median in medians],
        share_below_5_percent=float(np.mean(p < 0.05)) if len(p) else np.nan,
        inflated=min(_chance_of_excess(p), _chance_of_excess(informative)) < false_alarm,
    )


def _lambda(p: Floats) -> float:
    return _lambda_at(float(np.median(p))) if len(p) >= FEWEST_TO_JUDGE else np.nan


def _lambda_at(median_p: float) -> float:
    return float(chdtri(1, median_p) / chdtri(1, 0.5))


def _chance_of_excess(p: Floats) -> float:
    """A handful of exome-wide hits is what a study hopes for, so those are set aside."""
    hits = min(np.count_nonzero(p < EXOME_WIDE_P), max(5, len(p) // 100))
    rest = np.sort(p)[hits:]
    return min(
        float(bdtrc(np.count_nonzero(rest < level) - 1, len(rest), rate))
        for level, rate in TOLERATED_RATE.items()
    )
