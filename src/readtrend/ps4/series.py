"""Add up the evidence of independent case-control series of the same variant."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from readtrend.ps4.evidence import PS4Evidence
from readtrend.ps4.rules import BETWEEN, COMMON, strength


def add_series(evidence: PS4Evidence, variant: ArrayLike) -> pd.DataFrame:
    """Give each series the totals of all those that have the same label in `variant`."""
    totals = (
        pd.DataFrame(
            {
                "points": evidence.points,
                "applied": evidence.evidence_points,
                "withheld": evidence.reason != "",
                "between": evidence.reason == BETWEEN,
                "common": evidence.reason == COMMON,
            }
        )
        .groupby(np.asarray(variant), dropna=False)
        .transform("sum")
    )
    # One series that rules out the method or both hypotheses does so for the variant.
    applied = np.where(totals["common"] + totals["between"] > 0, 0.0, totals["applied"])
    reason = np.select(
        [totals["common"] > 0, totals["between"] > 0, totals["withheld"] > 0],
        [
            f"in one series {COMMON}",
            f"in one series {BETWEEN}",
            "series whose evidence is withheld add nothing",
        ],
        "",
    )
    return pd.DataFrame(
        {
            "total_points": totals["points"],
            "total_evidence_points": applied,
            "total_strength": strength(applied),
            "total_reason": reason,
        }
    )
