"""A shard's read counts on disk: an Arrow table with a row for each site and run of people.

Each record batch is a band of sites for one run. The bands of a run follow each other, so a file
can be written person by person and read site by site, with no index. A site may have no row.
"""

import numpy as np
import pyarrow as pa

from readtrend.arrays import MARKS, Ints, Marks, Phase

BAND_SITES = 256

_BY_PERSON, _BY_MARK = pa.list_(pa.uint16()), pa.list_(pa.uint16(), len(MARKS))
MARKED = pa.struct({"person": pa.int32(), "alt": _BY_MARK, "rest": _BY_MARK})
PHASED = pa.struct(dict.fromkeys(["person", "other_site", "together", "apart"], pa.int32()))
SCHEMA = pa.schema(
    {"site": pa.int32(), "first_person": pa.int32()}
    | dict.fromkeys(["alt", "depth", "other"], _BY_PERSON)
    | {"marks": pa.list_(MARKED), "phase": pa.list_(PHASED)}
    | dict.fromkeys(["alt_total", "depth_total", "other_total"], pa.int64())
)

_NONE = np.zeros(0, dtype=np.int32)
NO_MARKS = Marks(_NONE, _NONE, *np.zeros((2, 0, len(MARKS)), dtype=np.uint16))
NO_PHASE = Phase(_NONE, _NONE, _NONE, _NONE, _NONE)


def as_lists(sites: Ints, site: Ints, fields: list[Ints], kind: pa.StructType) -> pa.ListArray:
    """For each of `sites`, a list of its cells. These are sorted by `site`."""
    bounds = np.searchsorted(site, np.append(sites, sites[-1:] + 1 if len(sites) else 0))
    arrays = [
        pa.FixedSizeListArray.from_arrays(cells.ravel(), len(MARKS))
        if cells.ndim == 2
        else cells.astype(np.int32)
        for cells in (field[bounds[0] : bounds[-1]] for field in fields)
    ]
    items = pa.StructArray.from_arrays(arrays, fields=list(kind))
    return pa.ListArray.from_arrays((bounds - bounds[0]).astype(np.int32), items)


def as_cells(sites: Ints, lists: pa.ListArray) -> list[Ints]:
    """The reverse of `as_lists`: each cell's site, and then its fields."""
    fields = [
        field.values.to_numpy().reshape(-1, len(MARKS))
        if field.type == _BY_MARK
        else field.to_numpy()
        for field in lists.values.flatten()
    ]
    return [sites[lists.value_parent_indices().to_numpy()], *fields]
