"""A shard's read counts on disk: an Arrow file of tiles, each a record batch of one row.

A tile is a band of sites for a run of people. The bands of a run follow each other, so a file can
be written person by person and read site by site, with no index. Only the depth is kept for
everybody, and only at the sites that the tile lists. All else is a list of the few who have any.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from readtrend.arrays import MARKS, NO_MARKS, NO_PHASE, Ints, Marks, Phase

BAND_SITES = 256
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
    """Sums over the people of a tile."""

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
"""The columns of a tile that are tables, with the types in which they are kept."""


def as_value(items: Ints | pa.Array) -> pa.Array:
    """A tile's value in a column of lists."""
    return pa.LargeListArray.from_arrays(np.array([0, len(items)]), items)


def table_as_value(name: str, table: Cells) -> pa.Array:
    fields = []
    for column, like in zip(table, EMPTY[name], strict=True):
        flat = column.astype(like.dtype, order="C", copy=False).ravel()
        fields.append(
            flat if like.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, len(MARKS))
        )
    return as_value(pa.StructArray.from_arrays(fields, table._fields))


def value_as_columns(value: pa.Array) -> list[Ints]:
    """The reverse of `table_as_value`."""
    return [
        field.values.to_numpy().reshape(-1, len(MARKS))
        if pa.types.is_fixed_size_list(field.type)
        else field.to_numpy()
        for field in value.values.flatten()
    ]


SCHEMA = pa.schema(
    {"first_person": pa.int64(), "sites": pa.large_list(pa.int64())}
    # The two bytes of a depth compress far quicker apart. If all high ones are 0, none is kept.
    | dict.fromkeys(["depth_low", "depth_high"], pa.large_list(pa.uint8()))
    | {name: table_as_value(name, table).type for name, table in EMPTY.items()}
)
