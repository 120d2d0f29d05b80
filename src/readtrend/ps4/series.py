"""Add up the evidence of independent case-control series of the same variant."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from readtrend.ps4.evidence import PS4Evidence
from readtrend.ps4.rules import BETWEEN, COMMON, strength


def add_series(evidence: PS4Evidence, variant: ArrayLike) -> pd.DataFrame:
    """Give each series the totals of all those that have the same label in `variant`."""
    label = pd.factorize(np.asarray(variant))[0]

    def total(values: ArrayLike) -> pd.Series:
        return pd.Series(np.asarray(values)).groupby(label).transform("sum")

    common, between = (total(evidence.reason == reason) > 0 for reason in (COMMON, BETWEEN))
    # One series that rules out the method or both hypotheses does so for the variant.
    applied = np.where(common | between, 0.0, total(evidence.evidence_points))
    reasons = {
        f"in one series {COMMON}": common,
        f"in one series {BETWEEN}": between,
        "series whose evidence is withheld add nothing": total(evidence.reason != "") > 0,
    }
    columns = {
        "total_points": total(evidence.points),
        "total_evidence_points": applied,
        "total_strength": strength(applied),
        "total_reason": np.select(list(reasons.values()), list(reasons), ""),
    }
    return pd.DataFrame(columns)
