"""Kinship: half the correlation of two people's genotypes, about what their ancestry predicts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from readtrend.arrays import Bools, Floats, Ints, blocks, stack, take
from readtrend.people.markers import Markers
from readtrend.people.residuals import Residuals

DEGREES = {"duplicate": 2**-1.5, "first degree": 2**-2.5, "second degree": 2**-3.5}
"""The least kinship of each: the geometric midpoints between 1/2, 1/4, 1/8 and 1/16."""
FALSE_PAIRS = 0.001
"""Expected in a whole study, by chance."""
FALSE_IN_A_FAMILY = 0.02
"""The chance for one pair."""
HEAVY_TAILS, MATCHED_BY_CHANCE = 2, 10
"""Shared haplotypes give chance likeness long tails: the markers count as so many times fewer,
less so many more."""
FEWEST_INDEPENDENT = 40
"""With fewer markers, strangers with common haplotypes can match at all of them."""
INBRED = 0.03
"""So much inbreeding is not held against a pair."""
MARKERS_FOR_OVERLAP = 2000
BAND_PAIRS = 25_000_000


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

    def families(self, n_people: int) -> tuple[csr_array, Ints]:
        """Who is related to whom, and a label for each group that these pairs connect."""
        links = csr_array((np.ones(len(self.person)), self[:2]), shape=(n_people, n_people))
        return links + links.T, connected_components(links, directed=False)[1]


class _Alike(NamedTuple):
    person: Ints
    other: Ints
    correlation: Floats


def related_pairs(markers: Markers, residuals: Residuals, independent: float) -> Pairs:
    """Every pair that is close enough, and more alike than chance makes any of the pairs.

    Two people whom such pairs put in one family need less evidence of their own.
    """
    n_people, cover = len(residuals.spread), _cover(markers)
    alike = stack(
        [*_alike(residuals, chance_correlation(independent, n_people, FALSE_IN_A_FAMILY))]
    )

    def close(chosen: Bools, chance: float | None) -> Pairs:
        some = take(alike, chosen)
        overlap = _overlap(cover, some)
        pairs = _kinship(some, residuals, overlap)
        sure = some.correlation > chance_correlation(independent / overlap, n_people, chance)
        return take(pairs, sure & (pairs.kinship > DEGREES["second degree"]))

    sure = close(alike.correlation > chance_correlation(independent, n_people), None)
    family = sure.families(n_people)[1]
    return close(family[alike.person] == family[alike.other], FALSE_IN_A_FAMILY)


def chance_correlation(
    independent: Floats | float, n_people: int, chance: float | None = None
) -> Floats:
    """What two strangers exceed with this `chance`; by default, none in the study should."""
    n_pairs = n_people * (n_people - 1) / 2
    markers = np.maximum(independent / HEAVY_TAILS - MATCHED_BY_CHANCE, 1)
    # The number of markers is itself estimated, from the pairs.
    t = -stdtrit(np.minimum(markers, n_pairs), chance or FALSE_PAIRS / n_pairs)
    return np.where(independent < FEWEST_INDEPENDENT, np.inf, t / np.sqrt(markers + t**2))


def _alike(residuals: Residuals, least: Floats) -> Iterator[_Alike]:
    """The pairs that may be close enough, from one band of all pairs after another."""
    profile, n_people = residuals.profile, len(residuals.spread)
    step = max(1, BAND_PAIRS // n_people)
    for first in range(0, n_people, step):
        band = profile[:, first : first + step].T @ profile[:, first:]
        row, column = np.divmod(np.flatnonzero(band > np.float32(least)), band.shape[1])
        some = take(_Alike(first + row, first + column, band[row, column]), row < column)
        yield take(some, _kinship(some, residuals, 1.0).kinship > DEGREES["second degree"])


def _kinship(alike: _Alike, residuals: Residuals, overlap: Floats | float) -> Pairs:
    """Undo the weakening of each correlation by the noise of the reads."""
    both = np.array([alike.person, alike.other])
    kinship = alike.correlation / (2 * overlap * np.sqrt(residuals.reliability[both].prod(axis=0)))
    # People of an ancestry that the components miss look alike too. But they differ as much as
    # strangers of their heterozygosity do, so the kinship that KING would give is an upper limit.
    covariance = kinship * residuals.spread[both].sum(axis=0)
    distance = residuals.true_spread[both].sum(axis=0) - 2 * covariance
    return Pairs(alike.person, alike.other, np.minimum(kinship, 0.5 - distance / 4 + INBRED))


def _cover(markers: Markers) -> Floats:
    """People by some of the markers: their weights, relative to their mean."""
    some = slice(None, None, len(markers.frequency) // MARKERS_FOR_OVERLAP + 1)
    variance = (markers.frequency * (1 - markers.frequency))[some]
    share, weight = (variance / variance.sum()).astype(np.float32), markers.calls.weighted(some)[1]
    return np.ascontiguousarray((weight / (share @ weight + 1e-9)).T * np.sqrt(share))


def _overlap(cover: Floats, alike: _Alike) -> Floats:
    """1 if two people have reads at independent sets of markers, and more if at the same few."""
    parts = (take(alike, some) for some in blocks(len(alike.person), cover.shape[1]))
    return np.concatenate([np.vecdot(cover[p.person], cover[p.other]) for p in parts]).clip(1)
