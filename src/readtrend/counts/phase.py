"""Which of a person's alleles lie on the same fragments."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.block import NO_LINKS, Links
from readtrend.counts.layout import PHASE_REACH, ranges

NEIGHBOURS = 8
"""How many of the alleles that follow it on a fragment each allele is linked to."""


def link_cells(cells: Ints, positions: Ints, spans: Ints, shown: Ints, fragments: Ints) -> Links:
    """Links among some cells, in ascending order, of which a fragment must cover the `spans`.

    `shown` has the fragment's hash and the cell of each sighting, and `fragments` the hash, start
    and end of each fragment.
    """
    close = np.diff(positions) <= PHASE_REACH
    if not close.any() or not len(fragments):
        return NO_LINKS
    linked = np.append(close, False) | np.append(False, close)
    cells, positions, (starts, ends) = cells[linked], positions[linked], spans[:, linked]
    name, start, end = fragments.T
    order = np.argsort(start, kind="stable")
    first, last = np.searchsorted(start[order], [ends - (end - start).max(), starts + 1])
    nearby = np.maximum(last - first, 0)
    fragment, place = order[ranges(first, nearby)], np.repeat(np.arange(len(cells)), nearby)
    covering = end[fragment] >= ends[place]

    # A fragment and the place of a cell are one key, so that sorting brings mates together.
    shown = shown[np.isin(shown[:, 1], cells)]
    showing = shown[:, 0] << 32 | np.searchsorted(cells, shown[:, 1])
    keys = np.unique((name[fragment].astype(np.int64) << 32 | place)[covering])
    name, place, shows = keys >> 32, keys & 0xFFFFFFFF, np.isin(keys, showing)

    one = np.flatnonzero(name[:-1] == name[1:])
    one, other = np.repeat(one, NEIGHBOURS), (one[:, None] + 1 + np.arange(NEIGHBOURS)).ravel()
    one, other = one[other < len(keys)], other[other < len(keys)]
    telling = (name[one] == name[other]) & (shows[one] | shows[other])
    telling &= positions[place[other]] - positions[place[one]] <= PHASE_REACH
    one, other = one[telling], other[telling]
    pairs, pair = np.unique(place[one] << 32 | place[other], return_inverse=True)
    both = shows[one] & shows[other]
    together, apart = (np.bincount(pair[rows], minlength=len(pairs)) for rows in (both, ~both))
    return Links(cells[pairs >> 32], cells[pairs & 0xFFFFFFFF], together, apart)
