"""The figures printed in the supplement of Rowlands et al. (2024)."""

import pytest
from printed import assert_printed

from readtrend.ps4.evidence import ps4_evidence

# For each table: its columns' settings, then for each scenario the counts and "LR points" pairs.
TABLES = {
    "1": (
        [{"target_or": 4}, {"target_or": 2}],
        {
            (6, 10_000, 2, 10_000): "2.92 1.5  6.94 2.7*",
            (3, 10_000, 1, 10_000): "1.40 0.5  2.88 1.4",
            (12, 10_000, 6, 10_000): "0.81 -0.3  5.49 2.3",
        },
    ),
    "2": (
        [{"target_or": 10}, {"target_or": 100}, {"target_or": 1000}],
        {
            (2, 30, 2, 300_000): "1.23e11 34.9  1.23e11 34.9  1.22e11 34.9",
            (5, 30, 20, 300_000): "1.30e19 60.1  1.30e19 60.1  1.28e19 60.1",
            (2, 300, 20, 300_000): "5.86e5 18.1  3.84e5 17.6  20.63 4.1",
            (5, 300, 20, 300_000): "4.91e12 39.9  4.79e12 39.9  7.03e9 31.0",
            (5, 300, 50, 300_000): "3.57e10 33.2  2.19e10 32.5  3.06 1.5",
            (3, 30, 15, 15_000): "2.52e7 23.3  1.69e7 22.7  497.11 8.5",
            (3, 30, 30, 15_000): "2.14e6 19.9  4.62e5 17.8  4.75e-5 -13.6",
        },
    ),
    "3": (
        [{"null_or": 1}, {"null_or": 2}, {"null_or": 5}],
        {
            (10, 10_000, 2, 10_000): "33.28 4.8  2.69 1.4  0.59 -0.7",
            (100, 10_000, 20, 10_000): "3.97e13 42.8  20832.96 13.6  0.89 -0.2",
            (20, 10_000, 2, 10_000): "23530.18 13.7  114.34 6.5  3.23 1.6",
            (5, 10_000, 1, 10_000): "5.29 2.3  1.26 0.3  0.49 -0.96",
            (4, 10_000, 1, 10_000): "2.41 1.2  0.75 -0.4  0.36 -1.4",
            (9, 10_000, 2, 10_000): "16.79 3.9  1.8 0.8  0.48 -1.0",
        },
    ),
    "4": (
        [{"confidence": level} for level in (None, 0.7, 0.9, 0.95)],
        {
            (10, 10_000, 2, 10_000): "33.28 4.8  7.66 2.8  3.79 1.8  2.8 1.4",
            (100, 10_000, 20, 10_000): "3.97e13 42.8  5.10e10 33.7  1.36e9 28.7  2.3e8 26.3",
            (20, 10_000, 2, 10_000): "23530.18 13.7  737.18 9.0  141.57 6.8  67.98 5.8",
            (5, 10_000, 1, 10_000): "5.29 2.3  2.49 1.2  1.73 0.7  1.48 0.5",
            (4, 10_000, 1, 10_000): "2.41 1.2  1.71 0.7  1.39 0.4  1.26 0.3",
            (9, 10_000, 2, 10_000): "16.79 3.9  5.1 2.2  2.87 1.4  2.23 1.1",
        },
    ),
}

# Odds ratio, its limits, Fisher's p and the 2015 verdict.
EFFECTS = {
    (6, 10_000, 2, 10_000): "3.0 0.61 14.87 0.29 none",
    (3, 10_000, 1, 10_000): "3.0 0.31 28.85 0.62 none",
    (12, 10_000, 6, 10_000): "2.0 0.75 5.33 0.24 none",
    (2, 30, 2, 300_000): "1.07e4 1457.78 78746.26 5.80e-8 strong",
    (5, 30, 20, 300_000): "2999.8 1044.01 8619.48 3.73e-16 strong",
    (2, 300, 20, 300_000): "100.7 23.43 432.58 2.27e-4 strong",
    (5, 300, 20, 300_000): "254.2 94.78 681.85 5.03e-11 strong",
    (5, 300, 50, 300_000): "101.7 40.26 256.77 3.21e-9 strong",
    (3, 30, 15, 15_000): "111.0 30.38 405.59 5.74e-6 strong",
    (3, 30, 30, 15_000): "55.4 15.96 192.64 3.76e-5 strong",
    (10, 10_000, 2, 10_000): "5.0 1.10 22.84 0.04 strong",
    (100, 10_000, 20, 10_000): "5.0 3.12 8.15 4.69e-14 strong",
    (20, 10_000, 2, 10_000): "10.0 2.34 42.87 1.20e-4 strong",
    (5, 10_000, 1, 10_000): "5.0 0.58 42.82 0.22 none",
    (4, 10_000, 1, 10_000): "4.0 0.45 35.80 0.37 none",
    (9, 10_000, 2, 10_000): "4.5 0.97 20.84* 0.07 none",
}


@pytest.mark.parametrize(
    ("counts", "settings", "printed"),
    [
        pytest.param(counts, settings, printed, id=f"table {name}, {counts}, {settings}")
        for name, (columns, rows) in TABLES.items()
        for counts, row in rows.items()
        for settings, printed in zip(columns, row.split("  "), strict=True)
    ],
)
def test_supplementary_tables(counts, settings, printed):
    evidence = ps4_evidence(*counts, **settings)
    assert_printed([evidence.lr, evidence.points], printed)


@pytest.mark.parametrize(("counts", "printed"), EFFECTS.items())
def test_observed_effect_sizes(counts, printed):
    evidence = ps4_evidence(*counts)
    figures, _, verdict = printed.rpartition(" ")
    assert_printed(evidence[:4], figures)
    assert evidence.acmg_2015[0] == verdict


def test_worked_example():
    evidence = ps4_evidence(5, 10_000, 1, 10_000)
    assert_printed([evidence.lr, evidence.points, evidence.evidence_points], "5.29 2.27 2.27")
    assert (evidence.strength[0], evidence.reason[0]) == ("moderate", "")


def test_revised_threshold():
    counts = [3, 100], [30, 10_000], [30, 20], [15_000, 10_000]
    assert_printed(ps4_evidence(*counts, target_or=[1000, 5]).points, "-13.59 42.75")
    revised = ps4_evidence(*counts, target_or=[1000, 5], threshold="revised")
    assert_printed(revised.points, "0.40 42.31")
