"""Children and admixed people, bred from given haplotypes: two by sites by people."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints

CROSSOVERS_PER_BASE = 1.2e-8


class Breeder(NamedTuple):
    """Recombines sites that lie in order along their chromosomes."""

    chrom: Ints
    pos: Ints
    rng: np.random.Generator

    def children(self, mothers: Ints, fathers: Ints) -> Ints:
        """A child of each couple. Calling again gives their siblings."""
        half = np.full(mothers.shape[2], 0.5)
        return np.stack([np.where(self._mosaic(half, 2), *parent) for parent in (mothers, fathers)])

    def admixed(self, first: Ints, second: Ints, share: Floats, generations: int = 8) -> Ints:
        """For each pair, a person with about `share` of the first's genome, and one with the rest.

        The two have no stretch of a haplotype in common, so they are not related.
        """
        from_first = np.stack([self._mosaic(share, generations) for _ in range(2)])
        halves = np.where(from_first, first, second), np.where(from_first, second, first)
        return np.concatenate(halves, axis=2)

    def _mosaic(self, share: Floats, rate: float) -> Bools:
        """Sites by people: a coin that is tossed anew `rate` times for each crossover."""
        gap = np.where(np.diff(self.chrom, prepend=-1), np.inf, np.diff(self.pos, prepend=0))
        chance = -np.expm1(-rate * CROSSOVERS_PER_BASE * gap)
        anew = self.rng.random((len(share), len(gap)), dtype=np.float32) < chance
        tosses = self.rng.random(anew.sum()) < np.repeat(share, anew.sum(axis=1))
        return np.asarray(tosses[anew.cumsum(dtype=np.int32) - 1].reshape(anew.shape).T)
