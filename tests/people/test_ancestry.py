from dataclasses import replace

import numpy as np
import pytest
from populations import SHALLOW, World, alternating, genotypes, left_out, surveyed

from readtrend.errors import InputError

ALONE = "no counterpart in ancestry in the other arm"


def explained(values, components):
    design = np.column_stack([np.ones(len(values)), components])
    return 1 - (values - design @ np.linalg.lstsq(design, values)[0]).var() / values.var()


def test_components_are_those_of_the_true_genotypes_and_do_not_follow_depth():
    world, case = World(), alternating(180)
    genotype = genotypes(world.people(80, 60, 40))
    found = surveyed(world.reads(genotype, case), case)
    assert found.components.shape == (180, 2)
    assert found.kept.all()
    centred = genotype - genotype.mean(axis=1, keepdims=True)
    for axis in np.linalg.svd(centred, full_matrices=False)[2][:2]:
        assert explained(axis, found.components) > 0.98
    for population in np.split(np.arange(180), [80, 140]):
        assert explained(case[population] * 1.0, found.components[population]) < 0.15
    distance = found.components[:80].mean(axis=0) - found.components[80:140].mean(axis=0)
    assert distance @ distance / 4 == pytest.approx(0.1, rel=0.2)


def test_kits_families_and_an_inversion_make_no_component():
    world = World(1)
    parents = world.people(12), world.people(12)
    people = np.concatenate(
        [world.people(240), *(world.breeder.children(*parents) for _ in range(5))], 2
    )
    inverted = world.rng.random((2, 1, 300)) < 0.4
    # Too loosely linked to be pruned, and far stronger than noise together.
    people[:, :120] = np.where(world.rng.random((2, 120, 300)) < 0.55, inverted, people[:, :120])
    case, kit = alternating(300), replace(SHALLOW, site_balance_spread=0.4, hot_spots=0.05)
    reads = world.reads(genotypes(people), case, kit)
    reads.alt[-60:, case] = 0  # One kit misses these alleles altogether.
    found = surveyed(reads, case)
    assert found.components.shape[1] == 0
    assert found.kept[:240].all()
    assert found.kept.sum() == 252


def test_people_without_a_counterpart_are_left_out_unless_ancestry_is_off():
    world, case = World(2), np.r_[alternating(120), np.zeros(8, bool)]
    reads = world.reads(genotypes(world.people(60, 60, 8)), case)
    assert left_out(surveyed(reads, case)) == dict.fromkeys(range(120, 128), ALONE)
    off = surveyed(reads, case, components=0)
    assert off.kept.all()
    assert off.components.shape[1] == 0
    assert surveyed(reads, case, components=5).components.shape[1] == 5


@pytest.mark.parametrize("fst", [0.1, 0.012])
def test_arms_that_do_not_overlap_stop_the_study(fst):
    world, case = World(3, fst=fst), np.arange(160) < 80
    with pytest.raises(InputError, match="do not overlap in ancestry"):
        surveyed(world.reads(genotypes(world.people(80, 80)), case), case)


def test_inbreeding_is_measured_against_a_person_s_own_population():
    world, case = World(4), alternating(120)
    people, inbred = world.people(60, 60), np.arange(120) % 3 == 0
    people[1, :450, inbred] = people[0, :450, inbred]
    found = surveyed(world.reads(genotypes(people), case), case)
    for arm in (case, ~case):
        assert found.inbreeding[arm & inbred].mean() == pytest.approx(0.15, abs=0.03)
        assert found.inbreeding[arm & ~inbred].mean() == pytest.approx(0, abs=0.03)
    assert found.kept.all()
