"""A shard's read counts on disk: a packed Arrow file with a row for each tile.

A tile is a band of sites for a run of people. The bands of a run follow each other, so a file can
be written person by person and read site by site, with no index. Only the depth is kept for
everybody, and only at the sites that the tile lists. All else is a list of the few who have any.
"""

from typing import NamedTuple, Self

import numpy as np

from readtrend.arrays import NO_MARKS, NO_PHASE, Ints, Marks, Phase

BAND_SITES = 256
"""So a site's lowest byte is its place in the band."""
MAX_DEPTH = np.iinfo(np.uint16).max
COVERED_DEPTH = 8
"""The depth from which a base counts as covered."""


def within_limit(counts: Ints, depth: Ints) -> Ints:
    """Counts among `depth` reads, as the same share of at most `MAX_DEPTH`."""
    return counts.astype(np.int64) * MAX_DEPTH // np.maximum(depth.astype(np.int64), MAX_DEPTH)


class Shown(NamedTuple):
    """The cells with any reads that are not the reference's."""

    site: Ints
    person: Ints
    alt: Ints
    other: Ints
    """The reads of further alternates."""

    @classmethod
    def among(cls, sites: Ints, alt: Ints, other: Ints) -> Self:
        """Those of two matrices, whose rows are these sites."""
        row, person = np.divmod(np.flatnonzero((alt | other) != 0), alt.shape[1])
        return cls(sites[row], person, alt[row, person], other[row, person])


class Totals(NamedTuple):
    """The sites that a tile lists, with sums over its people."""

    site: Ints
    alt: Ints
    depth: Ints


_NONE = np.zeros(0, dtype=np.int32)
Cells = Shown | Marks | Phase | Totals
EMPTY: dict[str, Cells] = {
    "totals": Totals(_NONE, *np.zeros((2, 0), dtype=np.int64)),
    "shown": Shown(_NONE, _NONE, *np.zeros((2, 0), dtype=np.uint16)),
    "marks": NO_MARKS._replace(site=_NONE, person=_NONE),
    "phase": NO_PHASE,
}
"""A tile's tables, with the types in which they are read. Sites are kept as places in the band."""
COLUMNS = [
    *("people", "depth"),
    *(f"{name}.{field}" for name, table in EMPTY.items() for field in table._fields),
]


def as_planes(values: Ints) -> bytes:
    """The lowest byte of each number, then the next, as far as needed. Apart, they pack well."""
    values = np.ascontiguousarray(values)
    shifts = range(8, int(values.max(initial=0)).bit_length(), 8)
    planes = [values, *(values >> shift for shift in shifts)]
    return b"".join(plane.astype(np.uint8, copy=False).tobytes() for plane in planes)


def from_planes(data: bytes, *shape: int) -> Ints:
    """The reverse of `as_planes`, in the narrowest integers."""
    planes = np.frombuffer(data, np.uint8).reshape(-1 if data else 1, *shape)
    values: Ints = planes[0]
    for place in range(1, len(planes)):
        values = values | planes[place].astype(np.min_scalar_type(256**place)) << 8 * place
    return values
