"""Fit the published model under both hypotheses, and test one against the other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from readtrend.arrays import Bools, Floats, Reads
from readtrend.published.cohort import group_people
from readtrend.published.search import Estimate, Search, random_starts


@dataclass(frozen=True)
class PublishedFit:
    """LTTae,NGS for one gene. The estimates are those of the null fit."""

    statistic: float
    p_value: float
    null_loglik: float
    alt_loglik: float
    error: Floats
    """The error rate of controls and of cases; one half for an arm without reads."""
    genotype_frequencies: Floats
    """Sites by genotypes (0, 1 or 2 alternate alleles)."""
    converged: bool


class SiteTests(NamedTuple):
    """LTTae,NGS for each site on its own."""

    statistic: Floats
    p_value: Floats


def fit_published(reads: Reads, case: Bools, *, seed: int) -> PublishedFit:
    """Test whether carrying any variant goes with status. `reads.alt` counts the minor allele."""
    # The likelihood is flat in the genotypes of a site without reads: give it no variant.
    covered = reads.depth.any(axis=1)
    frequencies = np.tile([1.0, 0.0, 0.0], (len(reads.depth), 1))
    if not covered.any():
        loglik = float(xlogy(case, case.mean()).sum() + xlogy(~case, 1 - case.mean()).sum())
        return PublishedFit(0.0, 1.0, loglik, loglik, np.full(2, 0.5), frequencies, True)

    null, alt = fit_hypotheses(Reads(reads.alt[covered], reads.depth[covered]), case, seed)
    for genotype in range(3):
        frequencies[covered, genotype] = null.parameters.frequency @ (null.support == genotype)
    alt_loglik = max(alt.loglik, null.loglik)
    statistic = 2 * (alt_loglik - null.loglik)
    return PublishedFit(
        statistic=statistic,
        p_value=float(max(chdtrc(1, statistic), np.finfo(float).tiny)),
        null_loglik=null.loglik,
        alt_loglik=alt_loglik,
        error=null.parameters.error,
        genotype_frequencies=frequencies,
        converged=null.converged and alt.converged,
    )


def fit_published_sites(reads: Reads, case: Bools, *, seed: int) -> SiteTests:
    """Test each site as if it were a gene."""
    fits = [
        fit_published(Reads(alt[None], depth[None]), case, seed=seed)
        for alt, depth in zip(reads.alt, reads.depth, strict=True)
    ]
    return SiteTests(np.array([f.statistic for f in fits]), np.array([f.p_value for f in fits]))


def fit_hypotheses(reads: Reads, case: Bools, seed: int) -> tuple[Estimate, Estimate]:
    """The best estimates under the null and under the alternative."""
    cohort = group_people(reads, case)
    null, alt = Search(cohort, associated=False), Search(cohort, associated=True)
    starts = list(random_starts(cohort, np.random.default_rng(seed)))
    for start in starts:
        null.climb(start)
    first_null = null.best
    for start in [first_null, *starts]:
        alt.climb(start)
    # An optimum that only the alternative's search found would pass for an association.
    null.climb(alt.best)
    if null.best is not first_null:
        alt.climb(null.best)
    return null.best, alt.best
