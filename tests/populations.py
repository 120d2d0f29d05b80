"""Small cohorts with common variants, for the tests of who people are."""

import numpy as np

from readtrend.people.markers import Sites
from readtrend.people.survey import Policy, survey
from readtrend.simulate.breeding import Breeder
from readtrend.simulate.kit import Kit, Sequencer

SHALLOW = Kit(depth=4, error=0.004, balance=0.42, uncovered=0.1)


class World:
    """Populations that have drifted apart, after Balding and Nichols. Sites are not linked."""

    def __init__(self, seed=0, n_sites=3000, fst=0.1):
        self.rng = np.random.default_rng(seed)
        mean, size = self.rng.uniform(0.05, 0.6, n_sites), 1 / fst - 1
        self.frequency = self.rng.beta(size * mean, size * (1 - mean), (3, n_sites))
        self.breeder = Breeder(np.arange(n_sites) // 20, np.arange(n_sites) * 10**6, self.rng)

    def people(self, *sizes):
        """The haplotypes of so many people of each population."""
        frequency = np.repeat(self.frequency[: len(sizes)], sizes, axis=0).T
        return (self.rng.random((2, *frequency.shape)) < frequency).astype(np.int8)

    def reads(self, genotype, case, kit=SHALLOW):
        """The controls are at 30x."""
        return Sequencer([Kit(), kit], case, self.rng).reads(genotype)


def genotypes(*haplotypes):
    return np.concatenate(haplotypes, axis=2).sum(axis=0)


def alternating(n_people):
    return np.arange(n_people) % 2 == 0


def surveyed(reads, case, **policy):
    return survey(Sites.of(reads), case, case, ~case, Policy(**policy))


def left_out(found):
    return {person: reason for person, reason in enumerate(found.excluded) if reason}
