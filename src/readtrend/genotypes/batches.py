"""Learn who was sequenced alike, from the batches that the sheet names and from the reads.

A batch shares one error rate at each site. If some of its people were sequenced elsewhere and
err more at that site than the rest imply, their wrong reads would pass for carriers.
"""

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, sum_by

FOLD = 2.0
FEWEST_PEOPLE = 50
PRIOR_STRAYS = 20
"""Added to what a person has and to what is expected, so that chance does not split a batch."""
SMALL_BATCH, MOST_BATCHES = 20, 32


def pool_batches(named_batch: Ints, apart: Ints) -> Ints:
    """Put together the batches that are too small to show errors of their own at a site.

    People with different values of `apart`, such as cases and controls, never share a batch.
    """
    batch = combinations(apart, named_batch)
    size = np.bincount(batch)
    rank = np.argsort(np.argsort(-size, kind="stable"))
    small = (size < min(SMALL_BATCH, len(batch) / 50)) | (rank >= MOST_BATCHES)
    return combinations(apart, np.where(small[batch], -1, batch))


def find_batches(reads: Reads, named_batch: Ints) -> Ints:
    """Split the named batches by mean depth, and their parts by the rate of stray reads."""
    batch = _split(named_batch, reads.mean_depth() + 0.1)
    strays, total = np.zeros((2, len(batch)))
    for alt, depth in reads.at_rare_sites():
        strays += alt.sum(axis=0, where=(alt == 1) | (alt < depth // 5))
        total += depth.sum(axis=0)
    expected = total * (sum_by(batch, strays) / (sum_by(batch, total) + 1))[batch]
    return _split(batch, (strays + PRIOR_STRAYS) / (expected + PRIOR_STRAYS))


def find_strata(mean_depth: Floats, batch: Ints, male: Bools) -> Ints:
    """Cut each batch by sex and into up to three by depth, which a trait may go with."""
    part = np.zeros_like(batch)
    for members in (batch == label for label in np.unique(batch)):
        parts = min(int(np.ceil(24 * members.mean())), 3)
        cuts = np.quantile(mean_depth[members], np.arange(1, parts) / parts)
        part[members] = np.digitize(mean_depth[members], cuts)
    return combinations(batch, male, part)


def combinations(*labels: Ints | Bools) -> Ints:
    """Number the combinations of labels, in order."""
    return np.unique(np.column_stack(labels), axis=0, return_inverse=True)[1]


def _split(batch: Ints, value: Floats) -> Ints:
    """Number the parts of all batches, in order of batch and then of each person's value."""
    logs, part = np.log(value), np.zeros_like(batch)
    for members in (batch == label for label in np.unique(batch)):
        part[members] = np.digitize(logs[members], _cuts(np.sort(logs[members])))
    return combinations(batch, part)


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
    low, high = np.split(ordered, [below[best]])
    return [*_cuts(low), high[0], *_cuts(high)]
