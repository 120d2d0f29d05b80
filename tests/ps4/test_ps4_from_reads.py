from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from readtrend.association.null_model import fit_null_model
from readtrend.genotypes.evidence import Cells
from readtrend.ps4.evidence import ps4_evidence
from readtrend.ps4.from_reads import weigh_variants

CASE = np.arange(2000) < 1000
FIRST_CONTROL = 1000


def weigh_sites(
    carrier,
    sensitivity=1.0,
    batch=CASE * 1,
    balance=0.5,
    trait=CASE,
    covariates=(),
    artefact=0.0,
    **settings,
):
    """Posteriors, sites by people. A stratum is the people of one sensitivity."""
    levels, stratum = np.unique(np.broadcast_to(sensitivity, len(trait)), return_inverse=True)
    site, person = np.nonzero(carrier)
    posterior = carrier[site, person] * 1.0
    cells = Cells(*np.zeros((len(Cells._fields), len(site))))._replace(
        site=site,
        person=person,
        carrier=posterior,
        minor=40 * balance * posterior,
        depth=0 * site + 40,
    )
    sites = SimpleNamespace(
        artefact_probability=np.full(len(carrier), artefact),
        sensitivity=np.broadcast_to(levels, (len(carrier), 2, 2, len(levels))),
    )
    columns = np.reshape(covariates, (-1, len(trait))).T * 1.0
    null = fit_null_model(trait * 1.0, columns, stratum, batch, binary=True, seed=1)
    return weigh_variants(SimpleNamespace(sites=sites, cells=cells), null, batch, **settings)


def weigh(posteriors, *arguments, **settings):
    """One site, with a posterior for some people and none for the rest."""
    carrier = np.zeros((1, len(CASE)))
    carrier[0, list(posteriors)] = list(posteriors.values())
    table = weigh_sites(carrier, *arguments, **settings)
    return table.rename(columns=lambda name: name.removeprefix("ps4_")).iloc[0]


def certain(people):
    return dict.fromkeys(people, 1.0)


@pytest.mark.parametrize(
    "settings", [{}, {"null_or": 1.5, "confidence": 0.9, "threshold": "revised"}]
)
def test_known_genotypes_give_the_evidence_of_their_counts(settings):
    rng = np.random.default_rng(1)
    frequency = np.where(CASE, *10 ** rng.uniform(-3.5, -1.5, (2, 200, 1)))
    carrier = rng.random(frequency.shape) < frequency
    target_or = rng.choice([2, 5, 20], 200)
    table = weigh_sites(carrier, target_or=target_or, **settings)
    counts = carrier[:, CASE].sum(axis=1), 1000, carrier[:, ~CASE].sum(axis=1), 1000
    expected = ps4_evidence(*counts, target_or=target_or, **settings)
    for name in ("points", "evidence_points", "strength", "reason"):
        assert table[f"ps4_{name}"].tolist() == getattr(expected, name).tolist()
    assert table.ps4_points_low.equals(table.ps4_points_high)


def test_denominators_are_people_who_could_have_shown_a_carrier():
    sensitivity = np.where(CASE, 1.0, np.tile([0.0, 0.2], 1000))
    site = weigh(certain(range(5)), sensitivity)
    assert (site.cases, site.controls) == (1000, 100)
    assert site.evidence_points < 1 < weigh(certain(range(5))).evidence_points


def test_an_arm_without_reads_gives_no_evidence():
    site = weigh(certain(range(20)), CASE * 1.0)
    assert (site.controls, site.evidence_points, site.strength) == (0, 0, "none")
    assert np.isnan(site.points)
    assert "depth" in site.reason


def test_an_artefact_is_named_though_it_leaves_an_arm_blind():
    site = weigh(certain(range(20)), CASE * 1.0, artefact=0.9)
    assert (site.evidence_points, site.reason) == (0, "the reads point to an artefact")


def test_the_cautious_end_of_the_range_is_applied():
    site = weigh(certain(range(6)) | {6: 0.7, 7: 0.2, FIRST_CONTROL: 0.3})
    low, middle, high = ps4_evidence([6, 7, 8], 1000, [1, 0, 0], 1000).points
    assert (site.points_low, site.points, site.points_high) == (low, middle, high)
    assert site.evidence_points == low

    site = weigh(certain(range(FIRST_CONTROL, FIRST_CONTROL + 6)) | {0: 0.3})
    assert site.points_low < site.points_high == site.evidence_points < 0


def test_evidence_that_rests_on_uncertain_carriers_is_withheld():
    site = weigh(dict.fromkeys(range(10), 0.7))
    assert site.points > 8
    assert (site.evidence_points, site.reason) == (0, "the evidence depends on uncertain carriers")


@pytest.mark.parametrize(
    ("carriers", "withheld"),
    [
        (range(4), True),
        ([*range(20), 700], True),
        (range(FIRST_CONTROL, FIRST_CONTROL + 12), True),
        ([0, 1, 2, 700], False),
        (range(0, 1000, 50), False),
    ],
)
def test_an_artefact_of_one_batch_earns_nothing(carriers, withheld):
    site = weigh(certain(carriers), batch=np.arange(2000) // 500)
    assert abs(site.points) > 2
    assert site.evidence_points == (0 if withheld else site.points)
    assert ("one batch" in site.reason) == withheld


@pytest.mark.parametrize(("control_carrier", "withheld"), [(1000, True), (1500, False)])
def test_a_batch_that_holds_every_case_does_not_pass_for_status(control_carrier, withheld):
    site = weigh(certain([*range(20), control_carrier]), batch=(np.arange(2000) >= 1050) * 1)
    assert site.points > 8
    assert site.strength == ("none" if withheld else "very strong")


@pytest.mark.parametrize("first", [0, FIRST_CONTROL])
def test_carriers_with_few_variant_reads_earn_nothing(first):
    carriers = certain(range(first, first + 10))
    assert "too few of their reads" in weigh(carriers, balance=0.2).reason
    assert "very strong" in weigh(carriers, balance=0.35).strength


def test_a_batch_that_could_show_nothing_does_not_count_against_a_variant():
    batch = np.arange(2000) // 500
    assert weigh(certain(range(8)), (batch != 1) * 1.0, batch).strength == "very strong"


def test_carriers_are_compared_with_people_of_their_own_ancestry():
    # 400 cases and 100 controls are of the population in which the variant is found.
    abroad = np.isin(np.arange(2000), np.r_[:400, 1000:1100])
    carriers = certain([*range(12), *range(1000, 1003)])
    assert weigh(carriers).strength == "strong"
    site = weigh(carriers, covariates=abroad)
    assert site.cases / site.controls == pytest.approx(4, rel=0.05)
    assert site.points == pytest.approx(ps4_evidence(12, 400, 3, 100).points[0], abs=0.2)
    assert site.evidence_points <= 0


def test_carriers_whose_status_the_covariates_foretell_say_little():
    old = np.isin(np.arange(2000), np.r_[:980, 1000:1020])
    carriers = certain([*range(8), *range(1100, 1108)])
    assert weigh(carriers).points < -4
    assert abs(weigh(carriers, covariates=old).points) < 1


def test_people_who_lack_the_trait_are_not_counted():
    site = weigh(
        certain([*range(6), 999]), trait=np.where(np.arange(2000) // 100 == 9, np.nan, CASE)
    )
    assert (site.case_carriers, site.cases, site.controls) == (6, 900, 1000)


def test_order_of_people_and_blocks_of_sites_change_nothing():
    rng = np.random.default_rng(2)
    carrier, sensitivity = rng.random((30, 2000)) ** 500, rng.choice([0.3, 0.9], 2000)
    batch, order, age = rng.integers(3, size=2000), rng.permutation(2000), rng.normal(CASE)

    def weigh_block(sites, people=slice(None)):
        given = carrier[sites, people], sensitivity[people], batch[people]
        return weigh_sites(*given, trait=CASE[people], covariates=age[people])

    blocks = [weigh_block(sites, order) for sites in (slice(0, 0), slice(0, 7), slice(7, 30))]
    pd.testing.assert_frame_equal(pd.concat(blocks, ignore_index=True), weigh_block(slice(30)))
