"""Estimates of genotypes whose expectation is the genotype, whatever the depth and the kit.

A posterior shrinks towards the mean as depth falls, and the share of alternate reads follows the
kit's allele balance. Here each cell gets a soft call, and the call's known confusion between the
genotypes, at that depth and in that batch, is undone.
"""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints, Reads, blocks

DEEPEST = 40
"""Deeper cells are scaled down to this, so that one small number names a cell's reads."""
DEPTH, ALT = np.tril_indices(DEEPEST + 1)
"""The reads of each pattern."""
CALLING_ERROR = 0.02
"""Soft calls allow for this share of wrong reads, so that a noisy site does not sway them."""
OVERDISPERSION = 0.01
USUAL_GENOTYPES = np.array([0.6, 0.3, 0.1])
"""At a common site. They set the weights, and so the precision but not the expectation."""
FEWEST_IN_GROUP, MOST_GROUPS = 20, 50
GENOTYPES = np.arange(3.0)


class Calls(NamedTuple):
    """Sites by people, each cell an index into small tables."""

    cells: Ints
    group: Ints
    """Of each person: a batch, or the small batches together."""
    balance: Floats
    """Of each group."""
    dosage: Floats
    """Of each index: its expectation is the number of alternate alleles."""
    heterozygous: Floats
    """Its expectation is 1 for a heterozygote, and else 0. NaN with fewer than two reads."""
    weight: Floats
    """The share of the dosage's variance that is the genotype's."""

    def of_sites(self, rows: Ints | slice) -> "Calls":
        return self._replace(cells=self.cells[rows])

    def blocks(self) -> list[slice]:
        return blocks(*self.cells.shape)

    def weighted(self, rows: slice) -> tuple[Floats, Floats]:
        """The dosages and weights of some sites."""
        cells = self.cells[rows].astype(np.intp)
        return self.dosage.take(cells), self.weight.take(cells)


def patterns_of(reads: Reads) -> Ints:
    """Name each cell's reads by their place in `DEPTH` and `ALT`."""
    alt, depth = reads.alt.astype(np.float32), reads.depth.astype(np.float32)
    # Rounding up or down by a number that varies with depth keeps a small share's expectation.
    dither = depth * np.float32(0.618034)
    dither = np.float32(0.01) + np.float32(0.98) * (dither - np.floor(dither))
    kept = np.minimum(depth, DEEPEST)
    first = kept * (kept + 1) / 2
    return np.asarray(first + np.floor(alt * kept / depth.clip(1) + dither), dtype=np.uint16)


def make_calls(patterns: Ints, batch: Ints) -> Calls:
    """Learn each group's errors and balance. `patterns` is overwritten with the cells."""
    group = _groups(batch)
    patterns += (group * len(DEPTH)).astype(patterns.dtype)
    counts = np.zeros((group.max() + 1, len(DEPTH)))
    for rows in blocks(*patterns.shape):
        counts += np.bincount(patterns[rows].ravel(), minlength=counts.size).reshape(counts.shape)
    shares = np.array([_alternate_shares(seen) for seen in counts])
    tables = np.hstack([_tables(share) for share in shares]).astype(np.float32)
    return Calls(patterns, group, shares[:, 1], *tables)


def pattern_chances(share: Floats) -> Floats:
    """The beta-binomial chance of each pattern, given its depth, along a new last axis."""

    def log_rising(start: Floats | float) -> Floats:
        terms = np.log(np.add.outer(start, np.arange(DEEPEST)))
        return np.insert(terms.cumsum(axis=-1), 0, 0, axis=-1)

    size, factorial = 1 / OVERDISPERSION - 1, log_rising(1.0)
    ways = factorial[DEPTH] - factorial[ALT] - factorial[DEPTH - ALT] - log_rising(size)[DEPTH]
    alt, rest = log_rising(size * share)[..., ALT], log_rising(size * (1 - share))[..., DEPTH - ALT]
    return np.asarray(np.exp(ways + alt + rest))


def hardy_weinberg(frequency: Floats) -> Floats:
    """The chances of the three genotypes, along a new last axis."""
    return np.stack([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2], axis=-1)


def _groups(batch: Ints) -> Ints:
    _, batch, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    alone = (sizes >= FEWEST_IN_GROUP) & (rank < MOST_GROUPS)
    return np.unique(np.where(alone, rank, -1)[batch], return_inverse=True)[1]


def _alternate_shares(seen: Floats) -> Floats:
    """The share of alternate reads of each genotype, by EM on the counts of the patterns."""
    usual, usual_reads = np.array([0.002, 0.5, 0.998]), 200
    share, genotypes = usual, USUAL_GENOTYPES
    for _ in range(50):
        joint = genotypes[:, None] * pattern_chances(share)
        cells = joint * (seen / joint.sum(axis=0))
        share = (cells @ ALT + usual_reads * usual) / (cells @ DEPTH + usual_reads)
        genotypes = cells.sum(axis=1) + USUAL_GENOTYPES
    return share


def _tables(share: Floats) -> Floats:
    """The dosage, heterozygosity and weight of each pattern."""
    soft_call = pattern_chances(np.array([CALLING_ERROR, 0.5, 1 - CALLING_ERROR]))
    soft_call /= soft_call.sum(axis=0)
    chances, root = pattern_chances(share), np.sqrt(USUAL_GENOTYPES)[:, None]
    wanted = np.column_stack([GENOTYPES, GENOTYPES == 1])
    tables = np.zeros((3, len(DEPTH)))
    for depth in range(1, DEEPEST + 1):
        these = np.flatnonzero(depth == DEPTH)
        confusion = chances[:, these] @ soft_call[:, these].T
        # One read cannot tell three genotypes apart; least squares then leaves the least bias.
        undone = np.linalg.lstsq(root * confusion, root * wanted, rcond=1e-6)[0]
        tables[:2, these] = undone.T @ soft_call[:, these]
        noise = (chances[:, these] * (tables[0, these] - GENOTYPES[:, None]) ** 2).sum(axis=1)
        tables[2, these] = 1 / (1 + USUAL_GENOTYPES @ noise / USUAL_GENOTYPES[1])
    tables[1, DEPTH < 2] = np.nan
    return tables
