"""Learn the study's read model from a sample of its sites, blind to who carries what."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import (
    INDEL,
    KINDS,
    NO_MARKS,
    SUBSTITUTION,
    Bools,
    Floats,
    Ints,
    Marks,
    Reads,
    SiteTraits,
    blocks,
    stack,
    sum_by,
    take,
)
from readtrend.genotypes.artefacts import NAMES, USUAL_ODDS
from readtrend.genotypes.batches import combinations, find_batches, find_strata, pool_batches
from readtrend.genotypes.beliefs import chance_site_is_real, fit_block, trust
from readtrend.genotypes.erasure import visible_floor
from readtrend.genotypes.patterns import LOW_QUALITY, Patterns, at_cells, marks_of_sites
from readtrend.genotypes.read_model import ERROR_LEVELS, ERROR_SHAPE, ReadModel
from readtrend.genotypes.shape import USUAL_SHAPE, Cells, established_cells, fit_shape
from readtrend.genotypes.site_fit import HeldOut, SiteFit
from readtrend.genotypes.spectrum import best_further_alleles, spectrum_likelihood

TRAINING_CELLS = 3_000_000
RUN = 16
"""Neighbouring sites are stored together, and so are cheaper to read than scattered ones."""
ROUNDS = 600, 600, None
"""About how many sites each round fits: all of them only once the model is nearly right."""
PRIOR_SITES = 3.0
"""The weight, in sites, of the belief that any error rate at all can occur."""


class Learnt(NamedTuple):
    """A read model, and each person's errors on the way to it."""

    model: ReadModel
    wrong_reads: Floats
    homozygous_reads: Floats


class SiteErrors(NamedTuple):
    """Sites by batches."""

    wrong: Floats
    exposure: Floats


def training_sites(traits: SiteTraits, n_people: int) -> Ints:
    """Choose the sites to learn from: of each kind, runs of neighbours spread over the genome."""
    most = int(np.clip(TRAINING_CELLS // n_people, 1000, 20_000))
    kinds = len(KINDS) * (traits.copies.min(axis=1) < 2) + traits.kind
    chosen = []
    for kind, share in enumerate((1, 1 / 4, 1 / 4, 1 / 8, 1 / 32, 1 / 32)):
        rows = np.flatnonzero(kinds == kind)
        stride = max(-(-len(rows) // int(most * share)), 1)
        chosen.append(rows[np.arange(len(rows)) // RUN % stride == 0])
    return np.sort(np.concatenate(chosen))


def starting_read_model(reads: Reads, named_batch: Ints, male: Bools) -> ReadModel:
    """What is usual for short reads, before anything is fitted."""
    batch, depth = find_batches(reads, named_batch), reads.mean_depth()
    first_members = np.unique(batch, return_index=True)[1]
    n_batches = len(first_members)
    # A part may have been erased alone, or be too small to show that its whole batch was.
    floor_of_whole = visible_floor(reads, named_batch)[named_batch[first_members]]
    return ReadModel(
        group=batch,
        male=male.astype(bool),
        depth=depth,
        stratum=find_strata(depth, batch, male),
        batch=np.arange(n_batches),
        factor=np.ones((len(KINDS), n_batches)),
        shape=np.tile(USUAL_SHAPE[:, None], (1, n_batches, 1)),
        error_prior=np.tile([_vague_prior(1e-3), ERROR_LEVELS], (len(KINDS), n_batches, 1, 1)),
        low_quality=np.full((n_batches, 2), 0.5),
        artefact_odds=np.full((len(KINDS), n_batches + 1, len(NAMES)), USUAL_ODDS),
        floor=np.maximum(visible_floor(reads, batch), floor_of_whole),
    )


def estimate_read_model(
    reads: Reads,
    traits: SiteTraits,
    named_batch: Ints,
    arm: Ints | Bools,
    male: Bools,
    marks: Marks = NO_MARKS,
) -> Learnt:
    """Alternate between fitting the sites and fitting what they have in common."""
    unmarked = reads.alt.any(axis=0) & (np.bincount(marks.person, minlength=len(arm)) == 0)
    batch = pool_batches(named_batch, combinations(arm, unmarked & bool(len(marks.site))))
    learnt = Learnt(starting_read_model(reads, batch, male), *np.zeros((2, len(arm))))
    for most in ROUNDS if len(reads.alt) else ():
        rows = np.arange(0, len(reads.alt), len(reads.alt) // most + 1 if most else 1)
        learnt = _improve(learnt.model, reads, traits, marks, rows)
    return learnt


def _improve(
    model: ReadModel, reads: Reads, traits: SiteTraits, marks: Marks, rows: Ints
) -> Learnt:
    """One round: fit some sites, then the model to what they leave in expectation."""
    batch = model.batch[model.group]
    errors, cells, log_ratios, spectra = [], [], [], []
    person_errors, totals = np.zeros((2, 2, len(batch))), np.zeros((2, len(batch)))
    qualities = np.zeros((2, len(model.floor), 2))
    for block in (rows[run] for run in blocks(len(rows), len(batch))):
        some, marked = take(reads, block), marks_of_sites(marks, block)
        patterns, fit, held_out, artefacts = fit_block(some, take(traits, block), model, marked)
        trusted = trust(artefacts.odds(fit, model)) == 1
        established = trusted[patterns.site, model.batch[patterns.group]] & (patterns.depth > 0)
        established &= (chance_site_is_real(patterns, held_out) > 0.9) & (held_out.prior[:, 1] > 0)
        spectra.append(spectrum_likelihood(patterns, fit, held_out, established, model))
        errors.append(_site_errors(patterns, fit, held_out, model))
        cells.append(established_cells(patterns, fit, held_out, established, model))
        log_ratios.append(artefacts.log_ratio)
        person_errors += _person_errors(patterns, fit, held_out, model)
        qualities += _qualities(some, marked, patterns, fit, held_out, model)
        homozygous = (1 - held_out.posterior[:, 1]) * patterns.depth
        totals += [x[patterns.of_cell].sum(axis=0) for x in (held_out.wrong_reads, homozygous)]

    factors = np.array(
        [_person_factors(wrong, expected, batch) for wrong, expected in person_errors]
    )
    # To within a factor of two, and of four for indels, so that groups are few.
    group = combinations(batch, *np.round(np.log2(factors) / [[1], [2]]).astype(np.int64))
    low, total = qualities
    right = (low[:, :1] + 0.5) / (total[:, :1] + 1)
    model = model._replace(
        group=group,
        batch=batch[np.unique(group, return_index=True)[1]],
        factor=np.array([sum_by(group, factors[min(k, INDEL)]) for k in KINDS])
        / np.bincount(group),
        shape=_shapes(stack(cells), model),
        error_prior=_error_priors(stack(errors), traits.kind[rows]),
        low_quality=(low + 10 * right) / (total + 10),
        artefact_odds=_artefact_odds(np.concatenate(log_ratios), traits.kind[rows]),
        further_alleles=best_further_alleles(np.sum(spectra, axis=0)),
    )
    return Learnt(model, *totals)


def _site_errors(patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel) -> SiteErrors:
    place = patterns.site * len(model.floor) + model.batch[patterns.group]
    factor = model.factor[fit.kind[patterns.site], patterns.group]
    exposure = (1 - held.posterior[:, 1]) * patterns.depth * factor
    return SiteErrors(
        *(
            sum_by(place, patterns.people * values).reshape(fit.error.shape)
            for values in (held.wrong_reads, exposure)
        )
    )


def _person_errors(patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel) -> Floats:
    """At substitutions and at indels: each person's wrong reads, and their batch's usual."""
    # Contamination shows at common variants, and a few hot spots would drown all other sites.
    telling = (fit.prior[:, 0, 0] > 0.8)[:, None] & (fit.error < 10 * np.median(fit.error, axis=0))
    counted = telling[patterns.site, model.batch[patterns.group]]
    factor = model.factor[fit.kind[patterns.site], patterns.group]
    expected = (1 - held.posterior[:, 1]) * patterns.depth * held.error / factor
    cells = (counted * np.array([held.wrong_reads, expected]))[:, patterns.of_cell]
    return np.array([sites @ cells for sites in (fit.kind == SUBSTITUTION, fit.kind >= INDEL)])


def _qualities(
    reads: Reads, marks: Marks, patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel
) -> Floats:
    """(Low-quality, all) bases by batches by (right, wrong)."""
    marks = take(marks, fit.graded[marks.site])
    alt, depth, pattern = at_cells(marks, *reads, patterns.of_cell)
    rest, batch = depth - alt, model.batch[model.group][marks.person]
    # Each site's wrong reads count as a few at most, or hot spots would speak for all.
    wrong = held.posterior[pattern, 0]
    place = marks.site * len(model.floor) + batch
    wrong *= np.minimum(1, 10 / (sum_by(place, wrong * alt)[place] + 1e-9))
    counts = np.minimum(marks.rest[:, LOW_QUALITY], rest), wrong * marks.alt[:, LOW_QUALITY]
    sums = [sum_by(batch, 1.0 * each, len(model.floor)) for each in (*counts, rest, wrong * alt)]
    return np.reshape(sums, (2, 2, -1)).swapaxes(1, 2)


def _artefact_odds(log_ratio: Floats, kinds: Ints) -> Floats:
    """Maximise the sites' likelihood by EM, as if there were as many again without an artefact.

    Two sites are not counted, so that no site or pair can raise the odds that condemn it.
    """
    odds = np.full((len(KINDS), *log_ratio.shape[1:]), 0.01)
    for kind in KINDS:
        ratio = np.exp(log_ratio[kinds == kind].clip(-50, 50)).swapaxes(0, 1)
        for _ in range(20):
            none = 1 / (1 + ratio @ odds[kind, :, :, None])
            sites = (odds[kind] * (none.swapaxes(1, 2) @ ratio)[:, 0] - 2).clip(0)
            odds[kind] = USUAL_ODDS + sites / (none.sum(axis=1) + ratio.shape[1] + 10)
    return odds


def _person_factors(wrong: Floats, expected: Floats, batch: Ints) -> Floats:
    """Gamma-Poisson estimates, shrunk to 1 as far as the spread within the batch allows."""

    def batch_sum(values: Floats) -> Floats:
        return sum_by(batch, values)[batch]

    expected = expected * (batch_sum(wrong) + 1e-9) / (batch_sum(expected) + 1e-9)
    variance = batch_sum((wrong - expected) ** 2 - wrong) / (batch_sum(expected**2) + 1)
    strength = 1 / variance.clip(1e-3, 4)
    factor: Floats = ((wrong + strength) / (expected + strength)).clip(1 / 8, 64)
    return factor


def _shapes(cells: Cells, model: ReadModel) -> Floats:
    shape = model.shape.copy()
    for kind, batch in np.ndindex(shape.shape[:2]):
        own = take(cells, (cells.kind == kind) & (cells.batch == batch))
        shape[kind, batch] = fit_shape(own, shape[kind, batch], kind, model.floor[batch])
    return shape


def _vague_prior(centre: float) -> Floats:
    weights = 1 / (1 + np.log(ERROR_LEVELS / centre) ** 2)
    prior: Floats = weights / weights.sum()
    return prior


def _error_priors(errors: SiteErrors, kinds: Ints) -> Floats:
    """Fit, by EM, how error rates vary between the sites of each kind and batch."""
    priors = np.empty((len(KINDS), errors.wrong.shape[1], 2, len(ERROR_LEVELS)))
    for kind, batch in np.ndindex(priors.shape[:2]):
        wrong, exposure = (values[kinds == kind, batch, None] for values in errors)
        centre = (wrong.sum() + 1) / (exposure.sum() + 1e3)
        weights = vague = _vague_prior(centre)
        means = ERROR_LEVELS * 2 ** ((np.log2(centre / ERROR_LEVELS[0]) + 0.5) % 1 - 0.5)
        for _ in range(6):
            rates = ERROR_SHAPE / means
            logs = ERROR_SHAPE * np.log(rates) - (ERROR_SHAPE + wrong) * np.log(rates + exposure)
            likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
            for _ in range(10):
                counts = weights * (likelihood.T @ (1 / (likelihood @ weights)))
                weights = (counts + PRIOR_SITES * vague) / (len(wrong) + PRIOR_SITES)
            # Slide all levels together until they predict as many wrong reads as there were.
            credit = likelihood * weights / (likelihood @ weights)[:, None] / (1 + exposure / rates)
            means = means * (np.sum(credit * wrong) + 10) / (np.sum(credit * exposure * means) + 10)
            means = means.clip(ERROR_LEVELS / 2, ERROR_LEVELS * 1.5)
        priors[kind, batch] = weights, means
    return priors
