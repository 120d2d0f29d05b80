"""Which of a person's alleles lie on the same fragments."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.block import NO_LINKS, Links
from readtrend.counts.layout import PHASE_REACH

NEIGHBOURS = 8
"""How many of the alleles that follow it on a fragment each allele is linked to."""


def link_cells(
    cells: Ints, positions: Ints, spans: Ints, shown: Ints, fragments: list[Ints]
) -> Links:
    """Links among some cells, in ascending order, of which a fragment must cover the `spans`.

    `shown` has the fragment's hash and the cell of each sighting, and `fragments` the hash, start
    and end of each fragment, in tables that are each in order but for a few rows.
    """
    close = np.diff(positions) <= PHASE_REACH
    if not close.any():
        return NO_LINKS
    linked = np.append(close, False) | np.append(False, close)
    cells, positions = cells[linked], positions[linked]
    spans = np.ascontiguousarray(spans[:, linked])
    keys = np.sort(np.concatenate([_covering(part, positions, spans) for part in fragments]))
    keys = keys[np.diff(keys, prepend=-1) > 0]  # np.unique takes several times as long.

    shown = shown[np.isin(shown[:, 1], cells)]
    showing = shown[:, 0] << 32 | np.searchsorted(cells, shown[:, 1])
    showing = np.sort(np.append(showing, np.iinfo(np.int64).max))
    name, place, shows = (
        keys >> 32,
        keys & 0xFFFFFFFF,
        showing[np.searchsorted(showing, keys)] == keys,
    )

    one, found = np.arange(len(keys)), []
    for step in range(1, NEIGHBOURS + 1):
        one = one[one + step < len(keys)]
        one = one[name[one] == name[one + step]]
        is_near = positions[place[one + step]] - positions[place[one]] <= PHASE_REACH
        telling = one[is_near & (shows[one] | shows[one + step])]
        found.append([telling, telling + step])
    one, other = np.hstack(found)
    pairs, pair = np.unique(place[one] << 32 | place[other], return_inverse=True)
    both = shows[one] & shows[other]
    together, apart = (np.bincount(pair[rows], minlength=len(pairs)) for rows in (both, ~both))
    return Links(cells[pairs >> 32], cells[pairs & 0xFFFFFFFF], together, apart)


@kernel
def _covering(fragments: Ints, positions: Ints, spans: Ints) -> Ints:
    """A fragment's hash with the place of a cell that it covers. Sorted, mates come together."""
    keys, first = [], -1
    for row in range(len(fragments)):
        name, start, end = np.int64(fragments[row, 0]), fragments[row, 1], fragments[row, 2]
        if first < 0 or (first and positions[first - 1] >= start):
            first = int(np.searchsorted(positions, start))
        while first < len(positions) and positions[first] < start:
            first += 1
        place = first
        while place < len(positions) and positions[place] < end:
            if start <= spans[0, place] and spans[1, place] <= end:
                keys.append(name << 32 | place)
            place += 1
    return np.array(keys, dtype=np.int64)
