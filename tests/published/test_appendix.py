"""The worked example in the appendix of Kim et al. (2012), from its starting values."""

from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose
from printed import assert_printed
from scipy.stats import chi2

from readtrend.arrays import Reads
from readtrend.published.cohort import group_people
from readtrend.published.em import Parameters, expect, maximise
from readtrend.published.fit import fit_published
from readtrend.published.pairs import pair_up

READS = Reads(
    alt=np.array([[0, 1, 2, 2, 0, 1, 0, 0, 3, 2]]),
    depth=np.array([[4, 4, 4, 3, 3, 3, 4, 4, 3, 3]]),
)
CASE = np.arange(10) < 6
START = Parameters(np.array([0.316, 0.279, 0.405]), np.array([0.073, 0.005]), np.array([0.6, 0.6]))


def e_step(parameters, who=slice(None)):
    cohort = group_people(Reads(READS.alt[:, who], READS.depth[:, who]), CASE[who])
    every_genotype = np.array([[0], [1], [2]], np.int8)
    return expect(pair_up(cohort, every_genotype, parameters, negligible=1e-300), parameters)


def each_person(parameters):
    """Log-likelihoods, posteriors, and A16's numerators and denominators."""
    people = [e_step(parameters, [k]) for k in range(10)]
    return (
        [person.loglik for person in people],
        [person.people.sum(axis=0) for person in people],
        [person.wrong.sum() for person in people],
        [person.wrong.sum() + person.right.sum() for person in people],
    )


def iterate(parameters, associated):
    """Step until the appendix's stopping rule holds; give the estimate and each log-likelihood."""
    logliks = []
    for step in count():
        expected = e_step(parameters)
        logliks.append(expected.loglik)
        if step and abs(logliks[-1] - logliks[-2]) < 1e-5:
            return parameters, logliks
        parameters = maximise(expected, associated)


def test_null_at_iteration_0_gives_tables_a2_to_a4():
    loglik, tau, numerator, denominator = each_person(START)
    assert_printed(loglik, "-1.628 -3.088 -2.767 -2.712 -1.572 -2.724 -2.299 -2.299 -1.945 -2.601")
    assert_printed(
        tau,
        """0.947 0.053 8E-10  0.082 0.918 3E-06  0.000 0.999 0.001  0.000 0.946* 0.054
           0.899 0.101 1E-07  0.043 0.957 0.000  0.930 0.070 5E-05  0.930 0.070 5E-05
           0.000 0.098 0.902  0.025 0.564 0.411""",
    )
    assert_printed(
        numerator, "3.1E-09 0.0820 0.0020 0.0548 4.4E-07 0.0435 0.0002 0.0002 0.0010 0.4613"
    )
    assert_printed(
        denominator, "3.787 0.3278 0.0041 0.1637 2.6978 0.1296 3.7219 3.7219 2.7074 1.3082"
    )
    total = e_step(START)
    assert_printed(total.loglik, "-23.635")
    assert_printed([total.wrong, total.wrong + total.right], "0.4627 0.1822 11.4594 7.1097")


def test_null_at_iteration_1_gives_table_a5():
    parameters = maximise(e_step(START), False)
    assert_printed([*parameters.frequency, *parameters.error], "0.386 0.477 0.137 0.040 0.026")
    loglik, *_ = each_person(parameters)
    assert_printed(loglik, "-1.485 -2.369 -2.220 -2.173 -1.387 -2.084 -1.946 -1.946 -2.628 -2.546*")
    assert_printed(sum(loglik), "-20.783")


def test_null_stops_at_iteration_25():
    null, logliks = iterate(START, False)
    assert len(logliks) - 1 == 25
    assert_printed(logliks[24:], "-19.48328661 -19.48327932")
    assert_printed([*null.frequency, *null.error], "0.587 0.309 0.104 0.000 0.224")


def test_alternative_at_iteration_0_gives_tables_a6_to_a8():
    null, _ = iterate(START, False)
    loglik, tau, numerator, denominator = each_person(null)
    assert_printed(loglik, "-1.970 -1.630 -1.934 -1.996 -1.669 -1.518* -1.417 -1.417 -2.862 -3.073")
    assert_printed(
        tau,
        """0.916 0.083 0.001  0.753 0.236 0.011  0.441 0.480 0.078  0.303 0.511 0.186
           0.873 0.122* 0.004  0.650 0.317 0.033  0.968 0.032 0.000  0.968 0.032 0.000
           0.000 0.270 0.730  0.000 1.000 0.000""",
    )
    assert_printed(numerator, "0.005 0.786 1.040 0.792 0.011 0.717 0.000 0.000 0.000 0.000")
    assert_printed(denominator, "3.668 3.055 2.079 1.467 2.632 2.050 3.873 3.873 2.190 0.000")
    total = e_step(null)
    assert_printed([total.wrong, total.wrong + total.right], "0.000 3.350 9.936 14.951")
    following = maximise(total, True)
    assert_printed([*following.frequency, *following.error], "0.587 0.308 0.104 0.000 0.224")


def test_alternative_stops_at_iteration_53():
    null, null_logliks = iterate(START, False)
    _, logliks = iterate(null, True)
    assert len(logliks) - 1 == 53
    statistic = 2 * (logliks[-1] - null_logliks[-1])
    assert_printed([logliks[-1], statistic, chi2.sf(statistic, 1)], "-18.8506 1.265 0.261")


@pytest.mark.parametrize("seed", range(20))
def test_random_starts_find_the_same_optima(seed):
    fit = fit_published(READS, CASE, seed=seed)
    assert fit.converged
    assert_printed(
        [fit.null_loglik, fit.alt_loglik, fit.statistic, fit.p_value, *fit.error],
        "-19.4833 -18.8506 1.265 0.261 0.000 0.224",
    )
    assert_allclose(fit.genotype_frequencies, [[0.587, 0.309, 0.104]], atol=0.002)
