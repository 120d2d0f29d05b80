"""Rebuild independent terms from the scores of sites and their covariance.

A carrier's sites move together. A rare allele arose on a haplotype of commoner ones, so each
person is counted at the rarest site that they carry, and brings along as much of each commoner
site as its fellow carriers have on average. Where carriers nest, that is exact.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints, sum_by, take
from readtrend.association.joint import as_haplotype
from readtrend.association.null_model import CERTAINTY
from readtrend.compiled import kernel
from readtrend.meta.summary import FIGURES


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
    stretch: Floats
    """Of a term whose variants may share a haplotype."""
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
    scores = scores.astype(dict.fromkeys([*FIGURES, "sign"], float))
    scores = scores.assign(variance=scores["variance"] + 1e-30, size=scores["size"] + 1e-12)
    scores["people"] = scores["variance"] / scores["size"] ** 2
    scores = scores.sort_values(["number", "study", "people", "allele"])
    people, size, exposure, sign = scores[["people", "size", "exposure", "sign"]].T.to_numpy()
    rarer, commoner, covariance, link = _links(scores, pairs)
    brought = link / size[commoner]
    people = _uncounted(people.copy(), rarer, commoner, brought * np.maximum(brought, 1))

    def with_links(values: Floats, share: Floats) -> Floats:
        return values + sum_by(rarer, share * values[commoner], len(values))

    def averaged(name: str) -> Floats:
        mean = with_links(size * scores[name].to_numpy(), brought) / with_links(size, brought)
        return mean.clip(CERTAINTY, 1 - CERTAINTY)

    carriers = scores[["control_carriers", "case_carriers"]].to_numpy()
    arms = carriers / (carriers.sum(axis=1, keepdims=True) + 1e-300)
    variants = with_links(exposure, brought)
    chance, stretch = _as_haplotypes(averaged("chance"), averaged("risk"), variants, arms[:, 1])
    counted = (people * exposure.clip(max=1))[rarer] * np.minimum(brought * exposure[commoner], 1)
    elsewhere = np.column_stack(
        [sum_by(commoner, counted * arm, len(size)) for arm in arms[rarer].T]
    )
    rows = Rows(
        study=scores["study"].to_numpy(),
        allele=scores["allele"].to_numpy(),
        score=sign * scores["score"].to_numpy(),
        variance=scores["variance"].to_numpy(),
        mean=sign * scores["mean"].to_numpy(),
        size=sign * size,
        chance=chance,
        stretch=stretch,
        people=people,
        exposure=with_links(sign * exposure, brought),
        carriers=(carriers - elsewhere).clip(0),
    )
    links = Links(rarer, commoner, covariance * sign[rarer] * sign[commoner], link * sign[commoner])
    return Carriers(np.searchsorted(scores["number"], np.arange(n_genes + 1)), rows, links)


def _links(scores: pd.DataFrame, pairs: pd.DataFrame) -> Links:
    """The pairs that are among the scores, in their order."""
    ends = np.sort([scores.index.get_indexer(pd.Index(pairs[end])) for end in ("site", "other")], 0)
    order = np.lexsort(ends[::-1])
    order = order[ends[0, order] >= 0]
    rarer, commoner = ends[0, order], ends[1, order]
    variance, size = scores[["variance", "size"]].T.to_numpy()
    covariance = pairs["correlation"].to_numpy()[order] * np.sqrt(
        variance[rarer] * variance[commoner]
    )
    return Links(rarer, commoner, covariance, covariance.clip(0) * (size / variance)[rarer])


@kernel
def _uncounted(people: Floats, rarer: Ints, commoner: Ints, brought: Floats) -> Floats:
    """Take from each site's carriers those whom a rarer site has counted."""
    for k, row in enumerate(rarer):
        people[commoner[k]] = max(people[commoner[k]] - people[row] * brought[k], 0.0)
    return people


@kernel
def _as_haplotypes(
    chance: Floats, risk: Floats, variants: Floats, in_cases: Floats
) -> tuple[Floats, Floats]:
    """The chance of each term as in one study, and the mean stretch of its cases and controls."""
    stretch = np.ones(len(chance))
    for t in range(len(chance)):
        if variants[t] > 1:
            chance[t], in_a_case = as_haplotype(chance[t], risk[t], variants[t], 1)
            stretch[t] = math.sqrt(in_cases[t] * in_a_case**2 + (1 - in_cases[t]) / in_a_case**2)
    return chance, stretch
