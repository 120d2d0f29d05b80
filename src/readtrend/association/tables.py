"""The figures of scores, under the names that the result tables give them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, xlogy

from readtrend.arrays import Bools, Floats, Ints
from readtrend.association.null_model import NullModel
from readtrend.association.scores import CALLED, REPORTED, Scores
from readtrend.association.trend import EXOME_WIDE_P, Trends
from readtrend.compiled import kernel

Columns = dict[str, NDArray[Any]]

POWER = 0.8
DETECTABLE_Z = ndtri(POWER) - ndtri(EXOME_WIDE_P / 2)
LARGEST_ODDS, BISECTIONS = 1e4, 12


def count_carriers(scores: Scores, null: NullModel) -> Columns:
    """People who carry any variant: as the posteriors expect, and by hard calls."""
    listed, called = _carriers_by_arm(scores, null.arm)
    size = np.maximum(null.strata.people.sum(axis=1), 1)
    carriers = listed - (size - listed) * np.expm1(-scores.unlisted / size)
    arms = by_arm("carriers", carriers, null.binary) | by_arm("calls", called, null.binary)
    return arms | {"carriers": carriers.sum(axis=1)}


@kernel
def _carriers_by_arm(scores: Scores, arm: Ints) -> Floats:
    sums = np.zeros((2, len(scores.score), 2))
    for row in range(len(scores.score)):
        for cell in range(scores.start[row], scores.start[row + 1]):
            for k, column in enumerate((REPORTED, CALLED)):
                sums[k, row, arm[scores.person[cell]]] += min(scores.cells[cell, column], 1.0)
    return sums


def by_arm(name: str, values: Floats, binary: bool) -> Columns:
    """A column for the controls and one for the cases, which a quantitative trait lacks."""
    control, case = np.where(binary, values, np.nan).T
    return {f"control_{name}": control, f"case_{name}": case}


def effect_columns(found: Trends, binary: bool) -> Columns:
    """The score test, and the effect with its interval."""
    effects = np.array([found.beta, found.lower, found.upper])
    odds = np.exp(np.where(binary, effects, np.nan))
    return {
        "ltt_p": found.p,
        "standard_error": found.standard_error,
        **dict(zip(["odds_ratio", "ci_lower", "ci_upper"], odds, strict=True)),
        **dict(zip(["beta", "beta_lower", "beta_upper"], effects, strict=True)),
    }


def detectable_columns(information: Floats, carriers: Floats, arms: Floats) -> Columns:
    """The smallest effect that would reach `EXOME_WIDE_P` with `POWER`."""
    controls, cases = arms
    if not cases:
        beta = DETECTABLE_Z / np.sqrt(information + 1e-300)
        return {"detectable_or": beta * np.nan, "detectable_beta": beta}
    odds = _detectable_or(information, carriers / (controls + cases), cases / (controls + cases))
    return {"detectable_or": odds, "detectable_beta": np.log(odds)}


def chi_square(p: Floats) -> Floats:
    """The statistic on one degree of freedom that has this p-value."""
    statistic: Floats = ndtri(p / 2) ** 2
    return statistic


def _detectable_or(information: Floats, share: Floats, cases: float) -> Floats:
    """The smallest odds ratio whose expected likelihood ratio reaches `EXOME_WIDE_P` with `POWER`.

    The study is taken as the two-by-two table that has its share of carriers and its information.
    """

    def entropy(p: Floats) -> Floats:
        return np.asarray(-xlogy(p, p) - xlogy(1 - p, 1 - p))

    base = share.clip(1e-9, 0.5)
    people = information / (base * (1 - base) * cases * (1 - cases))

    def enough(odds: Floats) -> Bools:
        raised = odds * base / (1 - base + odds * base)
        within = cases * entropy(raised) + (1 - cases) * entropy(base)
        ratio = people * (entropy(cases * raised + (1 - cases) * base) - within)
        return np.asarray(2 * ratio >= DETECTABLE_Z**2)

    low, high = np.ones_like(base), np.full_like(base, LARGEST_ODDS)
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        low, high = np.where(enough(middle), [low, middle], [middle, high])
    return np.where(enough(high), high, np.nan)
