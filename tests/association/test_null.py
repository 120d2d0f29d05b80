import itertools

import numpy as np
import pytest
from scipy import stats

from readtrend.association.combine import cauchy
from readtrend.association.design import fit_design
from readtrend.association.null import distribution, gene_terms, two_sided_p
from readtrend.association.skat import chi_square_mixture_tail


@pytest.mark.parametrize("seed", range(10))
def test_the_convolution_follows_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    sd, chance, rest = rng.uniform(0.2, 1, 12), rng.uniform(0.05, 0.6, 12), 0.2
    falls = np.array(list(itertools.product([0, 1], repeat=12)))
    sums = (falls - chance) @ (sd / np.sqrt(chance * (1 - chance)))
    probability = np.where(falls, chance, 1 - chance).prod(axis=1)

    lowest, step, mass = distribution(sd, chance, rest)
    edges = lowest + step * (np.arange(len(mass)) - 0.5)
    tails = np.cumsum(mass[::-1])[::-1]
    exact = np.array([probability @ stats.norm.sf(edge, sums, rest**0.5) for edge in edges])
    assert tails[exact > 1e-5] == pytest.approx(exact[exact > 1e-5], rel=0.1)


@pytest.mark.parametrize(("cases", "carriers", "in_cases"), [(1000, 40, 33), (200, 30, 12)])
def test_certain_carriers_give_about_the_hypergeometric_mid_p(cases, carriers, in_cases):
    case = np.arange(2000) < cases
    carrier = np.zeros(2000)
    carrier[:in_cases] = carrier[in_cases - carriers :] = 1
    design = fit_design(case)
    null = gene_terms(np.column_stack([carrier, carrier]), design)
    (p,) = two_sided_p(np.array([design.residual @ carrier]), null, design)

    counts = np.arange(carriers + 1)
    distance = abs(counts - carriers * case.mean())
    beyond = (distance > distance[in_cases]) + (distance == distance[in_cases]) / 2
    assert p == pytest.approx(stats.hypergeom.pmf(counts, 2000, cases, carriers) @ beyond, rel=0.3)


@pytest.mark.parametrize("freedom", [1, 2, 7, 60])
@pytest.mark.parametrize("p", [0.9, 0.05, 1e-8, 1e-100])
def test_a_mixture_of_equal_weights_is_chi_square(freedom, p):
    q = 3 * stats.chi2.isf(p, freedom)
    assert chi_square_mixture_tail(q, np.full(freedom, 3.0)) == pytest.approx(p, rel=1e-6, abs=0)


def test_cauchy_keeps_uniform_p_values_uniform_in_the_tail():
    combined = cauchy(np.random.default_rng(0).random((400_000, 3)))
    assert np.mean(combined < 0.001) == pytest.approx(0.001, rel=0.15)


def test_cauchy_skips_what_is_missing_and_never_underflows():
    combined = cauchy(np.array([[1e-300, 1, 1], [0.02, np.nan, np.nan], [np.nan] * 3]))
    assert combined == pytest.approx([3e-300, 0.02, np.nan], nan_ok=True, abs=0)
