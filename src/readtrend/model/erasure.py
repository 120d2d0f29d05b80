"""Guard against callers that erase the alternate reads of people they call homozygous.

A shallow carrier with few alternate reads then looks like a certain non-carrier, and the shallow
arm seems to lack carriers. Where this has happened, weak counts are ignored in the whole batch,
and the read model is told so.
"""

import numpy as np

from readtrend.arrays import Ints, Reads
from readtrend.model.read_model import MAX_DEPTH

FEWEST_ERRORS = 5e-5
"""Stray alternate reads per read, below which they must have been removed."""
DEPTHS = np.arange(MAX_DEPTH + 1)
CALLED_ANYWHERE = np.maximum(np.ceil(0.2 * DEPTHS + 1), 2).astype(np.int64)
"""Alternate reads at each depth that callers keep."""


def visible_floor(reads: Reads, batch: Ints) -> Ints:
    """The fewest minor reads that count, batches by depths."""
    floor = np.ones((batch.max() + 1, len(DEPTHS)), dtype=np.int64)
    rare = reads.alt.sum(axis=1) < 0.05 * reads.depth.sum(axis=1)
    for own in range(len(floor)):
        alt, depth = (counts[:, batch == own][rare] for counts in reads)
        x, v = alt[alt > 0], np.minimum(depth[alt > 0], MAX_DEPTH)
        stray = np.sum((x == 1) & (v >= 4))
        if stray + 1 < FEWEST_ERRORS * depth.sum(where=depth >= 4):
            fewest = np.full(len(DEPTHS), MAX_DEPTH)
            np.minimum.at(fewest, v, x)
            fewest = np.minimum.accumulate(fewest[::-1])[::-1]
            floor[own] = fewest.clip(CALLED_ANYWHERE, CALLED_ANYWHERE + 1)
    return floor
