"""One p-value from several that may be correlated (Liu and Xie 2020)."""

import numpy as np

from readtrend.arrays import Floats

LARGEST_P = 0.99
"""A p-value of 1, common with few carriers, would otherwise outvote any other."""


def cauchy(p: Floats, weights: Floats | float = 1.0) -> Floats:
    """Combine along the last axis, leaving out NaN. The result is NaN where all are."""
    statistic = np.nansum(weights / np.tan(np.pi * np.minimum(p, LARGEST_P)), axis=-1)
    total = np.sum(np.isfinite(p) * weights, axis=-1)
    return np.where(total > 0, np.arctan2(total, statistic) / np.pi, np.nan)
