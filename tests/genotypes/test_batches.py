"""Batches are pooled where they are small, and split where they are several."""

import numpy as np
import pytest

from readtrend.arrays import Reads
from readtrend.genotypes.batches import find_batches, find_strata, pool_batches
from readtrend.genotypes.erasure import visible_floor
from readtrend.simulate.kit import Kit, Sequencer


def reads_of(depth, error, n_sites=1000):
    rng = np.random.default_rng(1)
    total = rng.poisson(depth * rng.lognormal(0, 0.15, len(depth)), (n_sites, len(depth)))
    return Reads(rng.binomial(total, error), total)


def test_each_depth_and_error_rate_is_a_batch_whatever_the_order():
    true = np.random.default_rng(2).permutation(np.repeat(range(5), [60, 200, 70, 90, 300]))
    named, depth, error = np.array(
        [(0, 3, 0.002), (0, 15, 0.002), (0, 15, 0.02), (0, 70, 0.002), (1, 15, 0.002)]
    )[true].T
    found = find_batches(reads_of(depth, error), named.astype(int))
    assert len(set(zip(found, true, strict=True))) == len(set(found)) == 5


def test_centres_that_differ_only_in_where_they_err_are_told_apart():
    rng, centre = np.random.default_rng(3), np.arange(200) % 4
    kits = [Kit(10, error=0.002, hot_spots=0.03)] * 4
    reads = Sequencer(kits, centre, rng).reads(np.zeros((4000, 200), int))
    found = find_batches(reads, 0 * centre)
    assert found.max() == 3
    assert sum(np.bincount(centre[found == part]).max() for part in range(4)) >= 195


def test_ancestry_does_not_split_a_shallow_batch():
    rng, population = np.random.default_rng(4), np.arange(200) % 2
    frequency = 0.08 * (np.arange(3000)[:, None] % 2 == population)
    reads = Sequencer([Kit(4)], 0 * population, rng).reads(rng.binomial(2, frequency))
    assert not find_batches(reads, 0 * population).any()


@pytest.mark.parametrize(("left", "erased"), [(1.0, False), (0.1, True), (0.0, True)])
def test_a_caller_that_erases_most_weak_counts_is_noticed(left, erased):
    rng, batch = np.random.default_rng(5), np.arange(300) % 2
    reads = Sequencer([Kit(4)], 0 * batch, rng).reads(rng.binomial(2, 0.008, (2000, 300)))
    reads.alt[(reads.alt == 1) & (batch == 1) & (rng.random(reads.alt.shape) >= left)] = 0
    assert (visible_floor(reads, batch)[:, 4] > 1).tolist() == [False, erased]


def test_an_even_batch_stays_whole_in_spite_of_few_errors_and_a_few_failed_people():
    reads = reads_of(np.repeat([0, 30], [2, 5000]), 0.001, n_sites=50)
    assert not find_batches(reads, np.zeros(5002, int)).any()


def test_small_batches_and_people_without_reads_stay_together():
    assert not find_batches(reads_of(np.repeat([3, 30], 15), 0.001), np.zeros(30, int)).any()
    assert not find_batches(reads_of(np.zeros(500), 0.001), np.zeros(500, int)).any()


def test_small_batches_are_pooled_but_never_across_arms():
    named, arm = np.r_[np.zeros(200, int), 1 + np.arange(800) // 2], np.arange(1000) % 2
    assert pool_batches(named, arm).tolist() == (2 * arm + (named == 0)).tolist()


def test_a_small_study_keeps_its_batches_and_a_large_one_has_few_strata():
    assert pool_batches(np.arange(40) // 4, np.zeros(40, int)).max() == 9
    batch = pool_batches(np.arange(50_000) // 100, np.zeros(50_000, int))
    depth, male = np.random.default_rng(0).random((2, 50_000))
    assert (batch.max(), find_strata(depth, batch, male < 0.5).max()) == (32, 69)
