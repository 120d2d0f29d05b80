"""Tests of sets of genes. Each gene's pooled score plays the part that a site has in a gene."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints
from readtrend.association.analysis import Analysis, tested_trends, with_tests
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Scores, Sets, join_scores, pool
from readtrend.association.skat import Weights, set_tests
from readtrend.association.tables import Columns, chi_square
from readtrend.association.trend import LEVEL, linear_p

MOST_DRIVERS = 10


class Genes(NamedTuple):
    """Some genes under one mask."""

    carriers: Scores
    alleles: Scores
    n_sites: Ints
    testable: Bools

    @classmethod
    def of(cls, analysis: Analysis, sets: Sets) -> "Genes":
        carriers, alleles = analysis.pooled_for_gene_sets(sets)
        return cls(carriers, alleles, sets.size, sets.total(analysis.testable) > 0)

    @classmethod
    def join(cls, parts: list["Genes"]) -> "Genes":
        carriers, alleles, n_sites, testable = map(list, zip(*parts, strict=True))
        joined = join_scores(carriers), join_scores(alleles)
        return cls(*joined, np.concatenate(n_sites), np.concatenate(testable))


def set_columns(genes: Genes, sets: Sets, null: NullModel, combined: tuple[str, ...]) -> Columns:
    """The figures of each set, as those of a gene."""
    n_sites, testable = sets.total(genes.n_sites).astype(int), sets.total(genes.testable) > 0
    trends = tested_trends(pool(genes.carriers, sets), n_sites, testable, null)
    alike = np.ones(len(genes.n_sites))
    tests = set_tests(genes.alleles, sets, null, Weights(alike, alike, genes.alleles.listed))
    p = trends["ltt_p"]
    return trends | {"ltt_stat": chi_square(p)} | with_tests(p, tests, combined)


def drivers(genes: Genes, sets: Sets, null: NullModel) -> list[Ints]:
    """Each set's genes that lean its way with p below 0.05, or else the best one that does."""
    p: Floats = linear_p(genes.carriers, null)
    found = []
    for number, total in enumerate(sets.total(genes.carriers.score)):
        members = sets.members(number)
        members = members[genes.carriers.score[members] * total > 0]
        best = members[np.argsort(p[members], kind="stable")[:MOST_DRIVERS]]
        found.append(best[: max(np.count_nonzero(p[best] < LEVEL), 1)])
    return found
