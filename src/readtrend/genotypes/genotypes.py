"""What a fitted site says of a person's genotype, and how much their depth could have said."""

import numpy as np

from readtrend.arrays import Floats
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import (
    MAX_DEPTH,
    ReadModel,
    chance,
    chance_if_mismapped,
    empty_tables,
)
from readtrend.genotypes.site_fit import SiteFit, fill_site_tables


def bayes(prior: Floats, likelihood: Floats) -> Floats:
    """Genotype posteriors, with genotypes along the last axis (A17)."""
    joint = prior * likelihood
    posterior: Floats = joint / (joint @ np.ones(3))[..., None]
    return posterior


def genotype_posteriors(patterns: Patterns, fit: SiteFit, model: ReadModel) -> Floats:
    """P(0, 1, 2 minor alleles) of each pattern, from the pooled frequencies (A18)."""
    return bayes(fit.prior_of(patterns, model), likelihoods(patterns, fit, model))


@kernel
def likelihoods(patterns: Patterns, fit: SiteFit, model: ReadModel) -> Floats:
    """P(reads | genotype) of each pattern."""
    result = np.empty((len(patterns.site), 3))
    tables = empty_tables(len(model.batch))
    for site in range(len(fit.flipped)):
        fill_site_tables(tables, fit, site, patterns, model)
        for p in range(patterns.start[site], patterns.start[site + 1]):
            group, v, x = patterns.group[p], patterns.depth[p], patterns.minor[p]
            batch = model.batch[group]
            values = _chances(
                tables, group, fit.mismapped[site, batch], v, x, model.floor[batch, v]
            )
            for genotype in range(3):
                result[p, genotype] = max(values[genotype], 1e-300)
    return result


@kernel
def _chances(
    tables: Floats, group: int, mismapped: float, v: int, x: int, floor: int
) -> tuple[float, float, float]:
    none = (1 - mismapped) * chance(tables, group, 0, v, x, floor)[0]
    return (
        none + chance_if_mismapped(tables, group, mismapped, v, x, floor),
        chance(tables, group, 1, v, x, floor)[0],
        chance(tables, group, 2, v, x, floor)[0],
    )


@kernel
def sensitivity(patterns: Patterns, fit: SiteFit, model: ReadModel, rarity: Floats) -> Floats:
    """How far being a carrier raises the expected carrier posterior, at each pattern's depth.

    It runs from 0 without reads to 1 when carriers are always recognised. There is a column for
    each column of `rarity`, which multiplies each site's prior odds; the lowest comes first.
    """
    n_priors = rarity.shape[1]
    result = np.zeros((len(patterns.site), n_priors))
    tables = empty_tables(len(model.batch))
    first_alike = np.full((len(model.batch), MAX_DEPTH + 1), -1)
    for site in range(len(fit.flipped)):
        fill_site_tables(tables, fit, site, patterns, model)
        for p in range(patterns.start[site], patterns.start[site + 1]):
            group, v = patterns.group[p], patterns.depth[p]
            sex, floor = int(model.male[group]), model.floor[model.batch[group], v]
            if v == 0 or fit.copies[site, sex] == 0:
                continue
            if first_alike[group, v] >= patterns.start[site]:
                for k in range(n_priors):
                    result[p, k] = result[first_alike[group, v], k]
                continue
            first_alike[group, v] = p
            one, two = fit.prior[site, sex, 1], fit.prior[site, sex, 2]
            odds, heterozygous = (one + two) / fit.prior[site, sex, 0], one / (one + two)
            x, unseen, mismapped = 0, 1.0, fit.mismapped[site, model.batch[group]]
            while x <= v:
                without, if_one, if_two = _chances(tables, group, mismapped, v, x, floor)
                carrying = heterozygous * if_one + (1 - heterozygous) * if_two
                if without < 1e-3 * carrying * min(odds * rarity[site, 0], 1.0):
                    break  # From here on, every carrier is recognised.
                for k in range(n_priors):
                    joint = carrying * odds * rarity[site, k]
                    result[p, k] += (carrying - without) * joint / (joint + without + 1e-300)
                x, unseen = max(x + 1, floor), unseen - carrying
            for k in range(n_priors):
                result[p, k] = max(result[p, k] + unseen, 0.0)
    return result
