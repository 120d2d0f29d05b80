"""The tests that weigh a set's sites: SKAT, CMAT, SKAT-O and ACAT-V.

With weighted scores U of the number of minor alleles,

    SKAT      sum of U^2                                            (Wu et al. 2011)
    CMAT      |sum of U|, which orders relabellings as its statistic does  (Zawistowski et al. 2010)
    SKAT-O    (1 - rho) sum of U^2 + rho (sum of U)^2, over several rho    (Lee et al. 2012)
    ACAT-V    the sites' own p-values, combined                     (Liu et al. 2019)

The last two also take the ultra-rare sites as one, as SAIGE-GENE+ does (Zhou et al. 2022).
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints
from readtrend.association.combine import cauchy
from readtrend.association.joint import Everybody, Joint, joint, mixed, terms_of
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Scores, Sets, pool
from readtrend.association.squares import squares_p
from readtrend.association.tails import two_sided_p
from readtrend.association.trend import linear_p
from readtrend.compiled import kernel

ULTRA_RARE = 10.5
"""Sites with fewer minor alleles."""
RHO = 0.1
"""Besides 0 and 1. A finer grid adds no power."""
MOST_COLUMNS = 200
"""A set's sites beyond this many, the rarest, are taken as one."""


class SetTests(NamedTuple):
    """A p-value for each set."""

    skat_p: Floats
    cmat_p: Floats
    skato_p: Floats
    acatv_p: Floats


class Parts(NamedTuple):
    """The p-values that SKAT-O and ACAT-V combine, a row for each set."""

    squares: Floats
    """At rho = 0, which is SKAT, at `RHO`, at 1, and at 0 with the ultra-rare sites as one."""
    singles: Floats
    variances: Floats
    """ACAT-V's weights: the variance of the weighted score, for each site in it."""

    @classmethod
    def empty(cls, n_sets: int) -> "Parts":
        singles = np.full((n_sets, MOST_COLUMNS), np.nan)
        return cls(np.full((n_sets, 4), np.nan), singles, np.zeros_like(singles))

    def combined(self, cmat_p: Floats) -> SetTests:
        skato_p, acatv_p = cauchy(self.squares), cauchy(self.singles, self.variances)
        return SetTests(self.squares[:, 0], cmat_p, skato_p, acatv_p)


class Weights(NamedTuple):
    """Of each site."""

    skat: Floats
    """For every test but CMAT."""
    cmat: Floats
    alleles: Floats
    """The number of minor alleles."""

    def whole_alleles(self, sites: Ints) -> Floats:
        """To rank sites by: the fractions of equally rare ones tell which arm the carrier is in."""
        return np.asarray(np.floor(self.alleles[sites] + 0.5))

    @classmethod
    def of(cls, frequency: Floats, chromosomes: Floats, given: Floats) -> "Weights":
        """Where none is given, CMAT takes 1 and the others the Beta(1, 25) density."""
        minor, default = np.minimum(frequency, 1 - frequency), np.isnan(given)
        beta = 25 * (1 - minor) ** 24
        return cls(np.where(default, beta, given), np.where(default, 1, given), minor * chromosomes)


def set_tests(scores: Scores, sets: Sets, null: NullModel, weights: Weights) -> SetTests:
    """Test each set."""
    commonest_first = np.lexsort((-weights.whole_alleles(sets.site), sets.of_member))
    sets, ultra_rare = sets._replace(site=sets.site[commonest_first]), weights.alleles < ULTRA_RARE
    parts = Parts.empty(len(sets.size))
    _set_tests(scores, sets, Everybody.of(null), weights.skat, ultra_rare, parts)
    # The burden is scaled so that the usual carrier counts for one, as the noise assumes.
    unit = np.sqrt(sets.total(weights.cmat**2) / np.maximum(sets.size, 1)) + 1e-300
    burden = pool(scores, sets, weights.cmat[sets.site] / unit[sets.of_member])
    return parts.combined(linear_p(burden, null))


@kernel
def _set_tests(
    scores: Scores, sets: Sets, null: Everybody, weight: Floats, ultra_rare: Bools, out: Parts
) -> None:
    for number in range(len(sets.start) - 1):
        sites, alone = sets.site[sets.start[number] : sets.start[number + 1]], 0
        for site in sites:
            alone += not ultra_rare[site]
        if len(sites):
            each = joint(scores, sites, weight, min(len(sites), MOST_COLUMNS), null)
            joint_tests(each, alone, out, number)


@kernel
def joint_tests(each: Joint, alone: int, out: Parts, number: int) -> None:
    """Fill in one set's row. All but the first `alone` scores are of ultra-rare sites."""
    n, collapsed = len(each.score), _summed(each, alone)
    for k in range(len(collapsed.score)):
        out.singles[number, k] = two_sided_p(collapsed.score[k], terms_of(collapsed, k)[0])
        variance = collapsed.covariance[k, k] + collapsed.noise[k]
        out.variances[number, k] = variance / (n - alone if k == alone else 1)
    # The square root of the matrix with 1 on its diagonal and rho elsewhere.
    own = math.sqrt(1 - RHO)
    leaning = mixed(each, np.full(n, own), np.full(n, (math.sqrt(1 - RHO + n * RHO) - own) / n), 0)
    for k, scores in enumerate((each, leaning, _summed(collapsed, 0), collapsed)):
        last = len(scores.score) - 1
        p = squares_p(scores) if last else two_sided_p(scores.score[0], terms_of(scores, last)[0])
        out.squares[number, k] = p


@kernel
def _summed(scores: Joint, alone: int) -> Joint:
    """Keep the first `alone` scores, and add up the others."""
    shared = np.zeros(min(alone + 1, len(scores.score)))
    shared[alone:] = 1
    return mixed(scores, 1 - shared, shared, alone)
