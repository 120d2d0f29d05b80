"""Choose the sites that tell people apart: common, well behaved, and little linked."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, blocks, take
from readtrend.people.calls import ALT, DEPTH, Calls, hardy_weinberg, make_calls, patterns_of

MOST_SITES, MOST_CELLS = 30_000, 300_000_000
"""Beyond these, the commonest sites are taken."""
MOST_SKEW = 0.2
"""How far from a half the share of alternate reads in a site's heterozygotes may be."""
NEAR, LINKED_IF_NEAR = 30, 0.2
NEIGHBOURS, LINKED = 200, 0.5
"""A site repeats one of so many before it if their squared correlation is higher.

Ancestry alone takes some pairs past the lower limit, and those sites are the ones to keep.
"""
PEOPLE_FOR_LINKAGE = 1000


class Sites(NamedTuple):
    """Single-base variants in the order of the genome, whose reads are fetched on demand."""

    totals: Reads
    """The reads of each site, summed over people."""
    on_x: Bools
    """Males have one copy. Everybody has two of the other sites."""
    read: Callable[[Ints], Reads]

    @classmethod
    def of(cls, reads: Reads, on_x: Bools | bool = False) -> Self:
        """Sites whose reads are in memory."""
        totals = Reads(reads.alt.sum(axis=1), reads.depth.sum(axis=1))
        return cls(totals, np.broadcast_to(on_x, len(reads.alt)), partial(take, reads))


class Markers(NamedTuple):
    """The chosen sites."""

    calls: Calls
    frequency: Floats
    """Of the alternate allele, in everybody."""
    depth: Floats
    """Each person's mean."""


def minor_share(totals: Reads) -> Floats:
    """The share of each site's reads that show its rarer allele."""
    alt, depth = totals
    return np.asarray(np.minimum(alt, depth - alt) / np.maximum(depth, 1))


def choose_markers(sites: Sites, among: Bools, batch: Ints, rarest: float) -> Markers:
    """Read and choose from the sites `among`. `rarest` is a minor allele frequency."""
    minor = minor_share(sites.totals) * among
    commonest = np.argsort(-minor, kind="stable")[: min(MOST_SITES, MOST_CELLS // len(batch))]
    rows = np.sort(commonest[minor[commonest] >= rarest])

    patterns, reads_of = np.empty((len(rows), len(batch)), np.uint16), np.zeros(len(batch))
    for block in blocks(*patterns.shape) if len(rows) else []:
        reads = sites.read(rows[block])
        patterns[block] = patterns_of(reads)
        reads_of += reads.depth.sum(axis=0)
    calls = make_calls(patterns, batch)
    frequency, sound = _frequencies(calls)
    chosen = np.flatnonzero(sound & (np.minimum(frequency, 1 - frequency) >= rarest))
    chosen = chosen[_unlinked(calls, chosen, frequency)]
    return Markers(calls.of_sites(chosen), frequency[chosen], reads_of / max(len(rows), 1))


def _frequencies(calls: Calls) -> tuple[Floats, Bools]:
    """Each site's allele frequency, and whether all groups cover it and it is no paralogue."""
    member = (calls.group[:, None] == np.arange(len(calls.balance))).astype(np.float32)
    share = np.resize(ALT / DEPTH.clip(1), len(calls.weight))
    mixed = np.nan_to_num(calls.heterozygous)
    telling = calls.weight * ~np.isnan(calls.heterozygous)
    tables = np.array(
        [
            calls.weight,
            calls.weight * calls.dosage,
            telling,
            telling * mixed,
            telling * mixed * share,
        ],
        np.float32,
    )
    sums, covered = (
        np.zeros((len(tables), len(calls.cells))),
        np.zeros((len(calls.cells), len(calls.balance))),
    )
    for rows in calls.blocks():
        values = tables.take(calls.cells[rows], axis=1)
        sums[:, rows], covered[rows] = values.sum(axis=2), values[0] @ member
    weight, dosage, people, heterozygotes, their_share = sums + 1e-6
    frequency = dosage / (2 * weight)
    expected = people * hardy_weinberg(frequency)[:, 1]
    too_many = heterozygotes > expected * (1 + np.maximum(0.2, 3 / np.sqrt(people)))
    lopsided = abs(their_share - heterozygotes / 2) > MOST_SKEW * heterozygotes.clip(1)
    usual = covered.sum(axis=0) / max(len(covered), 1)
    return frequency, (covered >= usual / 2).all(axis=1) & ~too_many & ~lopsided


def _unlinked(calls: Calls, rows: Ints, frequency: Floats) -> Ints:
    """Go along the genome, and keep each site that repeats none of those kept last."""
    cells = calls.cells[:, :: len(calls.group) // (PEOPLE_FOR_LINKAGE + 1) + 1]
    by_chance = 10 / cells.shape[1]
    kept: list[int] = []
    for start in range(0, len(rows), NEIGHBOURS):
        earlier = kept[-NEIGHBOURS:]
        places = np.array([*earlier, *range(start, min(start + NEIGHBOURS, len(rows)))])
        some, mean = cells[rows[places]], 2 * frequency[rows[places], None].astype(np.float32)
        profile = calls.weight.take(some) * (calls.dosage.take(some) - mean)
        profile /= np.linalg.norm(profile, axis=1, keepdims=True) + 1e-6
        limit = np.where(abs(places - places[:, None]) <= NEAR, LINKED_IF_NEAR, LINKED)
        repeats = (profile @ profile.T) ** 2 > limit + by_chance
        repeated = repeats[: len(earlier)].any(axis=0)
        for place in range(len(earlier), len(places)):
            if not repeated[place]:
                kept.append(places[place])
                repeated |= repeats[place]
    return np.array(kept, dtype=np.intp)
