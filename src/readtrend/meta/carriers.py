"""Rebuild independent terms from the scores of sites and their covariance.

A carrier's sites move together. A rare allele arose on a haplotype of commoner ones, so each
person is counted at the rarest site that they carry, and brings along as much of each commoner
site as that site's carriers have on average. Without recombination this is exact.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints, sum_by, take
from readtrend.association.null_model import CERTAINTY
from readtrend.compiled import kernel


class Rows(NamedTuple):
    """A study's score of a site's minor allele, and the term of the people counted there."""

    study: Ints
    allele: Ints
    score: Floats
    variance: Floats
    """Before the covariates take the square of `mean`."""
    mean: Floats
    size: Floats
    """The standard deviation that one carrier gives the score."""
    chance: Floats
    people: Floats
    exposure: Floats
    """How many variants each of them is expected to carry."""
    carriers: Floats
    """Rows by (controls, cases): those who carry no rarer site."""


class Links(NamedTuple):
    """Pairs of rows that share carriers."""

    rarer: Ints
    commoner: Ints
    covariance: Floats
    """Before the covariates take the product of their means."""
    size: Floats
    """The standard deviation that a carrier of the rarer gives the commoner's score."""


class Carriers(NamedTuple):
    """Of one mask, gene after gene."""

    start: Ints
    """Each gene's first row, and the end of the last."""
    rows: Rows
    links: Links

    def of_gene(self, number: int) -> tuple[Rows, Links]:
        first, end = self.start[number : number + 2]
        links = take(self.links, slice(*self.links.rarer.searchsorted([first, end])))
        links = links._replace(rarer=links.rarer - first, commoner=links.commoner - first)
        return take(self.rows, slice(first, end)), links


def find_carriers(scores: pd.DataFrame, pairs: pd.DataFrame, n_genes: int) -> Carriers:
    """`scores` has the figures of a summary, and `pairs` names its rows by their index."""
    scores = scores.assign(people=scores["variance"] / (scores["size"].astype(float) ** 2 + 1e-300))
    scores = scores.sort_values(["number", "study", "people", "allele"])
    score, variance, mean, size, chance, exposure, sign = np.ascontiguousarray(
        scores[["score", "variance", "mean", "size", "chance", "exposure", "sign"]].T, float
    )
    variance, size = variance + 1e-30, size + 1e-15

    ends = np.sort([scores.index.get_indexer(pd.Index(pairs[end])) for end in ("site", "other")], 0)
    order = np.lexsort(ends[::-1])
    order = order[ends[0, order] >= 0]
    (rarer, commoner), correlation = ends[:, order], pairs["correlation"].to_numpy(float)[order]
    covariance = correlation * np.sqrt(variance[rarer] * variance[commoner])
    link = covariance.clip(0) / variance[rarer] * size[rarer]
    brought = link / size[commoner] * np.maximum(link / size[commoner], 1)
    everybody = variance / size**2
    people = _uncounted(everybody, rarer.copy(), commoner.copy(), brought)

    def with_links(own: Floats, linked: Floats) -> Floats:
        return own + sum_by(rarer, linked, len(own))

    elsewhere = people[rarer] * brought * exposure[rarer].clip(max=1)
    kept = (1 - sum_by(commoner, elsewhere, len(size)) / everybody).clip(0)
    chance = with_links(size * chance, link * chance[commoner]) / with_links(size, link)
    rows = Rows(
        scores["study"].to_numpy(),
        scores["allele"].to_numpy(),
        sign * score,
        variance,
        sign * mean,
        sign * size,
        chance.clip(CERTAINTY, 1 - CERTAINTY),
        people,
        with_links(sign * exposure, link * (sign * exposure / size)[commoner]),
        scores[["control_carriers", "case_carriers"]].to_numpy(float) * kept[:, None],
    )
    links = Links(rarer, commoner, covariance * sign[rarer] * sign[commoner], link * sign[commoner])
    return Carriers(np.searchsorted(scores["number"], np.arange(n_genes + 1)), rows, links)


@kernel
def _uncounted(everybody: Floats, rarer: Ints, commoner: Ints, brought: Floats) -> Floats:
    """How many of each site's carriers no rarer site has counted."""
    people, k = everybody.copy(), 0
    for row in range(len(people)):
        people[row] = max(people[row], 0.0)
        while k < len(rarer) and rarer[k] == row:
            people[commoner[k]] -= people[row] * brought[k]
            k += 1
    return people
