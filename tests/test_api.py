import re
from pathlib import Path

import numpy as np
import pytest
from cohorts import all_reads, certain_reads, cohort_of, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import readtrend.arrays
from readtrend import Cohort, InputError
from readtrend.arrays import Marks
from readtrend.association.scores import Sets
from readtrend.simulate.designs import DESIGNS

CASE = np.arange(200) < 100


@pytest.fixture(scope="module")
def study():
    people, genes = simulate(DESIGNS["everything"], 20)
    return people, genes, cohort_of(people, genes, covariates=people.ancestry)


def result_of(reads, case=CASE, max_maf=0.5, **options):
    return Cohort(*reads, case, **options).gene(*reads).test(max_maf)


def same(first, second, rel=1e-6):
    numbers = [[x for x in vars(r).values() if not isinstance(x, str)] for r in (first, second)]
    return numbers[0] == pytest.approx(numbers[1], rel=rel, nan_ok=True)


def test_the_order_of_people_does_not_matter(study):
    people, genes, cohort = study
    order = np.random.default_rng(0).permutation(len(people.case))
    alt, depth = all_reads(genes)
    shuffled = Cohort(
        alt[:, order], depth[:, order], people.case[order], covariates=people.ancestry[order]
    )
    for gene in genes:
        alt, depth = gene.reads
        assert same(
            shuffled.gene(alt[:, order], depth[:, order]).test(), cohort.gene(alt, depth).test()
        )


def test_it_does_not_matter_which_allele_is_the_reference(study):
    *_, cohort = study
    genotype = (np.random.default_rng(0).random((8, 600)) < 0.02).astype(int)
    assert same(
        cohort.gene(*certain_reads(2 - genotype)).test(0.5),
        cohort.gene(*certain_reads(genotype)).test(0.5),
        rel=0.01,
    )


def test_a_gene_fitted_in_blocks_gives_the_same(study, monkeypatch):
    _, genes, cohort = study
    whole = cohort.gene(*all_reads(genes[:4])).test()
    monkeypatch.setattr(readtrend.arrays, "BLOCK_CELLS", 5000)
    assert same(cohort.gene(*all_reads(genes[:4])).test(), whole)


def test_the_interval_is_finite_when_one_arm_has_no_carrier():
    result = result_of(certain_reads(np.eye(12, 200)))
    assert (result.case_carriers, result.control_carriers) == pytest.approx((12, 0), abs=0.01)
    assert 1 < result.ci_lower < result.odds_ratio < result.ci_upper < np.inf
    assert 1e-4 < result.ltt_p < 1e-3  # Fisher's exact test gives 3.4e-4.


def test_an_overwhelming_association_has_a_p_value_above_zero():
    case = np.arange(6000) < 3000
    result = result_of(certain_reads([case]), case)
    assert all(0 < p < 1e-200 for p in (result.ltt_p, result.cmat_p, result.combined_p))


def test_reads_in_one_arm_alone_are_no_evidence():
    alt, depth = certain_reads(np.eye(12, 200))
    result = result_of((alt, depth * CASE))
    assert result.status == "no site has reads in both arms"
    assert np.isnan(result.combined_p)


def test_hard_calls_are_counted_only_where_both_arms_have_reads():
    alt, depth = certain_reads(np.eye(12, 200))
    depth[:9, ~CASE] = 0
    gene = Cohort(alt, depth, CASE).gene(alt, depth)
    trends = gene.analysis.trends(Sets.of(gene.gene, np.ones(12, bool), 1))
    assert (trends["case_calls"], trends["control_calls"]) == (3, 0)


def test_a_covariate_that_explains_the_carriers_removes_the_association():
    abroad = np.where(CASE, np.arange(200) < 80, np.arange(200) >= 180)
    reads = certain_reads([abroad & (np.arange(200) % 2 == 0)])
    assert result_of(reads).ltt_p < 1e-5
    assert result_of(reads, covariates=abroad).ltt_p > 0.5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(np.int32, (2, 3, 9), elements=st.sampled_from([0, 1, 2, 5, 40, 60_000])))
def test_any_counts_give_valid_results_or_a_reason(counts):
    reads = counts[0], counts.sum(axis=0)
    gene = Cohort(*reads, np.arange(9) < 4).gene(*reads)
    result = gene.test(0.5)
    assert gene.posteriors().genotypes.sum(axis=2) == pytest.approx(1)
    p = np.array([result.ltt_p, result.skat_p, result.cmat_p, result.combined_p])
    if result.status == "ok":
        assert ((p > 0) & (p <= 1)).all()
        assert 0 < result.ci_lower <= result.odds_ratio <= result.ci_upper < np.inf
    else:
        assert np.isnan(p).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"case": np.ones(200)}, "some of both"),
        ({"alt": np.ones((200, 3), int)}, "sites by 200 people"),
        ({"alt": np.full((3, 200), 99)}, "0 <= alt <= depth"),
        ({"covariates": np.full(200, np.nan)}, "finite numbers"),
        ({"covariates": ["old", "young"] * 100}, "`covariates` must be numbers"),
        ({"male": ["M", "F"] * 100}, "`male` must be numbers, or True and False"),
        ({"male": [1, 2] * 100}, "`male` must hold only True and False"),
        ({"batch": ["a", "b"]}, "`batch` must have 200 values"),
        ({"chromosome_x": True}, "need `male`"),
        ({"marks": Marks(*np.array([[3], [0]]), *np.zeros((2, 1, 6), int))}, "cells of `alt`"),
        ({"model": "published", "covariates": np.arange(200)}, "without covariates"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    alt, depth = certain_reads(np.eye(3, 200))
    with pytest.raises(InputError, match=re.escape(message)):
        Cohort(**{"alt": alt, "depth": depth, "case": CASE} | change)


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["result"].combined_p < 1e-4
