"""Inbreeding makes homozygotes of rare alleles, and so would pass for a recessive effect."""

import numpy as np

from readtrend.arrays import Floats
from readtrend.association.null_model import NullModel

INBREEDING_Z = 4.0
INBREEDING_GAP = 0.008
"""A smaller difference in inbreeding is less than the error that unequal depths leave in it."""


def goes_with_inbreeding(inbreeding: Floats, null: NullModel) -> bool:
    """Whether it differs between the arms, or over a standard deviation of the trait."""
    known = np.isfinite(inbreeding) & null.present
    if not known.any():
        return False
    values = np.where(known, inbreeding, inbreeding[known].mean())
    values -= null.covariates @ ((null.variance * values) @ null.covariates)
    score, variance = null.residual @ values, null.residual**2 @ values**2
    return bool(
        score**2 > max(INBREEDING_Z**2 * variance, (INBREEDING_GAP * null.variance.sum()) ** 2)
    )
