"""The genotype probabilities that the tests use, and how far a true carrier would move them."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Reads, SiteTraits
from readtrend.genotypes.genotypes import bayes, genotype_posteriors, sensitivity
from readtrend.genotypes.patterns import Patterns, reference_is_minor, tabulate
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import HeldOut, SiteFit, fit_sites

PRIOR_ODDS_REAL = 1e-3
"""Odds that a site varies at all, before anybody else's reads are seen.

Sites reach us because somebody looked like a carrier. With odds this low, such a person counts
only if errors would hardly ever look the same, so the choosing of sites cannot favour an arm.
"""
NEGLIGIBLE = 0.005


class Beliefs(NamedTuple):
    """Of each pattern."""

    prior: Floats
    posterior: Floats
    sensitivity: Floats
    """Patterns by (carrier, homozygote) by the site's (lowest, highest) prior."""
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


def fit_sceptically(reads: Reads, traits: SiteTraits, model: ReadModel) -> FittedSites:
    """Fit sites, and believe in each only as far as other people's reads bear it out."""
    flipped = reference_is_minor(reads)
    patterns = tabulate(reads, flipped, model)
    fit, held_out = fit_sites(patterns, flipped, traits, model)
    prior = held_out.prior * chance_site_is_real(patterns, held_out)[:, None]
    prior[:, 0] = 1 - prior[:, 1] - prior[:, 2]

    with np.errstate(divide="ignore", invalid="ignore"):
        rarity = _log_odds(prior) - _log_odds(fit.prior_of(patterns, model))
    rarity[held_out.prior[:, 0] == 1] = 0
    first = patterns.start[:-1]
    low, high = np.minimum.reduceat(rarity, first), np.maximum.reduceat(rarity, first)
    position = (rarity - low[patterns.site])[:, 0] / (high - low + 1e-12)[patterns.site, 0]
    seen = sensitivity(patterns, fit, model, np.exp(np.stack([low, high], axis=2)))
    beliefs = Beliefs(prior, bayes(prior, held_out.likelihood), seen, position, NEGLIGIBLE)
    return FittedSites(patterns, fit, genotype_posteriors(patterns, fit, model), beliefs)


def _log_odds(prior: Floats) -> Floats:
    """Of being a carrier, and of being a homozygote."""
    none, one, two = prior.T
    return np.log(np.column_stack([(one + two) / none, two / (none + one)]))


def chance_site_is_real(patterns: Patterns, held_out: HeldOut) -> Floats:
    """For each pattern, P(the site varies | everybody else's reads)."""
    joint, without = held_out.prior * held_out.likelihood, held_out.likelihood[:, 0]
    carrying = (joint[:, 1] + joint[:, 2]) / (1 - held_out.prior[:, 0] + 1e-300)
    log_factors = []
    for carriers in (1, 8):
        share = min(carriers / patterns.of_cell.shape[1], 0.5)
        own = np.log((1 - share) * without + share * carrying) - np.log(without)
        log_factors.append(patterns.site_sum(own)[patterns.site] - own)
    log_odds = np.logaddexp(*log_factors) + np.log(PRIOR_ODDS_REAL / 2)
    real: Floats = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    return real
