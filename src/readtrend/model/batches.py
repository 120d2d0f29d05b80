"""Find the batches that the sample sheet does not name, where depth gives them away.

Deep people settle a site's error rate. If shallow people of the same batch were sequenced
elsewhere and err more at that site, their wrong reads would pass for carriers.
"""

import numpy as np

from readtrend.arrays import Floats, Ints

FOLD = 2.0
FEWEST_PEOPLE = 50


def split_by_depth(batch: Ints, mean_depth: Floats) -> Ints:
    """Number the parts of all batches, in order of batch and then of depth."""
    log_depth = np.log(mean_depth + 0.1)
    part = np.zeros_like(batch)
    for members in (batch == label for label in np.unique(batch)):
        part[members] = np.digitize(log_depth[members], _cuts(np.sort(log_depth[members])))
    return np.unique(np.column_stack([batch, part]), axis=0, return_inverse=True)[1]


def _cuts(ordered: Floats) -> list[float]:
    """Cut where that explains most variance, and again, while the sides differ enough."""
    below = np.arange(FEWEST_PEOPLE, len(ordered) - FEWEST_PEOPLE + 1)
    below = below[ordered[below] > ordered[below - 1]]
    if not len(below):
        return []
    above, sums = len(ordered) - below, np.cumsum(ordered)
    gap = (sums[-1] - sums[below - 1]) / above - sums[below - 1] / below
    best = np.argmax(below * above * gap**2)
    if gap[best] < np.log(FOLD):
        return []
    shallow, deep = np.split(ordered, [below[best]])
    return [*_cuts(shallow), deep[0], *_cuts(deep)]
