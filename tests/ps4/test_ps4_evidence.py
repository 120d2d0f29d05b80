import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import fisher_exact

from readtrend.errors import InputError
from readtrend.ps4.evidence import ps4_evidence
from readtrend.ps4.rules import strength
from readtrend.ps4.series import add_series


def random_tables(rng, n, most_people, most_carriers):
    people = np.rint(10 ** rng.uniform(0, np.log10(most_people), (2, n)))
    limit = np.minimum(people, most_carriers)
    carriers = np.floor((limit + 2) ** rng.random((2, n))) - 1
    return carriers[0], people[0], carriers[1], people[1]


def exact_area(a, b, p):
    """The integral of x^a (1 - x)^b from 0 to p, over the whole integral, as a binomial sum."""
    if p > mpmath.mpf(a + 1) / (a + b + 2):
        return 1 - exact_area(b, a, 1 - p)
    total = term = mpmath.binomial(a + b + 1, a + 1) * p ** (a + 1) * (1 - p) ** b
    for i in range(b):
        term *= p / (1 - p) * (b - i) / (a + 2 + i)
        total += term
        if term < total * 1e-25:
            break
    return total


def exact_points(a, cases, b, controls, target_or, null_or, threshold):
    def p(x):
        x, n = mpmath.mpf(x), a + b
        if threshold == "paper":
            return x * (cases - a) / (x * (cases - a) + controls - b)
        linear = x * (cases + n) + controls - n
        return 2 * x * cases / (linear + mpmath.sqrt(linear**2 - 4 * (x - 1) * n * x * cases))

    with mpmath.workdps(60):
        ratio = exact_area(b, a, 1 - p(target_or)) / exact_area(a, b, p(null_or))
        return float(mpmath.log(ratio, mpmath.mpf("2.08")))


def test_the_oracle_is_the_papers_integral():
    def curve(x):
        return x**7 * (1 - x) ** 3

    for p in map(mpmath.mpf, (0.2, 0.9)):
        area = mpmath.quad(curve, [0, p]) / mpmath.quad(curve, [0, 1])
        assert exact_area(7, 3, p) == pytest.approx(area)


@pytest.mark.parametrize("threshold", ["paper", "revised"])
def test_points_match_arbitrary_precision(threshold):
    rng = np.random.default_rng(1)
    extremes = [
        (a, cases, 50_000 - a, 1_000_000 - cases)
        for cases in (60_000, 500_000, 940_000)
        for a in (0, 1, 30, 3000, 12_000, 25_000, 41_666, 47_000, 49_970, 49_999, 50_000)
    ]
    tables = np.vstack([np.transpose(random_tables(rng, 500, 500_000, 25_000)), extremes])
    tables = tables[(tables[:, 0] < tables[:, 1]) & (tables[:, 2] < tables[:, 3])].astype(int)
    null_or = rng.choice([0.5, 1, 1, 2], len(tables))
    target_or = rng.choice([2, 5, 5, 100, 1000], len(tables))
    evidence = ps4_evidence(*tables.T, target_or=target_or, null_or=null_or, threshold=threshold)
    exact = [
        exact_points(*table, target, null, threshold)
        for table, target, null in zip(
            tables.tolist(), target_or.tolist(), null_or.tolist(), strict=True
        )
    ]
    assert_allclose(evidence.points, exact, atol=1e-6, rtol=0)
    assert np.abs(exact).max() > 40_000


def test_fisher_p_matches_scipy():
    rng = np.random.default_rng(2)
    ties = [(3, 10, 1, 10), (5, 10, 5, 10), (0, 5, 0, 9), (4, 4, 7, 7), (2500, 5e5, 2400, 5e5)]
    tables = np.vstack(
        [
            np.transpose(random_tables(rng, 400, 30, 30)),
            np.transpose(random_tables(rng, 400, 1e6, 2000)),
            ties,
        ]
    ).astype(int)
    expected = [fisher_exact([[a, n1 - a], [b, n0 - b]]).pvalue for a, n1, b, n0 in tables]
    p = ps4_evidence(*tables.T).fisher_p
    assert_allclose(p, expected, rtol=1e-6, atol=1e-250)
    assert p.min() > 0


@pytest.mark.parametrize("threshold", ["paper", "revised"])
@pytest.mark.parametrize("confidence", [None, 0.5, 0.999])
def test_applied_evidence_is_finite_and_follows_the_data(threshold, confidence):
    rng = np.random.default_rng(3)
    a, cases, b, controls = random_tables(rng, 20_000, 1e8, 1e5)
    target_or = 10 ** rng.uniform(0, 9, len(a))
    evidence = ps4_evidence(
        a, cases, b, controls, target_or=target_or, confidence=confidence, threshold=threshold
    )
    assert np.isfinite([evidence.points, evidence.lr, evidence.fisher_p]).all()
    pathogenic = evidence.evidence_points > 0
    assert (a[pathogenic] >= 2).all()
    assert (a / cases > b / controls)[pathogenic].all()
    assert (evidence.evidence_points == np.where(evidence.reason == "", evidence.points, 0)).all()


@pytest.mark.parametrize(
    ("counts", "target_or", "reason"),
    [
        ((0, 100, 0, 1000), 5, "no carriers"),
        ((1, 100, 0, 100_000), 5, "only one carrier"),
        ((0, 100_000, 1, 100), 5, "only one carrier"),
        ((0, 300, 5, 300_000), 10, "contradict"),
        ((0, 300, 5, 300_000), 5, "contradict"),
        ((5, 300_000, 0, 300), 5, "contradict"),
        ((1, 300, 5, 300_000), 10, "two case carriers"),
        ((200, 10_000, 100, 10_000), 5, "confidently between"),
        ((3, 3, 1, 1000), 5, "every case"),
    ],
)
def test_evidence_is_withheld_with_a_reason(counts, target_or, reason):
    evidence = ps4_evidence(*counts, target_or=target_or)
    assert reason in evidence.reason[0]
    assert (evidence.evidence_points[0], evidence.strength[0]) == (0, "none")
    assert evidence.points[0] != 0


def test_the_formula_stays_visible_where_it_misleads():
    evidence = ps4_evidence(0, 300, 5, 300_000, target_or=10)
    assert evidence.points[0] == pytest.approx(6.9, abs=0.05)
    assert evidence.acmg_2015[0] == "none"


def test_an_empty_cell_never_reverses_the_odds_ratio():
    evidence = ps4_evidence([0, 5, 5], [300, 300_000, 300], [5, 0, 0], [300_000, 300, 300])
    assert_allclose(evidence.odds_ratio, [0, np.inf, 5.5 * 300.5 / (0.5 * 295.5)])
    assert (evidence.ci_lower < 1).all()
    assert (evidence.ci_upper > 1).all()


def test_absence_from_controls_does_not_rule_out_a_high_odds_ratio():
    assert ps4_evidence(10, 10_000, 0, 10_000, target_or=1000).strength[0] == "strong"


def test_strength_uses_unrounded_points():
    points = np.array([0, 0.99, 1, 1.99, 2, 3.99, 4, 7.99, 8, 500])
    names = ["none", "supporting", "moderate", "strong", "very strong"]
    assert strength(points).tolist() == np.repeat(names, 2).tolist()
    assert strength(-points)[1:4].tolist() == ["none", "benign supporting", "benign supporting"]
    assert ps4_evidence(20, 10_000, 20, 10_000).strength[0] == "benign very strong"


def test_series_of_one_variant_add_up():
    evidence = ps4_evidence([5, 10, 4, 1, 200, 10], 10_000, [1, 2, 1, 0, 100, 2], 10_000)
    totals = add_series(evidence, ["x", "y", "x", "y", "z", "z"])
    assert_allclose(totals.total_evidence_points, [3.48, 4.79, 3.48, 4.79, 0, 0], atol=0.01)
    assert totals.total_points[1] == pytest.approx(evidence.points[[1, 3]].sum())
    assert totals.total_strength.tolist() == ["moderate", "strong"] * 2 + ["none"] * 2
    assert totals.total_reason[0] == ""
    assert "withheld" in totals.total_reason[1]
    assert "between" in totals.total_reason[5]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("case_carriers", -1, "whole number"),
        ("case_carriers", 1.5, "whole number"),
        ("case_carriers", 101, "more than the number of cases"),
        ("control_carriers", 101, "more than the number of controls"),
        ("control_carriers", np.nan, "whole number"),
        ("cases", 0, "whole number"),
        ("controls", np.inf, "whole number"),
        ("target_or", 0.5, "below the null"),
        ("target_or", np.nan, "odds ratio"),
        ("null_or", 0, "odds ratio"),
        ("confidence", 95, "0.95"),
    ],
)
def test_impossible_input_names_the_row(name, value, message):
    row = {"case_carriers": 2, "cases": 100, "control_carriers": 1, "controls": 100}
    row |= {"target_or": 5, "null_or": 1, "confidence": 0.9}
    with pytest.raises(InputError, match=f"row 2: {name} .*{message}"):
        ps4_evidence(**row | {name: [row[name], value]})
