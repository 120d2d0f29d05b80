"""One gene and mask over independent studies: scores and covariances add, and terms stack."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from readtrend.arrays import Bools, Floats, Ints, sum_by
from readtrend.association.analysis import FEWEST_CARRIERS
from readtrend.association.joint import Joint, stretch_terms, terms_of
from readtrend.association.ranks import Ranks
from readtrend.association.scores import NOISE
from readtrend.association.skat import MOST_COLUMNS, ULTRA_RARE, Parts, Weights, joint_tests
from readtrend.association.tables import chi_square
from readtrend.association.tails import Terms, two_sided_p
from readtrend.association.trend import Equation, Trends, solve, under
from readtrend.meta.carriers import Links, Rows
from readtrend.meta.match import SharedTrait
from readtrend.meta.reduce import SHIFTS


class Samples(NamedTuple):
    """The people of each study that has a trait."""

    binary: bool
    arms: Floats
    """Studies by (controls, cases)."""
    people: Floats
    variance: Floats
    """Of one person's residual."""
    chance: Floats
    ranks: Ranks
    """Each study stands as one person, whose normal score moves as its people's mean does."""
    noise: float = NOISE

    @classmethod
    def of(cls, trait: SharedTrait) -> Self:
        facts = list(trait.values())
        binary, arms = facts[0].binary, np.array([(f.controls, f.cases) for f in facts], float)
        people, variance = arms.sum(axis=1), np.array([f.variance for f in facts])
        unit = np.array([f.unit for f in facts])
        ranks = Ranks(
            batch=np.arange(len(facts)),
            residual=np.zeros(len(facts)),
            weight=np.ones(len(facts)),
            knots=np.outer(unit, SHIFTS),
            normal=-np.array([f.response[::-1] for f in facts], float),
            unit=float(np.average(unit, weights=people)),
        )
        chance = arms[:, 1] / people if binary else np.full(len(facts), 0.5)
        return cls(binary, arms, people, variance / people, chance, ranks)


@dataclass(frozen=True)
class Gene:
    """Its terms are those of the rows, and then one for each study's other people."""

    rows: Rows
    links: Links
    samples: Samples

    @cached_property
    def carriers(self) -> Floats:
        """Studies by (controls, cases)."""
        summed = np.zeros_like(self.samples.arms)
        np.add.at(summed, self.rows.study, self.rows.carriers)
        return np.minimum(summed, self.samples.arms)

    @cached_property
    def informative(self) -> Bools:
        """The studies that have carriers."""
        return self._by_study(self.rows.people * abs(self.rows.exposure)) >= FEWEST_CARRIERS

    def trend(self, study: int | None = None) -> Floats:
        """The fields of `Trends`, of all studies or of one."""
        out = np.full(len(Trends._fields), np.nan)
        solve(self._equation(study), np.inf, out)
        return out

    def heterogeneity(self, beta: float) -> float:
        """Breslow and Day's test of one effect, with each study's deviate from its own tails."""
        studies = np.flatnonzero(self.informative)
        if len(studies) < 2:
            return np.nan
        z, weight = np.zeros((2, len(studies)))
        for k, study in enumerate(studies.tolist()):
            surplus, _, terms = under(beta, self._equation(study))
            z[k] = np.sign(surplus) * np.sqrt(chi_square(np.array(two_sided_p(surplus, terms))))
            weight[k] = terms.people @ (terms.jump**2 * terms.chance * (1 - terms.chance))
            weight[k] += terms.normal
        # Tarone's correction, since beta does not set this very sum to 0.
        statistic = z @ z - (z @ np.sqrt(weight)) ** 2 / weight.sum()
        return float(chdtrc(len(studies) - 1, max(statistic, 0)))

    def burden_p(self, weight: Floats) -> float:
        """The sum of the scores, each with its allele's weight."""
        own = weight[self.rows.allele]
        own = own / (np.sqrt(np.mean(own**2)) + 1e-300)
        summed = self._for_tails(self._joint(own, np.zeros_like(self.rows.study), 1))
        return two_sided_p(summed.score[0], terms_of(summed, 0)[0])

    def weighted(self, weights: Weights, out: Parts, number: int) -> None:
        """Fill in a row of the p-values behind SKAT, SKAT-O and ACAT-V."""
        alleles, column = np.unique(self.rows.allele, return_inverse=True)
        copies = weights.whole_alleles(alleles)
        column = np.argsort(np.argsort(-copies, kind="stable"))[column].clip(max=MOST_COLUMNS - 1)
        each = self._joint(weights.skat[self.rows.allele], column, min(len(alleles), MOST_COLUMNS))
        joint_tests(self._for_tails(each), int(np.sum(copies >= ULTRA_RARE)), out, number)

    def _joint(self, weight: Floats, column: Ints, n_columns: int) -> Joint:
        """Each row's score, times its weight, adds to its column."""
        rows, (rarer, commoner, shared, link), samples = self.rows, self.links, self.samples
        mean = np.zeros((len(samples.people), n_columns))
        np.add.at(mean, (rows.study, column), weight * rows.mean)
        cross = np.zeros((n_columns, n_columns))
        np.add.at(
            cross, (column[rarer], column[commoner]), weight[rarer] * weight[commoner] * shared
        )
        own = np.diag(sum_by(column, weight**2 * rows.variance, n_columns))
        study, chance, count, spread = self._terms
        loading = -spread[:, None] * (mean.T / np.sqrt(samples.variance * samples.people)).T[study]
        loading[np.arange(len(column)), column] += weight * rows.size
        np.add.at(loading, (rarer, column[commoner]), weight[commoner] * link)
        noise = weight**2 * samples.noise * samples.variance[rows.study] / len(column)
        scores = Joint(
            sum_by(column, weight * rows.score, n_columns),
            own + cross + cross.T - mean.T @ mean,
            sum_by(column, noise, n_columns),
            np.ascontiguousarray(loading.T),
            chance,
            count,
        )
        stretch_terms(scores, np.append(rows.stretch, np.ones(len(samples.people))), 0, 1.0)
        return scores

    def _for_tails(self, scores: Joint) -> Joint:
        """Under a quantitative trait the terms are normal."""
        return scores._replace(people=scores.people * self.samples.binary)

    def _by_study(self, values: Floats) -> Floats:
        return sum_by(self.rows.study, values, len(self.samples.people))

    @cached_property
    def _terms(self) -> tuple[Ints, Floats, Floats, Floats]:
        """Each term's study, chance, number of people, and the spread of their residuals."""
        rows, samples = self.rows, self.samples
        others = (samples.people - self._by_study(rows.people)).clip(0)
        spread = np.sqrt(
            rows.chance * (1 - rows.chance) if samples.binary else np.ones_like(rows.chance)
        )
        return (
            np.append(rows.study, np.arange(len(others))),
            np.append(rows.chance, samples.chance),
            np.append(rows.people, others),
            np.append(spread, np.sqrt(samples.variance)),
        )

    @cached_property
    def _burdens(self) -> tuple[Joint, Floats, Floats, Floats]:
        """Each study's sum of scores; and each term's jump, scale and exposure to the effect."""
        rows, samples, (study, _, count, spread) = self.rows, self.samples, self._terms
        sums = self._joint(np.ones(len(rows.score)), rows.study, len(samples.people))
        jumps, scales = zip(*(terms_of(sums, k) for k in range(len(samples.people))), strict=True)
        # As in one study, a person's variants count up to one, or up to twice the mean.
        most = (2 * self._by_study(rows.people * abs(rows.exposure)) / samples.people).clip(1)
        exposure = np.append(rows.exposure.clip(-most[rows.study], most[rows.study]), 0 * most)
        mean = sum_by(study, count * exposure * spread**2) / (samples.variance * samples.people)
        jump = np.sum([terms.jump for terms in jumps], axis=0)
        return sums, jump, np.array(scales)[study], exposure - mean[study]

    def _equation(self, only: int | None) -> Equation:
        samples, (study, chance, count, _) = self.samples, self._terms
        sums, jump, scale, exposure = self._burdens
        chosen = np.arange(len(samples.people)) if only is None else np.array([only])
        own = slice(None) if only is None else study == only
        noise = sums.noise.sum() if only is None else samples.noise * samples.variance[only]
        score, ranks = sums.score[chosen].sum(), samples.ranks
        if samples.binary:
            terms = Terms(jump[own], chance[own], count[own], noise)
            return Equation(score, terms, (exposure * scale)[own], ranks, chosen[:0], jump[:0])
        slope = sum_by(study, count * jump / 2 * exposure * scale)[chosen]
        variance = sums.covariance.diagonal()[chosen].clip(0).sum()
        terms = Terms(jump[:0], chance[:0], count[:0], variance + noise)
        return Equation(score, terms, np.ones(len(chosen)), ranks, chosen, slope)
