"""The genotype probabilities that the tests use, and how far a true carrier would move them."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import NO_MARKS, Bools, Floats, Marks, Reads, SiteTraits
from readtrend.genotypes.artefacts import SHARES, Artefacts, weigh_artefacts
from readtrend.genotypes.genotypes import bayes, sensitivity
from readtrend.genotypes.patterns import Patterns, reference_is_minor, tabulate
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import HeldOut, SiteFit, fit_sites, with_qualities

PRIOR_ODDS_REAL = 1e-3
"""Odds that a site varies at all, before anybody else's reads are seen.

Sites reach us because somebody looked like a carrier. With odds this low, such a person counts
only if errors would hardly ever look the same, so the choosing of sites cannot favour an arm.
"""
CAUTION = 10.0
"""How many times lower those odds are than an exome's."""
SPECTRUM = 1, 4, 16
"""Numbers of carriers, equally likely: the neutral spectrum, 1/k, as far as there can be doubt."""
NEGLIGIBLE = 0.005


class Beliefs(NamedTuple):
    """Of each pattern."""

    prior: Floats
    posterior: Floats
    sensitivity: Floats
    """Patterns by (carrier, homozygote) by the site's (lowest, highest) prior."""
    shortfall: Floats
    """Patterns by those priors: how far the variance of a carrier's evidence is below its mean."""
    position: Floats
    """Where the pattern's prior lies between those two, from 0 to 1."""
    negligible: float
    """People less likely than this to be carriers are kept only in their stratum's totals."""


class FittedSites(NamedTuple):
    """A block of sites under the null."""

    patterns: Patterns
    fit: SiteFit
    reported: Floats
    """Each pattern's genotype posteriors under the pooled frequencies."""
    beliefs: Beliefs
    artefact_odds: Floats
    """Sites by batches by artefacts."""


def fit_block(
    reads: Reads, traits: SiteTraits, model: ReadModel, marks: Marks
) -> tuple[Patterns, SiteFit, HeldOut, Artefacts]:
    """Fit sites as if their carriers were true, and then weigh the alternatives."""
    flipped = reference_is_minor(reads)
    patterns = tabulate(reads, flipped, traits, model, marks)
    fit = with_qualities(SiteFit.start(flipped, traits, model), reads, marks, model)
    held_out = fit_sites(patterns, fit, model)
    return patterns, fit, held_out, weigh_artefacts(reads, marks, patterns, fit, held_out, model)


def fit_sceptically(
    reads: Reads, traits: SiteTraits, model: ReadModel, marks: Marks = NO_MARKS
) -> FittedSites:
    """Fit sites, and believe in each only as far as other people's reads bear it out."""
    patterns, fit, held_out, artefacts = fit_block(reads, traits, model, marks)
    real = chance_site_is_real(patterns, held_out)
    prior = held_out.prior * real[:, None]
    prior[:, 0] = 1 - prior[:, 1] - prior[:, 2]

    with np.errstate(divide="ignore", invalid="ignore"):
        rarity = _odds(prior) / patterns.by_sex(_odds(fit.prior))
    rarity[held_out.prior[:, 0] == 1] = 1
    first = patterns.start[:-1]
    low, high = np.minimum.reduceat(rarity, first), np.maximum.reduceat(rarity, first)
    position = np.log(rarity[:, 0] / low[patterns.site, 0])
    position /= np.log(high / low)[patterns.site, 0] + 1e-12
    seen = sensitivity(patterns, fit, model, np.stack([low, high], axis=2))
    ends = np.column_stack([end.reduceat(real, first) for end in (np.minimum, np.maximum)])
    shortfall = seen[:, 2] * (1 - 1 / CAUTION) * (1 - ends).take(patterns.site, axis=0)
    posterior = bayes(prior, held_out.likelihood)
    beliefs = Beliefs(prior, posterior, seen[:, :2], shortfall, position, NEGLIGIBLE)

    odds = artefacts.odds(fit, model)
    reported = bayes(patterns.by_sex(fit.prior), held_out.likelihood)
    place = patterns.site, model.batch[patterns.group]
    marked: Bools = (odds.argmax(axis=2) >= len(SHARES))[place]
    false = reported[:, 1] * (1 - trust(odds)[place]) * np.where(marked, 1, artefacts.like_share)
    reported[:, 1] -= false
    # Marks cast doubt on alternate reads, and a small share on minor ones.
    reported[np.arange(len(false)), 2 * (marked & fit.flipped[patterns.site])] += false
    return FittedSites(patterns, fit, reported, beliefs, odds)


def trust(artefact_odds: Floats) -> Floats:
    """How far each batch can tell carriers at each site: fully, until an artefact is likelier.

    Its evidence and its sensitivity are both multiplied by this, so neither arm is favoured.
    """
    return np.asarray(1 / np.maximum(artefact_odds.sum(axis=2), 1))


def _odds(prior: Floats) -> Floats:
    """Of being a carrier, and of being a homozygote."""
    none, one, two = np.moveaxis(prior, -1, 0)
    return np.stack([(one + two) / none, two / (none + one)], axis=-1)


def chance_site_is_real(patterns: Patterns, held_out: HeldOut) -> Floats:
    """For each pattern, P(the site varies | everybody else's reads)."""
    joint = held_out.prior * held_out.likelihood
    carrying = (joint[:, 1] + joint[:, 2]) / (1 - held_out.prior[:, 0] + 1e-300)
    ratio, factor = carrying / held_out.likelihood[:, 0], np.zeros(len(joint))
    for carriers in SPECTRUM:
        own = np.log1p(min(carriers / patterns.of_cell.shape[1], 0.5) * (ratio - 1))
        factor += np.exp((patterns.site_sum(own)[patterns.site] - own).clip(-30, 30))
    odds = PRIOR_ODDS_REAL * factor / len(SPECTRUM)
    return odds / (1 + odds)
