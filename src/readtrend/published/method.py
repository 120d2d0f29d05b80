"""The paper's model, behind the interface of the default one."""

import itertools
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Marks, Reads, SiteTraits
from readtrend.association.joint import Everybody, joint
from readtrend.association.method import ReadRows
from readtrend.association.null_model import NullModel
from readtrend.association.scores import SD, Scores, Sets, pool
from readtrend.association.skat import SetTests, Weights, set_tests
from readtrend.association.squares import chi_square_mixture_tail
from readtrend.genotypes.beliefs import Beliefs, FittedSites
from readtrend.genotypes.genotypes import bayes
from readtrend.genotypes.patterns import minor_reads, reference_is_minor, tabulate
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import SiteFit
from readtrend.published.fit import fit_published

MAX_RELABELLINGS = 200_000
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Published:
    """A gene's sites are fitted jointly, and their posteriors are taken at face value."""

    read_model: ReadModel
    seed: int
    combined: ClassVar[tuple[str, ...]] = "ltt_p", "skat_p", "cmat_p"

    @property
    def case(self) -> Bools:
        return self.read_model.group.astype(bool)

    def runs(self, gene: Ints) -> list[slice]:
        cuts = [0, *np.flatnonzero(np.diff(gene)) + 1, len(gene)]
        return [slice(*ends) for ends in itertools.pairwise(cuts)]

    def fit_sites(self, reads: Reads, traits: SiteTraits, marks: Marks) -> FittedSites:
        flipped = reference_is_minor(reads)
        null = fit_published(minor_reads(reads, flipped), self.case, seed=self.seed)
        traits = SiteTraits.autosomal(len(flipped))
        fit = SiteFit.start(flipped, traits, self.read_model)
        fit.error[:] = null.error
        fit.prior[:] = np.maximum(null.genotype_frequencies, 1e-12)[:, None]
        patterns = tabulate(reads, flipped, traits, self.read_model)
        error = fit.error[patterns.site, patterns.group]
        share = np.column_stack([error, np.full_like(error, 0.5), 1 - error])
        x, v = patterns.minor[:, None], patterns.depth[:, None]
        posterior = bayes(fit.prior[patterns.site, 0], share**x * (1 - share) ** (v - x))
        none, seen = np.zeros_like(posterior), np.ones((len(posterior), 2, 2))
        beliefs = Beliefs(none, posterior, seen, none[:, :2], none[:, 0], NEGLIGIBLE)
        return FittedSites(patterns, fit, posterior, beliefs, np.zeros((len(flipped), 2, 1)))

    def trend_p(self, score_p: Floats, sets: Sets, read_minor: ReadRows) -> Floats:
        """The likelihood ratio of the joint EM."""
        p = score_p.copy()
        for number in np.flatnonzero(np.isfinite(p)).tolist():
            reads = read_minor(sets.members(number))
            p[number] = fit_published(reads, self.case, seed=self.seed).p_value
        return p

    def set_tests(self, scores: Scores, sets: Sets, null: NullModel, weights: Weights) -> SetTests:
        """SKAT takes the scores as normal, and CMAT relabels a small cohort in every way."""
        tests, burdens = (
            set_tests(scores, sets, null, weights),
            pool(scores, sets, weights.cmat[sets.site]),
        )
        plain = Everybody.of(null._replace(inflation=1.0))
        smaller = self.case if self.case.mean() < 0.5 else ~self.case
        for number in np.flatnonzero(sets.size).tolist():
            sites = sets.members(number)
            each = joint(scores, sites, weights.skat, len(sites), plain)
            variances = np.linalg.eigvalsh(each.covariance)
            tests.skat_p[number] = chi_square_mixture_tail(
                float(each.score @ each.score), variances
            )
            if math.comb(len(smaller), min(int(smaller.sum()), 20)) <= MAX_RELABELLINGS:
                tests.cmat_p[number] = _relabelled_p(burdens, number, smaller)
        return tests


def _relabelled_p(burdens: Scores, number: int, arm: Bools) -> float:
    cells, dosage = slice(*burdens.start[number : number + 2]), np.zeros(len(arm))
    dosage[burdens.person[cells]] = burdens.cells[cells, SD] / arm.std()
    dosage -= dosage.mean()
    arms = np.array(list(itertools.combinations(range(len(arm)), int(arm.sum()))))
    return float(np.mean(abs(dosage[arms].sum(axis=1)) >= abs(dosage[arm].sum()) - 1e-5))
