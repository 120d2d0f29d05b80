"""What sets one model apart from another, and the default model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from readtrend.arrays import BLOCK_CELLS, Floats, Ints, Marks, Reads, SiteTraits, blocks
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Scores, Sets
from readtrend.association.skat import SetTests, Weights, set_tests
from readtrend.genotypes.beliefs import FittedSites, fit_sceptically
from readtrend.genotypes.read_model import ReadModel

ReadRows = Callable[[Ints], Reads]
"""Fetches the reads of some sites."""


class Method(Protocol):
    """A way from reads to p-values."""

    combined: ClassVar[tuple[str, ...]]
    """The tests that make up `combined_p`."""

    @property
    def read_model(self) -> ReadModel: ...

    def runs(self, gene: Ints) -> list[slice]:
        """Cut sites, given their genes, into runs that are fitted together."""

    def fit_sites(self, reads: Reads, traits: SiteTraits, marks: Marks) -> FittedSites:
        """Fit one such run."""

    def trend_p(self, score_p: Floats, sets: Sets, read_minor: ReadRows) -> Floats:
        """The LTT of each set whose score has a p-value."""

    def set_tests(self, scores: Scores, sets: Sets, null: NullModel, weights: Weights) -> SetTests:
        """The tests that weigh each set's sites."""


@dataclass(frozen=True)
class Robust:
    """Every site is fitted alone, and every test is one of scores."""

    read_model: ReadModel
    combined: ClassVar[tuple[str, ...]] = "ltt_p", "skat_p"

    def runs(self, gene: Ints) -> list[slice]:
        # Some work is done for each person of a run, which should have 64 sites to spread it over.
        return blocks(len(gene), min(len(self.read_model.group), BLOCK_CELLS // 64))

    def fit_sites(self, reads: Reads, traits: SiteTraits, marks: Marks) -> FittedSites:
        return fit_sceptically(reads, traits, self.read_model, marks)

    def trend_p(self, score_p: Floats, sets: Sets, read_minor: ReadRows) -> Floats:
        return score_p

    def set_tests(self, scores: Scores, sets: Sets, null: NullModel, weights: Weights) -> SetTests:
        return set_tests(scores, sets, null, weights)
