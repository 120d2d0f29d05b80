"""Batches are split where depth shows that they are several."""

import numpy as np

from readtrend.model.batches import split_by_depth


def around(depths, seed=1):
    return depths * np.random.default_rng(seed).lognormal(0, 0.15, len(depths))


def test_each_depth_of_each_batch_is_a_part_whatever_the_order():
    named = np.repeat([0, 0, 0, 1], [60, 200, 90, 300])
    true = np.repeat([0, 1, 2, 3], [60, 200, 90, 300])
    depth = around(np.array([3.0, 12, 60, 12])[true])
    order = np.random.default_rng(2).permutation(len(named))
    assert split_by_depth(named[order], depth[order]).tolist() == true[order].tolist()


def test_an_even_batch_stays_whole_in_spite_of_a_few_failed_people():
    depth = around(np.repeat([0.0, 30], [2, 5000]))
    assert not split_by_depth(np.zeros(len(depth), int), depth).any()


def test_small_batches_and_people_without_reads_stay_together():
    assert not split_by_depth(np.zeros(80, int), np.repeat([3.0, 30], 40)).any()
    assert not split_by_depth(np.zeros(500, int), np.zeros(500)).any()
