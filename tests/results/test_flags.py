import numpy as np
import pandas as pd
import pytest

from readtrend.results import flags


@pytest.mark.parametrize(
    ("minor", "depth", "odd"),
    [(0, 0, False), (2, 12, False), (140, 400, False), (80, 400, True), (330, 400, True)],
)
def test_allele_balance_is_odd_only_beyond_doubt(minor, depth, odd):
    assert flags.odd_balance(minor, depth) is odd


@pytest.mark.parametrize(
    ("carriers", "flagged"),
    [
        ({}, False),
        ({"a": 3}, False),
        ({"a": 14, "b": 1}, True),
        ({"a": 10, "b": 7}, False),
        ({"a": 70, "b": 40}, False),
        ({"controls": 30}, False),
    ],
)
def test_carriers_are_compared_between_the_batches_of_one_arm(carriers, flagged):
    batch = np.repeat(["a", "b", "controls"], 100)
    carrier = np.arange(300) % 100 < [carriers.get(name, 0) for name in batch]
    assert flags.from_one_batch(carrier, batch != "controls", batch) is flagged


def test_coverage_is_uneven_only_against_the_rest_of_the_study():
    genes = pd.DataFrame({"gene": list("abcde"), "case_covered": [0.5, 0.5, 0.55, 0.1, np.nan]})
    genes = genes.assign(mask="rare", control_covered=1.0, combined_p=0.5, hard_call_p=0.5)
    assert np.flatnonzero(
        flags.check_genes(genes.assign(conditioned_on=""))[flags.UNEVEN_COVERAGE]
    ).tolist() == [3]


def test_a_near_miss_is_not_called_an_artefact():
    genes = pd.DataFrame({"gene": list("abcd"), "combined_p": [1e-8, 1e-5, 0.3, np.nan]})
    genes = genes.assign(mask="rare", case_covered=1.0, control_covered=1.0, hard_call_p=1e-9)
    assert flags.check_genes(genes.assign(conditioned_on=""))[flags.HARD_CALLS_ONLY].tolist() == [
        False,
        False,
        True,
        True,
    ]
