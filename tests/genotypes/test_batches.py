"""Batches are pooled where they are small, and split where they are several."""

import numpy as np

from readtrend.arrays import Reads
from readtrend.genotypes.batches import find_batches, find_strata, pool_batches


def reads_of(depth, error, n_sites=1000):
    rng = np.random.default_rng(1)
    total = rng.poisson(depth * rng.lognormal(0, 0.15, len(depth)), (n_sites, len(depth)))
    return Reads(rng.binomial(total, error), total)


def test_each_depth_and_error_rate_is_a_batch_whatever_the_order():
    true = np.random.default_rng(2).permutation(np.repeat(range(5), [60, 200, 70, 90, 300]))
    named, depth, error = np.array(
        [(0, 3, 0.002), (0, 15, 0.002), (0, 15, 0.02), (0, 70, 0.002), (1, 15, 0.002)]
    )[true].T
    assert find_batches(reads_of(depth, error), named.astype(int)).tolist() == true.tolist()


def test_an_even_batch_stays_whole_in_spite_of_few_errors_and_a_few_failed_people():
    reads = reads_of(np.repeat([0, 30], [2, 5000]), 0.001, n_sites=50)
    assert not find_batches(reads, np.zeros(5002, int)).any()


def test_small_batches_and_people_without_reads_stay_together():
    assert not find_batches(reads_of(np.repeat([3, 30], 40), 0.001), np.zeros(80, int)).any()
    assert not find_batches(reads_of(np.zeros(500), 0.001), np.zeros(500, int)).any()


def test_small_batches_are_pooled_but_never_across_arms():
    named, arm = np.r_[np.zeros(200, int), 1 + np.arange(800) // 2], np.arange(1000) % 2
    assert pool_batches(named, arm).tolist() == (2 * arm + (named == 0)).tolist()


def test_a_small_study_keeps_its_batches_and_a_large_one_has_few_strata():
    assert pool_batches(np.arange(40) // 4, np.zeros(40, int)).max() == 9
    batch = pool_batches(np.arange(50_000) // 100, np.zeros(50_000, int))
    depth, male = np.random.default_rng(0).random((2, 50_000))
    assert (batch.max(), find_strata(depth, batch, male < 0.5).max()) == (32, 69)
