"""The null distributions against enumeration and Monte Carlo."""

import itertools

import numpy as np
import pytest
from cohorts import certain_scores
from scipy import stats

from readtrend.association.combine import cauchy
from readtrend.association.joint import Everybody, joint
from readtrend.association.squares import chi_square_mixture_tail, squares_p
from readtrend.association.tails import Terms, two_sided_p
from readtrend.association.trend import linear_p


@pytest.mark.parametrize("seed", range(10))
def test_the_saddlepoint_follows_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    jump, chance, normal = rng.uniform(0.4, 2, 12), rng.uniform(0.05, 0.6, 12), 0.2
    falls = np.array(list(itertools.product([0, 1], repeat=12)))
    sums, probability = (falls - chance) @ jump, np.where(falls, chance, 1 - chance).prod(axis=1)
    for score in np.linspace(0.1, 0.85, 8) * sums.max():
        exact = probability @ stats.norm.sf(score, [sums, -sums], normal**0.5).sum(axis=0)
        p = two_sided_p(score, Terms(jump, chance, np.ones(12), normal))
        assert p == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize(
    ("people", "cases", "carriers", "in_cases"),
    [(2000, 1000, 40, 33), (2000, 200, 30, 12), (2000, 1000, 8, 8), (400, 200, 150, 100)],
)
def test_certain_carriers_give_about_the_hypergeometric_mid_p(people, cases, carriers, in_cases):
    case, person = np.arange(people) < cases, np.arange(people)
    (p,) = linear_p(
        *certain_scores([(person < in_cases) | (person >= people + in_cases - carriers)], case)
    )

    counts = np.arange(carriers + 1)
    distance = abs(counts - carriers * case.mean())
    beyond = (distance > distance[in_cases]) + (distance == distance[in_cases]) / 2
    exact = stats.hypergeom.pmf(counts, people, cases, carriers) @ beyond
    assert p == pytest.approx(exact, rel=0.3)


def test_one_carrier_is_no_more_surprising_than_their_status():
    scores, null = certain_scores([np.arange(1100) == 0], np.arange(1100) < 100)
    assert linear_p(scores, null) == pytest.approx(1 / 11, rel=0.02)


@pytest.mark.parametrize(
    ("cases", "carriers", "copies"),
    [
        (0.5, [1] * 20 + [2, 2, 2, 3, 4, 7, 11], 1),
        (0.1, [1] * 25 + [2, 2, 3, 5, 9], 1),
        (0.3, [1] * 10 + [3, 6, 9], 3),
        (0.5, [40, 90, 150], 1),
    ],
    ids=["singletons", "few cases", "linked", "common"],
)
def test_skat_follows_monte_carlo(cases, carriers, copies):
    rng, people, draws = np.random.default_rng(0), 1000, 200_000
    genotype = np.array([rng.permutation(people) < count for count in carriers])
    genotype = np.vstack([genotype, *[genotype[-2:]] * (copies - 1)])
    scores, null = certain_scores(genotype, np.arange(people) < cases * people)
    n = len(genotype)
    each = joint(scores, np.arange(n), np.ones(n), n, Everybody.of(null))

    # People with the same genotypes are exchangeable, so relabelling draws cases for each kind.
    kinds, sizes = np.unique(genotype.T, axis=0, return_counts=True)
    drawn = rng.multivariate_hypergeometric(sizes, int(cases * people), draws)
    relabelled = (drawn - cases * sizes) @ kinds
    q = np.sum(relabelled**2, axis=1).round(6)
    for level in 0.3, 0.05, 0.005, 0.001:
        draw = np.argsort(q)[int(draws * (1 - level))]
        exact = np.mean(q > q[draw]) + np.mean(q == q[draw]) / 2
        assert squares_p(each._replace(score=relabelled[draw])) == pytest.approx(exact, rel=0.35)


@pytest.mark.parametrize("freedom", [1, 2, 7, 60])
@pytest.mark.parametrize("p", [0.9, 0.05, 1e-8, 1e-100])
def test_a_mixture_of_equal_weights_is_chi_square(freedom, p):
    q = 3 * stats.chi2.isf(p, freedom)
    assert chi_square_mixture_tail(q, np.full(freedom, 3.0)) == pytest.approx(p, rel=1e-6, abs=0)


def test_cauchy_keeps_uniform_p_values_uniform_in_the_tail():
    combined = cauchy(np.random.default_rng(0).random((400_000, 3)), np.array([1, 2, 5]))
    assert np.mean(combined < 0.001) == pytest.approx(0.001, rel=0.15)


def test_cauchy_skips_what_is_missing_and_never_underflows():
    combined = cauchy(np.array([[1e-300, 1, 1], [0.02, np.nan, np.nan], [np.nan] * 3]))
    assert combined == pytest.approx([3e-300, 0.02, np.nan], nan_ok=True, abs=0)


@pytest.mark.parametrize("cases", [0.5, 0.15])
def test_the_bulk_of_a_large_set_follows_monte_carlo(cases):
    rng, people = np.random.default_rng(1), 1000
    genotype = np.array([rng.permutation(people) < count for count in [1, 2, 3, 8, 20, 40] * 4])
    scores, null = certain_scores(genotype, np.arange(people) < cases * people)
    each = joint(scores, np.arange(24), np.ones(24), 24, Everybody.of(null))

    status = rng.permuted(np.tile(np.arange(people) < cases * people, (4000, 1)), axis=1)
    relabelled = (status - cases) @ genotype.T
    order = np.argsort(-np.sum(relabelled**2, axis=1))
    for level in np.linspace(0.05, 0.95, 10):
        score = relabelled[order[int(level * len(order))]]
        assert squares_p(each._replace(score=score)) == pytest.approx(level, abs=0.035)
