import numpy as np
import pytest
from populations import World, alternating, genotypes
from scipy.stats import betabinom

from readtrend.arrays import Reads
from readtrend.people import calls
from readtrend.people.markers import Sites, choose_markers
from readtrend.people.sex import sex_from_reads


def test_patterns_are_beta_binomial():
    size = 1 / calls.OVERDISPERSION - 1
    expected = betabinom.pmf(calls.ALT, calls.DEPTH, 0.3 * size, 0.7 * size)
    assert calls.pattern_chances(np.array(0.3)) == pytest.approx(expected)


def test_a_pattern_names_its_reads_and_deep_cells_keep_their_share():
    assert calls.patterns_of(Reads(calls.ALT, calls.DEPTH)).tolist() == list(range(len(calls.ALT)))
    depth = np.arange(100, 60_000)
    for alt in (0 * depth, depth // 100, depth):
        patterns = calls.patterns_of(Reads(alt, depth))
        assert set(calls.DEPTH[patterns]) == {calls.DEEPEST}
        share = calls.ALT[patterns].mean() / calls.DEEPEST
        assert share == pytest.approx((alt / depth).mean(), abs=3e-4)


@pytest.mark.parametrize("depth", [2, 4, 12, 200])
def test_calls_are_unbiased_under_a_skewed_kit(depth):
    rng = np.random.default_rng(depth)
    genotype = rng.binomial(2, 0.35, (2000, 200))
    # The kit is learnt from cells with enough reads, which every real batch has.
    reads = np.where(rng.random(genotype.shape) < 0.5, depth, 8)
    alt = rng.binomial(reads, np.array([0.01, 0.4, 0.99])[genotype])
    made = calls.make_calls(calls.patterns_of(Reads(alt, reads)), np.zeros(200, int))
    for copies in range(3):
        cells = made.cells[(genotype == copies) & (reads == depth)]
        assert made.dosage[cells].mean() == pytest.approx(copies, abs=0.015)
        assert made.heterozygous[cells].mean() == pytest.approx(copies % 2, abs=0.03)


def test_markers_are_common_unlinked_covered_in_both_arms_and_no_paralogues():
    world, case = World(n_sites=300), alternating(100)
    genotype = genotypes(world.people(100))
    genotype[100:150] = genotype[100]
    genotype[150:200] = 1
    genotype[200:250] = 0
    depth = np.full(genotype.shape, 30)
    depth[250:, case] = 0
    share = genotype / 2
    share[200:225] = 0.13  # Enough for some people to look heterozygous.
    sites = Sites.of(Reads(world.rng.binomial(depth, share), depth))
    frequency = genotype[:101].mean(axis=1) / 2
    expected = frequency[abs(frequency - 0.5) < 0.452]
    found = choose_markers(sites, ~sites.on_x, case, 0.048).frequency
    assert found == pytest.approx(expected, abs=0.01)


def test_sex_is_read_from_chromosome_x_and_left_open_without_reads():
    world, male = World(n_sites=300), np.arange(60) < 35
    first, second = world.people(60)
    reads = world.reads(first + np.where(male, first, second), alternating(60))
    reads.alt[:, 0] = reads.depth[:, 0] = 0
    found = sex_from_reads(Sites.of(reads, True), alternating(60))
    assert found == ["", *np.where(male, "male", "female")[1:]]
    assert set(sex_from_reads(Sites.of(reads, False), alternating(60))) == {""}
