"""Fit the published model under both hypotheses, and test one against the other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from readtrend.arrays import Bools, Floats, Ints, Reads
from readtrend.ltt.published.accelerate import converge
from readtrend.ltt.published.cohort import Cohort, group_people
from readtrend.ltt.published.em import Parameters
from readtrend.ltt.published.support import called_support, grow_support, pair_up

TOLERANCE = 1e-5
MAX_ROUNDS = 100
LOW_ERROR, HIGH_ERROR = (0.0003, 0.003), (0.05, 0.3)


@dataclass(frozen=True)
class PublishedFit:
    """LTTae,NGS for one gene. The estimates are those of the null fit."""

    statistic: float
    p_value: float
    null_loglik: float
    alt_loglik: float
    error: Floats
    """The error rate of controls and of cases."""
    genotype_frequencies: Floats
    """Sites by genotypes (0, 1 or 2 alternate alleles)."""
    converged: bool


class SiteTests(NamedTuple):
    """LTTae,NGS for each site on its own."""

    statistic: Floats
    p_value: Floats


class Estimate(NamedTuple):
    """A point on the way to an optimum."""

    support: Ints
    parameters: Parameters
    loglik: float = -np.inf
    converged: bool = False


def fit_published(reads: Reads, case: Bools, *, seed: int) -> PublishedFit:
    """Test whether carrying any variant goes with status. `reads.alt` counts the minor allele."""
    cohort = group_people(reads, case)
    starts = _starts(cohort, np.random.default_rng(seed))
    null = max((_climb(cohort, s, False) for s in starts), key=lambda e: e.loglik)
    alt = max((_climb(cohort, s, True) for s in [null, *starts]), key=lambda e: e.loglik)
    null = max(null, _climb(cohort, alt, False), key=lambda e: e.loglik)
    statistic = max(2 * (alt.loglik - null.loglik), 0.0)
    return PublishedFit(
        statistic=statistic,
        p_value=max(float(chdtrc(1, statistic)), np.finfo(float).tiny),
        null_loglik=null.loglik,
        alt_loglik=alt.loglik,
        error=null.parameters.error,
        genotype_frequencies=np.column_stack(
            [null.parameters.frequency @ (null.support == genotype) for genotype in range(3)]
        ),
        converged=null.converged and alt.converged,
    )


def fit_published_sites(reads: Reads, case: Bools, *, seed: int) -> SiteTests:
    """Test each site as if it were a gene."""
    fits = [
        fit_published(Reads(alt[None], depth[None]), case, seed=seed)
        for alt, depth in zip(reads.alt, reads.depth, strict=True)
    ]
    return SiteTests(np.array([f.statistic for f in fits]), np.array([f.p_value for f in fits]))


def _starts(cohort: Cohort, rng: np.random.Generator) -> list[Estimate]:
    penetrance = np.full(2, np.average(cohort.arm, weights=cohort.copies))
    starts = []
    for control in (LOW_ERROR, HIGH_ERROR):
        for case in (LOW_ERROR, HIGH_ERROR):
            error = np.array([rng.uniform(*control), rng.uniform(*case)])
            support, frequency = called_support(cohort, error)
            starts.append(Estimate(support, Parameters(frequency, error, penetrance)))
    return starts


def _climb(cohort: Cohort, start: Estimate, associated: bool) -> Estimate:
    support, parameters = start.support, start.parameters
    if not associated:
        parameters = parameters._replace(
            penetrance=np.full(2, np.average(cohort.arm, weights=cohort.copies))
        )
    best = Estimate(support, parameters)
    for _ in range(MAX_ROUNDS):
        pairs = pair_up(cohort, support, parameters)
        parameters, loglik, converged = converge(pairs, parameters, associated, TOLERANCE)
        gain = loglik - best.loglik
        if gain > 0:
            best = Estimate(support, parameters, loglik)
        if gain < TOLERANCE:
            return best._replace(converged=converged)
        support, frequency = grow_support(cohort, pairs, support, parameters)
        parameters = parameters._replace(frequency=frequency)
    return best
