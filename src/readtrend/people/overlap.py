"""Whether each person has somebody of like ancestry in the other arm."""

import numpy as np

from readtrend.arrays import Bools, Floats

ALIKE_FST = 0.015
"""People this close are counterparts: a little further than Finns are from Italians."""


def without_counterpart(place: Floats, noise: Floats, case: Bools) -> Bools:
    """`place` is people by components, and `noise` the variance of each person's coordinates."""
    from scipy.spatial import KDTree  # Small studies start faster without it.

    distance = np.zeros(len(case))
    for arm in (case, ~case):
        distance[arm] = KDTree(place[~arm]).query(place[arm])[0]
    by_chance = noise * (np.sqrt(place.shape[1]) + 4) ** 2
    return np.asarray(distance**2 > 4 * ALIKE_FST + by_chance)


def arms_are_apart(place: Floats, case: Bools) -> bool:
    """Whether one arm is empty, or a direction of ancestry has a clear gap between the arms."""
    if case.all() or not case.any():
        return True
    centred = place - place.mean(axis=0)
    fitted = centred @ np.linalg.lstsq(centred, case - case.mean())[0]
    # A few cases may lie at the rim by chance, but then ancestry explains little of status.
    return bool(fitted[case].min() > fitted[~case].max() and fitted.var() > case.var() / 2)
