from itertools import combinations, product

import numpy as np
import pytest
from populations import World, alternating, genotypes, left_out, surveyed

from readtrend.arrays import Reads
from readtrend.errors import InputError
from readtrend.people import kinship, unrelated
from readtrend.people.kinship import Pairs
from readtrend.people.sketch import Sketch
from readtrend.people.unrelated import largest_unrelated_set


def as_pairs(edges):
    return Pairs(*np.array(edges, int).reshape(-1, 2).T, np.full(len(edges), 0.25))


@pytest.mark.parametrize(("band", "screened_from"), [(40, 1000), (3, 0)])
def test_kinship_is_right_in_admixed_families_at_any_depth(monkeypatch, band, screened_from):
    monkeypatch.setattr(kinship, "BAND", band)
    monkeypatch.setattr(kinship, "SCREENED_FROM", screened_from)
    world, case = World(n_sites=8000), alternating(125)
    mother, breed = world.people(1), world.breeder.children
    child, half_sibling = breed(mother, world.people(0, 1)), breed(mother, world.people(1))
    grandchild = breed(child, world.people(0, 1))
    genotype = genotypes(world.people(60, 60), mother, child, child, half_sibling, grandchild)
    found = surveyed(world.reads(genotype, case), case, drop_relatives=False)
    expected = {(0, 1): 1, (0, 2): 1, (0, 3): 1, (0, 4): 2, (1, 2): 0, (1, 3): 2, (1, 4): 1}
    expected |= {(2, 3): 2, (2, 4): 1}
    assert list(zip(found.pairs.person - 120, found.pairs.other - 120, strict=True)) == [*expected]
    assert found.pairs.kinship == pytest.approx([0.5 / 2**k for k in expected.values()], abs=0.04)
    assert found.pairs.relationship() == [[*kinship.DEGREES][k] for k in expected.values()]
    assert found.kept.all()


@pytest.mark.parametrize(("n_markers", "least"), [(97, 0.8), (800, 0.35), (5003, 0.15)])
def test_the_screen_passes_pairs_at_the_limit_and_few_strangers(n_markers, least):
    rng, n = np.random.default_rng(n_markers), 300
    # Most markers are rare, so that a few of them hold most of a profile.
    frequency = rng.uniform(0.1, 0.7, (n_markers, 1)) ** 2
    one, other = rng.binomial(2, frequency, (2, n_markers, n)) - 2 * frequency
    one /= np.linalg.norm(one, axis=0)
    other -= one * np.vecdot(one, other, axis=0)
    other = least * one + np.sqrt(1 - least**2) * other / np.linalg.norm(other, axis=0)
    sketch = Sketch(np.hstack([one, other]).astype(np.float32), least)
    near = [sketch.near(np.array([person])) for person in range(n)]
    assert all(own == [k] and n + k in later for k, (own, later) in enumerate(near))
    assert sum(len(later) - 1 for _, later in near) < 0.002 * n * n


def test_two_strangers_of_an_ancestry_that_nobody_else_has_are_not_relatives():
    world, case = World(1, fst=0.15), alternating(202)
    assert not len(surveyed(world.reads(genotypes(world.people(200, 2)), case), case).pairs.person)


def test_whom_to_keep():
    world = World(2)
    people, parents = world.people(60), (world.people(1), world.people(1))
    siblings = [world.breeder.children(*parents) for _ in range(2)]
    case = np.r_[alternating(60), False, False, False, True]
    reads = world.reads(genotypes(people, people[..., :2], *siblings), case)
    reads.alt[:, 1], reads.depth[:, 1] = reads.alt[:, 1] // 2, reads.depth[:, 1] // 2
    assert left_out(surveyed(reads, case)) == {
        0: "same person in both arms",
        60: "same person in both arms",
        1: "duplicate of somebody who is kept",
        62: "relative of somebody who is kept",
    }


def test_a_study_whose_controls_are_its_cases_siblings_stops():
    world = World(5)
    parents = world.people(20), world.people(20)
    genotype, case = (
        genotypes(*(world.breeder.children(*parents) for _ in "ab")),
        np.arange(40) < 20,
    )
    with pytest.raises(InputError, match=r"No control is left \(relative of .*: 20"):
        surveyed(world.reads(genotype, case), case)


@pytest.mark.parametrize("seed", range(20))
def test_the_kept_set_is_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    edges = [pair for pair in combinations(range(9), 2) if rng.random() < seed / 30]
    among, case, depth = rng.random(9) < 0.9, rng.random(9) < 0.5, rng.uniform(1, 50, 9)
    sets = np.array(list(product([False, True], repeat=9)))
    allowed = [s for s in sets if not (s & ~among).any() and not any(s[i] & s[j] for i, j in edges)]
    best = max(allowed, key=lambda s: (s.sum(), case[s].sum(), depth[s].sum()))
    assert largest_unrelated_set(as_pairs(edges), among, case, depth).tolist() == best.tolist()


def test_a_huge_pedigree_keeps_every_other_link_of_a_chain():
    n = 2 * unrelated.LARGEST_SOLVED + 1
    chain = as_pairs([(person, person + 1) for person in range(n - 1)])
    kept = largest_unrelated_set(chain, np.ones(n, bool), np.zeros(n, bool), np.ones(n))
    assert kept.tolist() == alternating(n).tolist()


@pytest.mark.parametrize(("n_sites", "n_people"), [(0, 50), (25, 300), (70, 300), (3000, 3)])
def test_too_little_to_go_on_leaves_nobody_out_and_says_so(n_sites, n_people):
    world, case = World(3, n_sites), alternating(n_people)
    genotype = genotypes(world.people(n_people))
    found = surveyed(world.reads(genotype, case), case)
    assert found.kept.all()
    assert set(found.unchecked) == {"ancestry", "relatives", "contamination"}
    assert all("too few" in why for why in found.unchecked.values())


def test_people_with_few_reads_or_none_match_nobody_and_disturb_nothing():
    world, case = World(4), alternating(100)
    alt, depth = world.reads(genotypes(world.people(50, 50)), case)
    covered = np.ones(alt.shape, bool)
    covered[:, :2] = covered[12:, 2:30] = False
    found = surveyed(Reads(alt * covered, depth * covered), case)
    assert found.kept.all()
    assert found.components.shape[1] == 1
    assert np.isfinite(found.components).all()
    assert np.isnan(found.contamination[:2]).all()
