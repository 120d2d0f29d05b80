"""Tables of 0-based, half-open intervals: columns chrom, start and end."""

import numpy as np
import pandas as pd

from readtrend.arrays import Ints, ranges

MAX_POSITION = 2**31 - 1


def merge_intervals(intervals: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Sort by `by` and start, and join those that touch. Other columns are the first one's."""
    ordered = intervals.sort_values([*by, "start", "end"])
    offset = ordered.groupby(by, sort=False).ngroup().to_numpy() << 32
    reach = np.maximum.accumulate(offset + ordered["end"].to_numpy())
    opens = offset + ordered["start"].to_numpy() > np.append(-1, reach)[:-1]
    ends = (reach - offset)[np.roll(opens, -1)]
    return ordered.take(np.flatnonzero(opens)).assign(end=ends).reset_index(drop=True)


class IntervalIndex:
    """Finds overlaps with a fixed table of intervals. Rows are given by position."""

    def __init__(self, intervals: pd.DataFrame) -> None:
        self._contigs = pd.Index(intervals["chrom"].unique())
        self._rows, self._starts, self._ends = self._on_one_axis(intervals)

    def overlaps(self, queries: pd.DataFrame) -> tuple[Ints, Ints]:
        """Every overlapping pair, as rows of `queries` and rows of the index."""
        rows, starts, ends = self._on_one_axis(queries)
        # Of two intervals that overlap, one starts inside the other.
        ours, theirs = _points_inside(self._starts, self._ends, starts)
        more_theirs, more_ours = _points_inside(starts + 1, ends, self._starts)
        return rows[np.append(theirs, more_theirs)], self._rows[np.append(ours, more_ours)]

    def _on_one_axis(self, intervals: pd.DataFrame) -> tuple[Ints, Ints, Ints]:
        offset = self._contigs.get_indexer(pd.Index(intervals["chrom"])).astype(np.int64) << 32
        starts, ends = (offset + intervals[side].to_numpy(np.int64) for side in ("start", "end"))
        rows = np.argsort(starts, kind="stable")
        return rows, starts[rows], ends[rows]


def _points_inside(starts: Ints, ends: Ints, sorted_points: Ints) -> tuple[Ints, Ints]:
    first = np.searchsorted(sorted_points, starts)
    counts = np.maximum(np.searchsorted(sorted_points, ends) - first, 0)
    return np.repeat(np.arange(len(starts)), counts), ranges(first, counts)


def spans(sites: pd.DataFrame) -> pd.DataFrame:
    """The reference bases of each site, as an interval."""
    start = sites["pos"] - 1
    return sites.assign(start=start, end=start + sites["ref"].str.len())
