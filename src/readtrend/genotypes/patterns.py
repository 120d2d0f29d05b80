"""Group the people whose reads at a site are alike, so that each kind is worked out once."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.read_model import MAX_DEPTH, ReadModel

COARSE_DEPTH = 24
"""From here on, cells without a minor read are grouped by depth in steps of five."""


class Patterns(NamedTuple):
    """The distinct (group, depth, minor reads) of each site, site after site."""

    start: Ints
    """Each site's first pattern, and the end of the last."""
    site: Ints
    group: Ints
    depth: Ints
    minor: Ints
    people: Floats
    of_cell: Ints
    """The pattern of each site and person."""

    def site_sum(self, values: Floats | Ints) -> Floats:
        """Add up a value of each pattern over the people of each site."""
        return sum_by(self.site, self.people * values, len(self.of_cell))


def reference_is_minor(reads: Reads) -> Bools:
    """Whether the average person's reads show mostly the alternate allele."""
    return _mostly_alternate(*_compact(reads))


def minor_reads(reads: Reads, flipped: Bools) -> Reads:
    """The same reads, counted for the minor allele."""
    return Reads(np.where(flipped[:, None], reads.depth - reads.alt, reads.alt), reads.depth)


def tabulate(reads: Reads, flipped: Bools, model: ReadModel) -> Patterns:
    """Find the patterns of minor reads in a block of sites."""
    start, table, of_cell = _tabulate(
        *_compact(reads), flipped, model.group, model.floor[model.batch]
    )
    site, group, depth, minor, people = table[: start[-1]].T.astype(np.int64, order="C")
    return Patterns(start, site, group, depth, minor, people.astype(float), of_cell)


def _compact(reads: Reads) -> tuple[Ints, Ints]:
    # One array type, so that each kernel is compiled once.
    alt, depth = (np.require(counts, np.int32, ["C", "W"]) for counts in reads)
    return alt, depth


@kernel
def _mostly_alternate(alt: Ints, depth: Ints) -> Bools:
    flipped = np.zeros(len(alt), dtype=np.bool_)
    for site in range(len(alt)):
        lead = 0.0
        for person in range(alt.shape[1]):
            lead += (2 * alt[site, person] - depth[site, person]) / max(depth[site, person], 1)
        flipped[site] = lead > 1e-6
    return flipped


@kernel
def _tabulate(
    alt: Ints, depth: Ints, flipped: Bools, group: Ints, floor: Ints
) -> tuple[Ints, Ints, Ints]:
    n_sites, n_people = alt.shape
    start = np.zeros(n_sites + 1, dtype=np.int64)
    table = np.empty((n_sites * n_people, 5), dtype=np.int32)
    of_cell = np.empty((n_sites, n_people), dtype=np.int32)
    last_seen = np.zeros((MAX_DEPTH + 1, len(floor), MAX_DEPTH + 1), dtype=np.int32)
    count = 0
    for site in range(n_sites):
        for person in range(n_people):
            g, v = group[person], np.int64(depth[site, person])
            x = v - alt[site, person] if flipped[site] else np.int64(alt[site, person])
            if v > MAX_DEPTH:
                x, v = (x * MAX_DEPTH + v // 2) // v, np.int64(MAX_DEPTH)
            if x < floor[g, v]:
                x = np.int64(0)
                if v >= COARSE_DEPTH:
                    v = min((v + 2) // 5 * 5, np.int64(MAX_DEPTH))
            pattern = last_seen[x, g, v] - 1
            if pattern < start[site]:
                pattern = count
                count += 1
                last_seen[x, g, v] = count
                table[pattern, 0], table[pattern, 1], table[pattern, 2] = site, g, v
                table[pattern, 3], table[pattern, 4] = x, 0
            table[pattern, 4] += 1
            of_cell[site, person] = pattern
        start[site + 1] = count
    return start, table, of_cell
