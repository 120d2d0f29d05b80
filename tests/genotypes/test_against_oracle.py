"""The kernels, which work on patterns and tables, against the model written out plainly."""

import model_oracle as oracle
import numpy as np
import pytest
from cohorts import all_reads, simulate

from readtrend.arrays import MARKS, NO_MARKS, Reads, SiteTraits, take
from readtrend.genotypes.artefacts import SHARES
from readtrend.genotypes.beliefs import fit_block, fit_sceptically
from readtrend.genotypes.estimate import estimate_read_model
from readtrend.genotypes.marks import compare_reads
from readtrend.genotypes.patterns import LOW_QUALITY, marks_of_sites
from readtrend.simulate.marks import add_artefact, draw_marks
from readtrend.simulate.scenario import Arm, Scenario

SITES = 12


@pytest.fixture(scope="module")
def study():
    """Too shallow for depths to be rounded. The first site has an artefact in the controls."""
    uneven = {"site_error_spread": 1.0, "person_error_spread": 0.6}
    arms = Arm(45, 3, 0.01, 0.42, **uneven), Arm(45, 6, 0.003, **uneven)
    people, genes = simulate(Scenario(*arms, frequency=(0.002, 0.2), false_sites=0.2), 40)
    rng, genotype = np.random.default_rng(0), np.vstack([gene.genotype for gene in genes])
    affected = np.zeros(genotype.shape, dtype=bool)
    affected[0, 45:70] = True
    reads, false = add_artefact(all_reads(genes), affected, 0.25, rng)
    reads = Reads(*(np.where(reads.depth > 15, 0, counts) for counts in reads))
    marks = draw_marks(reads, genotype, rng, false, "read end")
    traits, one_batch = SiteTraits.autosomal(len(genotype)), np.zeros(90, int)
    model = estimate_read_model(reads, traits, one_batch, people.case, people.male, marks).model
    rows = np.arange(SITES)
    return take(reads, rows), take(traits, rows), model, marks_of_sites(marks, rows)


def oracle_fits(reads, model, marks):
    batch = model.batch[model.group]
    for site, (x, v) in enumerate(zip(*reads, strict=True)):
        own, low = take(marks, marks.site == site), np.full(len(x), -1)
        low[own.person] = own.alt[:, LOW_QUALITY]
        lows, bases = (
            np.bincount(batch[own.person], counts, 2)
            for counts in (own.rest[:, LOW_QUALITY], (v - x)[own.person])
        )
        right_low = (lows + 30 * model.low_quality[:, 0]) / (bases + 30)
        yield oracle.fit_site(x, v, low, right_low[batch], model)


@pytest.mark.parametrize("qualities", [False, True])
def test_priors_and_posteriors(study, qualities):
    reads, traits, model, marks = study
    marks, model = (
        marks if qualities else NO_MARKS,
        model._replace(artefact_odds=0 * model.artefact_odds),
    )
    fitted = fit_sceptically(reads, traits, model, marks)
    assert fitted.fit.converged.all()
    for of_cell, fit in zip(fitted.patterns.of_cell, oracle_fits(reads, model, marks), strict=True):
        prior = oracle.sceptical_prior(fit)
        assert fitted.beliefs.prior[of_cell, 1] == pytest.approx(prior[:, 1], rel=0.05)
        for found, expected in [
            (fitted.beliefs.posterior, oracle.bayes(prior, fit.likelihood)),
            (fitted.reported, oracle.bayes(fit.pooled, fit.likelihood)),
        ]:
            assert found[of_cell] == pytest.approx(expected, abs=0.01)


def test_sensitivity_under_the_lowest_and_highest_prior(study):
    reads, traits, model, _ = study
    fitted = fit_sceptically(reads, traits, model)
    for site, fit in enumerate(oracle_fits(reads, model, NO_MARKS)):
        q = 1 - oracle.sceptical_prior(fit)[:, 0]
        found = fitted.beliefs.sensitivity[fitted.patterns.of_cell[site], 0]
        for end, prior in enumerate([q.min(), q.max()]):
            expected = oracle.sensitivity(fit, reads.depth[site], prior)
            assert found[:, end] == pytest.approx(expected, abs=0.01)


def test_likelihood_ratios_of_artefacts(study):
    reads, traits, model, marks = study
    patterns, fit, held_out, artefacts = fit_block(reads, traits, model, marks)
    by_marks = compare_reads(reads, marks, patterns, fit, held_out, model)
    expected, (x, v) = next(oracle_fits(reads, model, marks)), take(reads, 0)
    controls, (balance, spread, *_) = model.batch[model.group] == 0, model.shape[0, 0]
    by_share = np.array(
        [oracle.small_share(expected, x, v, share * balance, spread, controls) for share in SHARES]
    )
    # What the site's shift costs is the same for every share.
    assert np.diff(artefacts.log_ratio[0, 0, :4]) == pytest.approx(np.diff(by_share), abs=0.2)

    own = take(marks, (marks.site == 0) & controls[marks.person])
    mark, who = MARKS.index("read end"), own.person
    heterozygous = oracle.bayes(expected.prior, expected.likelihood)[who, 1]
    counts = x[who], own.alt[:, mark], (v - x)[who], own.rest[:, mark]
    assert by_marks[0, 0, 4] == pytest.approx(oracle.marked(heterozygous, *counts, 0.002), rel=0.02)
    assert by_marks[0, 0, 4] > 3
