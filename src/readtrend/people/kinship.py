"""Kinship: half the correlation of two people's genotypes, about what their ancestry predicts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from readtrend.arrays import Floats, Ints, blocks, stack, take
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
BAND, SCREENED_FROM = 512, 1500
"""People who are compared at once, and the size of a study whose pairs are screened first."""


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
        if not links.nnz:
            return links, np.arange(n_people)
        from scipy.sparse.csgraph import connected_components  # Slow to import.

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

    def close(bands: Iterable[tuple[Ints, Ints]], chance: float | None) -> Pairs:
        least = chance_correlation(independent, n_people, chance)
        alike = stack([_Alike(*Pairs.none()), *_alike(residuals, bands, least)])
        overlap = _overlap(cover, alike)
        pairs = _kinship(alike, residuals, overlap)
        sure = alike.correlation > chance_correlation(independent / overlap, n_people, chance)
        return take(pairs, sure & (pairs.kinship > DEGREES["second degree"]))

    weakest = 2 * DEGREES["second degree"] * residuals.reliability.min()
    least = max(float(chance_correlation(independent, n_people)), float(weakest))
    sure = close(_all_pairs(residuals.profile, least), None)
    family = sure.families(n_people)[1]
    pairs = close(_pairs_within(family), FALSE_IN_A_FAMILY)
    pairs = take(pairs, family[pairs.person] == family[pairs.other])
    return take(pairs, np.lexsort([pairs.other, pairs.person]))


def chance_correlation(
    independent: Floats | float, n_people: int, chance: float | None = None
) -> Floats:
    """What two strangers exceed with this `chance`; by default, none in the study should."""
    n_pairs = n_people * (n_people - 1) / 2
    markers = np.maximum(independent / HEAVY_TAILS - MATCHED_BY_CHANCE, 1)
    # The number of markers is itself estimated, from the pairs.
    t = -stdtrit(np.minimum(markers, n_pairs), chance or FALSE_PAIRS / n_pairs)
    return np.where(independent < FEWEST_INDEPENDENT, np.inf, t / np.sqrt(markers + t**2))


def _all_pairs(profile: Floats, least: float) -> Iterator[tuple[Ints, Ints]]:
    """Each band of people, with the others who may have this correlation with any of them."""
    people, sketch = np.arange(profile.shape[1]), None
    if len(people) >= SCREENED_FROM:
        from readtrend.people.sketch import Sketch  # Small studies start faster without it.

        sketch = Sketch(profile, least)
    for first in range(0, len(people), BAND):
        band = people[first : first + BAND]
        yield sketch.near(band) if sketch else (band, people[first:])


def _pairs_within(family: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each band of the people who have relatives, with the rest of their families."""
    people = np.flatnonzero(np.bincount(family)[family] > 1)
    people = people[np.argsort(family[people], kind="stable")]
    for first in range(0, len(people), BAND):
        band, others = people[first : first + BAND], people[first:]
        yield band, others[family[others] <= family[band[-1]]]


def _alike(
    residuals: Residuals, bands: Iterable[tuple[Ints, Ints]], least: Floats
) -> Iterator[_Alike]:
    """The pairs that may be close enough, of each band of people with some others."""
    for band, everybody in bands:
        own = residuals.profile.take(band, axis=1).T
        for others in np.array_split(everybody, len(everybody) // BAND + 1):
            block = own @ residuals.profile.take(others, axis=1)
            row, column = np.nonzero(block > np.float32(least))
            some = _Alike(band[row], others[column], block[row, column])
            some = take(some, some.person < some.other)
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
