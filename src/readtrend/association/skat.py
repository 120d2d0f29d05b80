"""The tests that weigh a set's sites: SKAT, CMAT, SKAT-O and ACAT-V.

With weighted scores U of the number of minor alleles,

    SKAT      sum of U^2                                            (Wu et al. 2011)
    CMAT      |sum of U|, which orders relabellings as its statistic does  (Zawistowski et al. 2010)
    SKAT-O    (1 - rho) sum of U^2 + rho (sum of U)^2, over several rho    (Lee et al. 2012)
    ACAT-V    the sites' own p-values, combined                     (Liu et al. 2019)

The last two take the ultra-rare sites as one, as SAIGE-GENE+ does (Zhou et al. 2022).
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats
from readtrend.association.combine import cauchy
from readtrend.association.joint import Joint, joint, mapped, summed_up, terms_of
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Scores, Sets, pool
from readtrend.association.squares import squares_p
from readtrend.association.tails import two_sided_p
from readtrend.association.trend import linear_p
from readtrend.compiled import kernel

ULTRA_RARE = 10.5
"""Sites with fewer minor alleles."""
RHO = 0.0, 0.25
"""Besides these, SKAT-O takes SKAT itself and the burden, which is rho = 1."""
MOST_COLUMNS = 200
"""A set's sites beyond this many, the rarest, are taken as one."""


class SetTests(NamedTuple):
    """A p-value for each set."""

    skat_p: Floats
    cmat_p: Floats
    skato_p: Floats
    acatv_p: Floats


class Weights(NamedTuple):
    """Of each site."""

    skat: Floats
    """For every test but CMAT."""
    cmat: Floats
    alleles: Floats
    """The number of minor alleles."""

    @classmethod
    def of(cls, frequency: Floats, chromosomes: Floats, given: Floats) -> "Weights":
        """Where none is given, CMAT takes 1 and the others the Beta(1, 25) density."""
        minor, default = np.minimum(frequency, 1 - frequency), np.isnan(given)
        beta = 25 * (1 - minor) ** 24
        return cls(np.where(default, beta, given), np.where(default, 1, given), minor * chromosomes)


def set_tests(scores: Scores, sets: Sets, null: NullModel, weights: Weights) -> SetTests:
    """Test each set."""
    commonest_first = np.lexsort((-weights.alleles[sets.site], sets.of_member))
    sets, ultra_rare = sets._replace(site=sets.site[commonest_first]), weights.alleles < ULTRA_RARE
    squares, singles, variances = _set_tests(scores, sets, null, weights.skat, ultra_rare)
    unit = np.sqrt(sets.total(weights.cmat**2) / np.maximum(sets.size, 1))
    cmat_p = linear_p(pool(scores, sets, weights.cmat), null, unit)
    return SetTests(squares[:, 0], cmat_p, cauchy(squares), cauchy(singles, variances))


@kernel
def _set_tests(
    scores: Scores, sets: Sets, null: NullModel, weight: Floats, ultra_rare: Bools
) -> tuple[Floats, Floats, Floats]:
    n_sets, everybody = len(sets.start) - 1, summed_up(null)
    squares = np.full((n_sets, len(RHO) + 2), np.nan)
    singles, variances = np.full((n_sets, MOST_COLUMNS), np.nan), np.zeros((n_sets, MOST_COLUMNS))
    for number in range(n_sets):
        sites = sets.site[sets.start[number] : sets.start[number + 1]]
        if len(sites):
            column = np.minimum(np.arange(len(sites)), MOST_COLUMNS - 1)
            each = joint(scores, sites, column, weight[sites], null, everybody)
            alone = len(sites) - np.count_nonzero(ultra_rare[sites])
            joint_tests(each, alone, squares[number], singles[number], variances[number])
    return squares, singles, variances


@kernel
def joint_tests(
    each: Joint, alone: int, squares: Floats, singles: Floats, variances: Floats
) -> None:
    """Fill in the parts of SKAT-O, SKAT first, and those of ACAT-V with their weights.

    All but the first `alone` scores are of ultra-rare sites.
    """
    collapsed = mapped(each, _summing(len(each.score), alone))
    n = len(collapsed.score)
    for column in range(n):
        singles[column] = two_sided_p(collapsed.score[column], terms_of(collapsed, column)[0])
        variances[column] = collapsed.covariance[column, column] + collapsed.noise[column]
    burden = mapped(collapsed, _summing(n, 0))
    squares[0] = squares_p(each)
    squares[1:] = two_sided_p(burden.score[0], terms_of(burden, 0)[0])
    for k in range(len(RHO) if n > 1 else 0):
        rho = RHO[k]
        # The square root of the matrix with 1 on its diagonal and rho elsewhere.
        root = np.full((n, n), (math.sqrt(1 - rho + n * rho) - math.sqrt(1 - rho)) / n)
        for column in range(n):
            root[column, column] += math.sqrt(1 - rho)
        squares[1 + k] = squares_p(mapped(collapsed, root))


@kernel
def _summing(n: int, alone: int) -> Floats:
    """The matrix that keeps the first `alone` of n scores, and adds up the others."""
    matrix = np.zeros((n, min(alone + 1, n)))
    for row in range(n):
        matrix[row, min(row, alone)] = 1.0
    return matrix
