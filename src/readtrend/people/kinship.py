"""Kinship: half the correlation of two people's genotypes, about what their ancestry predicts."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from readtrend.arrays import Floats, Ints, stack, take
from readtrend.people.markers import Markers
from readtrend.people.residuals import Residuals

DEGREES = {"duplicate": 2**-1.5, "first degree": 2**-2.5, "second degree": 2**-3.5}
"""The least kinship of each: the geometric midpoints between 1/2, 1/4, 1/8 and 1/16."""
FALSE_PAIRS = 0.001
"""Expected in a whole study, by chance."""
HEAVY_TAILS = 2
"""Shared haplotypes give chance likeness longer tails than its variance implies."""
FEWEST_INDEPENDENT = 40
"""With fewer markers, strangers with common haplotypes can match at all of them."""
INBRED = 0.03
"""So much inbreeding is not held against a pair."""
MARKERS_FOR_OVERLAP = 2000
BLOCK_PAIRS = 10_000_000


class Pairs(NamedTuple):
    """Duplicates and relatives of the second degree or closer."""

    person: Ints
    other: Ints
    """A later column than `person`."""
    kinship: Floats

    @classmethod
    def none(cls) -> "Pairs":
        return cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))

    def duplicates(self) -> "Pairs":
        return take(self, self.kinship > DEGREES["duplicate"])

    def relationship(self) -> list[str]:
        return [next(name for name, least in DEGREES.items() if k > least) for k in self.kinship]


def related_pairs(markers: Markers, residuals: Residuals, independent: float) -> Pairs:
    """Every pair that is close enough, and more alike than chance makes any of the pairs."""
    profile, reliability, spread, true_spread, _ = residuals
    calls, n_people = markers.calls, len(reliability)
    some = slice(None, None, len(profile) // MARKERS_FOR_OVERLAP + 1)
    variance = (markers.frequency * (1 - markers.frequency))[some, None]
    share = (variance / variance.sum()).astype(np.float32)
    cover = calls.weighted(some)[1]
    cover *= np.sqrt(share) / ((share * cover).sum(axis=0) + 1e-9)

    found, step = [Pairs.none()], max(1, BLOCK_PAIRS // n_people)
    least = chance_correlation(independent, n_people)
    for first in range(0, n_people, step):
        block = profile[:, first : first + step].T @ profile[:, first:]
        row, column = np.nonzero(block > least)
        row, column = row[row < column], column[row < column]
        correlation, person, other = block[row, column], first + row, first + column
        # 1 if the two have reads at independent sets of markers, and more if at the same few.
        overlap = _products(cover, person, other).clip(0.25)
        kinship = correlation / (2 * overlap * np.sqrt(reliability[person] * reliability[other]))
        # People of an ancestry that the components miss look alike too. But they differ as much
        # as their heterozygosity leads one to expect of strangers, and relatives differ less.
        unlike = (
            true_spread[person]
            + true_spread[other]
            - 2 * kinship * (spread[person] + spread[other])
        )
        kinship = np.minimum(kinship, 0.5 - unlike / 4 + INBRED)
        close = kinship > DEGREES["second degree"]
        pairs, shared = take(Pairs(person, other, kinship), close), overlap[close].clip(1)
        sure = correlation[close] > chance_correlation(independent / shared, n_people)
        found.append(take(pairs, sure))
    return stack(found)


def chance_correlation(independent: Floats | float, n_people: int) -> Floats:
    """The correlation that no two strangers should reach, with so many independent markers."""
    n_pairs = n_people * (n_people - 1) / 2
    markers = np.maximum(independent / HEAVY_TAILS - 2, 1)
    # The number of markers is itself estimated, from the pairs.
    t = -stdtrit(np.minimum(markers, n_pairs), FALSE_PAIRS / n_pairs)
    return np.where(independent < FEWEST_INDEPENDENT, np.inf, t / np.sqrt(markers + t**2))


def _products(columns: Floats, person: Ints, other: Ints) -> Floats:
    """The inner product of each pair of columns."""
    (left, row), (right, column) = (np.unique(p, return_inverse=True) for p in (person, other))
    return np.asarray((columns[:, left].T @ columns[:, right])[row, column])
