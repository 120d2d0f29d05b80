"""Learn the study's read model from a sample of its sites, blind to who carries what."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, SiteTraits, blocks, stack, sum_by, take
from readtrend.genotypes.batches import find_batches, find_strata
from readtrend.genotypes.erasure import visible_floor
from readtrend.genotypes.patterns import Patterns, reference_is_minor, tabulate
from readtrend.genotypes.read_model import (
    ERROR_LEVELS,
    ERROR_SHAPE,
    ReadModel,
)
from readtrend.genotypes.shape import USUAL_SHAPE, Cells, established_cells, fit_shape
from readtrend.genotypes.site_fit import HeldOut, SiteFit, fit_sites

TRAINING_CELLS = 3_000_000
RUN = 16
"""Neighbouring sites are stored together, and so are cheaper to read than scattered ones."""
ROUNDS = 600, 600, None
"""About how many sites each round fits: all of them only once the model is nearly right."""
PRIOR_SITES = 3.0
"""The weight, in sites, of the belief that any error rate at all can occur."""


class SiteErrors(NamedTuple):
    """Sites by batches."""

    wrong: Floats
    exposure: Floats


def training_sites(traits: SiteTraits, n_people: int) -> Ints:
    """Choose the sites to learn from: of each kind, runs of neighbours spread over the genome."""
    most = int(np.clip(TRAINING_CELLS // n_people, 1500, 20_000))
    kinds = 2 * (traits.copies.min(axis=1) < 2) + traits.indel
    chosen = []
    for kind, share in enumerate((1, 1 / 4, 1 / 8, 1 / 32)):
        rows = np.flatnonzero(kinds == kind)
        stride = max(-(-len(rows) // int(most * share)), 1)
        chosen.append(rows[np.arange(len(rows)) // RUN % stride == 0])
    return np.sort(np.concatenate(chosen))


def fitted_blocks(
    reads: Reads, traits: SiteTraits, model: ReadModel
) -> Iterator[tuple[Patterns, SiteFit, HeldOut]]:
    """Fit the sites, a block at a time."""
    for rows in blocks(*reads.alt.shape):
        block = take(reads, rows)
        flipped = reference_is_minor(block)
        patterns = tabulate(block, flipped, model)
        yield patterns, *fit_sites(patterns, flipped, take(traits, rows), model)


def starting_read_model(reads: Reads, named_batch: Ints, male: Bools) -> ReadModel:
    """What is usual for short reads, before anything is fitted."""
    batch = find_batches(reads, named_batch)
    first_members = np.unique(batch, return_index=True)[1]
    n_batches = len(first_members)
    # A part may have been erased alone, or be too small to show that its whole batch was.
    floor_of_whole = visible_floor(reads, named_batch)[named_batch[first_members]]
    return ReadModel(
        *_groups(batch, male, np.ones(len(batch))),
        shape=np.tile(USUAL_SHAPE[:, None], (1, n_batches, 1)),
        error_prior=np.tile([_vague_prior(1e-3), ERROR_LEVELS], (2, n_batches, 1, 1)),
        floor=np.maximum(visible_floor(reads, batch), floor_of_whole),
        stratum=find_strata(reads.mean_depth(), batch, male),
    )


def estimate_read_model(
    reads: Reads, traits: SiteTraits, named_batch: Ints, male: Bools
) -> ReadModel:
    """Alternate between fitting the sites and fitting what they have in common."""
    model = starting_read_model(reads, named_batch, male)
    batch = model.batch[model.group]
    for most in ROUNDS if len(reads.alt) else ():
        some = slice(None, None, len(reads.alt) // most + 1 if most else 1)
        errors, cells = [], []
        person_errors = np.zeros((2, len(batch)))
        for patterns, fit, held_out in fitted_blocks(take(reads, some), take(traits, some), model):
            errors.append(_site_errors(patterns, held_out, model))
            cells.append(established_cells(patterns, fit, held_out, model))
            person_errors += _person_errors(patterns, fit, held_out, model)
        model = ReadModel(
            *_groups(batch, male, _person_factors(person_errors[0], person_errors[1], batch)),
            shape=_shapes(stack(cells), model),
            error_prior=_error_priors(stack(errors), traits.indel[some]),
            floor=model.floor,
            stratum=model.stratum,
        )
    return model


def error_rates(reads: Reads, traits: SiteTraits, model: ReadModel) -> Floats:
    """The share of each person's reads that show the wrong allele where they are homozygous."""
    wrong, total = np.zeros((2, len(model.group)))
    for patterns, _, held_out in fitted_blocks(reads, traits, model):
        wrong += held_out.wrong_reads[patterns.of_cell].sum(axis=0)
        total += (held_out.homozygous * patterns.depth)[patterns.of_cell].sum(axis=0)
    return np.divide(wrong, total, out=np.full_like(wrong, np.nan), where=total > 0)


def _groups(batch: Ints, male: Bools, factor: Floats) -> tuple[Ints, Ints, Bools, Floats]:
    """Group people by batch, sex and error rate to within a factor of two."""
    level = np.round(np.log2(factor)).astype(np.int64)
    keys, group = np.unique(np.column_stack([batch, male, level]), axis=0, return_inverse=True)
    mean_factor = np.bincount(group, factor) / np.bincount(group)
    return group, keys[:, 0].copy(), keys[:, 1] == 1, mean_factor


def _site_errors(patterns: Patterns, held_out: HeldOut, model: ReadModel) -> SiteErrors:
    shape = len(patterns.of_cell), len(model.floor)
    place = patterns.site * shape[1] + model.batch[patterns.group]
    exposure = held_out.homozygous * patterns.depth * model.factor[patterns.group]
    return SiteErrors(
        *(
            sum_by(place, patterns.people * values, shape[0] * shape[1]).reshape(shape)
            for values in (held_out.wrong_reads, exposure)
        )
    )


def _person_errors(patterns: Patterns, fit: SiteFit, held_out: HeldOut, model: ReadModel) -> Floats:
    """Each person's wrong reads, and those that an average member of their batch would have."""
    # Contamination shows at common variants, and a few hot spots would drown all other sites.
    telling = (fit.prior[:, 0, 0] > 0.8)[:, None] & (fit.error < 10 * np.median(fit.error, axis=0))
    counted = telling[patterns.site, model.batch[patterns.group]]
    expected = held_out.homozygous * patterns.depth * held_out.error / model.factor[patterns.group]
    return np.array(
        [(counted * x)[patterns.of_cell].sum(axis=0) for x in (held_out.wrong_reads, expected)]
    )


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
        own = take(cells, (cells.indel == kind) & (cells.batch == batch))
        shape[kind, batch] = fit_shape(own, shape[kind, batch], kind, model.floor[batch])
    return shape


def _vague_prior(centre: float) -> Floats:
    weights = 1 / (1 + np.log(ERROR_LEVELS / centre) ** 2)
    prior: Floats = weights / weights.sum()
    return prior


def _error_priors(errors: SiteErrors, indel: Bools) -> Floats:
    """Fit, by EM, how error rates vary between the sites of each kind and batch."""
    priors = np.empty((2, errors.wrong.shape[1], 2, len(ERROR_LEVELS)))
    for kind, batch in np.ndindex(priors.shape[:2]):
        wrong, exposure = (values[indel == kind, batch, None] for values in errors)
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
        priors[kind, batch] = weights, means
    return priors
