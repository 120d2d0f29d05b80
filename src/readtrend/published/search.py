"""Search for the highest likelihood under one hypothesis. Even ten people give several optima."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from readtrend.arrays import Ints
from readtrend.published.accelerate import converge
from readtrend.published.cohort import Cohort
from readtrend.published.em import MARGIN, Parameters, share
from readtrend.published.pairs import pair_up
from readtrend.published.support import called_support, grow_support

# In log-likelihood. The first rounds from a random start only have to show where it is heading.
ROUGH_TOLERANCES, TOLERANCE, NO_GAIN = (3e-2, 1e-3), 1e-6, 1e-4
MAX_ROUNDS = 100
# Ranges of error rates. Odd reads are variants or errors: start from each view, in each arm.
NO, LOW, HIGH = (1e-7, 1e-6), (0.0003, 0.003), (0.05, 0.3)
START_ERRORS = (LOW, LOW), (NO, NO), (LOW, HIGH), (HIGH, LOW), (HIGH, HIGH)
# Optima multiply as people become few, and a wider search can then be afforded.
FEW_PEOPLE, FURTHER_STARTS, FURTHER_VECTORS = 200, 8, 300
ANY = (0.002, 0.3)
# In standard errors: a climb that comes this near to a known optimum would end there.
SAME_PLACE = 0.5


class Estimate(NamedTuple):
    support: Ints
    parameters: Parameters
    loglik: float = -np.inf
    converged: bool = False


def random_starts(cohort: Cohort, rng: np.random.Generator) -> Iterator[Estimate]:
    """Draw error rates and beta, and take the genotypes that each person would then be called."""
    further = FURTHER_STARTS if cohort.copies.sum() < FEW_PEOPLE else 0
    cases = np.average(cohort.arm, weights=cohort.copies)
    for number, bounds in enumerate([*START_ERRORS, *[(ANY, ANY)] * further]):
        error = np.exp([rng.uniform(*np.log(arm)) for arm in bounds])
        beta = 0 if number < len(START_ERRORS) else (-1) ** number * rng.uniform(2, 6)
        penetrance = np.array([cases, expit(logit(cases) + beta)]).clip(MARGIN, 1 - MARGIN)
        support, frequency = called_support(cohort, error)
        yield Estimate(support, Parameters(frequency, error, penetrance))


class Search:
    """The optima found so far, under the alternative if `associated` and otherwise the null."""

    def __init__(self, cohort: Cohort, *, associated: bool) -> None:
        self.cohort = cohort
        self.associated = associated
        self.optima: list[Estimate] = []
        self._people = np.bincount(cohort.arm, cohort.copies, 2)
        depth = (cohort.cells.wrong + cohort.cells.right)[:, 0]
        self._reads = np.bincount(cohort.arm, cohort.copies * depth[cohort.cell].sum(axis=1), 2)

    @property
    def best(self) -> Estimate:
        return max(self.optima, key=lambda optimum: optimum.loglik)

    def climb(self, start: Estimate) -> None:
        """Alternate EM with growing the support, until neither raises the likelihood."""
        support, parameters = start.support, start.parameters
        if not self.associated:
            controls, cases = self._people
            parameters = parameters._replace(penetrance=np.full(2, share(cases, controls)))
        best, idle_rounds = Estimate(support, parameters), 0
        rough = iter(ROUGH_TOLERANCES if start.loglik == -np.inf else ())
        for _ in range(MAX_ROUNDS):
            pairs = pair_up(self.cohort, support, parameters)
            tolerance = next(rough, TOLERANCE)
            parameters, loglik, at_rest = converge(pairs, parameters, self.associated, tolerance)
            if any(loglik < o.loglik + NO_GAIN and self._near(parameters, o) for o in self.optima):
                return
            idle_rounds = idle_rounds + 1 if loglik < best.loglik + NO_GAIN else 0
            if loglik > best.loglik:
                best = Estimate(support, parameters, loglik)
            if idle_rounds == 2:
                best = best._replace(converged=at_rest)
                break
            further = FURTHER_VECTORS if idle_rounds and self._people.sum() < FEW_PEOPLE else 0
            support, frequency = grow_support(self.cohort, pairs, support, parameters, further)
            parameters = parameters._replace(frequency=frequency)
        self.optima.append(best)

    def _near(self, parameters: Parameters, optimum: Estimate) -> bool:
        """The other parameters decide: given them, the likelihood is concave in the frequencies."""
        known = optimum.parameters
        carriers = known.frequency[1:].sum()
        trials = [*self._reads, *(self._people.sum() * np.array([1 - carriers, carriers]))]
        here, there = (np.arcsin(np.sqrt([*p.error, *p.penetrance])) for p in (parameters, known))
        return bool(4 * (here - there) ** 2 @ trials < SAME_PLACE**2)
