"""Guard against callers that erase the alternate reads of people they call homozygous.

A shallow carrier with few alternate reads then looks like a certain non-carrier, and the shallow
arm seems to lack carriers. Where this has happened, weak counts are ignored in the whole batch,
and the read model is told so.

It shows in the cells with one alternate read. Heterozygotes alone give as many of them as of cells
with one reference read, and errors add more.
"""

import numpy as np

from readtrend.arrays import Ints, Reads
from readtrend.genotypes.read_model import MAX_DEPTH

FEWEST_ERRORS = 5e-5
"""Of one kind, per read, that any sequencer makes."""
DEPTHS = np.arange(MAX_DEPTH + 1)
CALLED_ANYWHERE = np.maximum(np.ceil(0.2 * DEPTHS + 1), 2).astype(np.int64)
"""Alternate reads at each depth that callers keep."""


def visible_floor(reads: Reads, batch: Ints) -> Ints:
    """The fewest minor reads that count, batches by depths."""
    n_batches = batch.max() + 1
    surplus, total = np.zeros((2, n_batches))
    fewest = np.full((n_batches, len(DEPTHS)), MAX_DEPTH)
    for alt, depth in reads.at_rare_sites():
        cells = np.nonzero(alt)
        x, v, own = alt[cells], np.minimum(depth[cells], MAX_DEPTH), batch[cells[1]]
        surplus += np.bincount(own, (1 * (x == 1) - (x == v - 1)) * (v >= 4), n_batches)
        total += np.bincount(batch, (depth * (depth >= 4)).sum(axis=0))
        np.minimum.at(fewest, (own, v), x)
    fewest = np.minimum.accumulate(fewest[:, ::-1], axis=1)[:, ::-1]
    erased = surplus + 1 < FEWEST_ERRORS * total
    return np.where(erased[:, None], fewest.clip(CALLED_ANYWHERE, CALLED_ANYWHERE + 1), 1)
