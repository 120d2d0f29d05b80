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
    """How far having a genotype raises its expected posterior, at each pattern's depth.

    It runs from 0 without reads to 1 when the genotype is always recognised. `rarity` multiplies
    each site's prior odds. It and the result go by (carrier, homozygote) by (lowest, highest).
    """
    result = np.zeros((len(patterns.site), 2, 2))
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
                for k in range(4):
                    result[p, k // 2, k % 2] = result[first_alike[group, v], k // 2, k % 2]
                continue
            first_alike[group, v] = p
            none, one, two = (
                fit.prior[site, sex, 0],
                fit.prior[site, sex, 1],
                fit.prior[site, sex, 2],
            )
            mismapped = fit.mismapped[site, model.batch[group]]

            x, unseen, odds = 0, 1.0, (one + two) / none
            while x <= v:
                without, if_one, if_two = _chances(tables, group, mismapped, v, x, floor)
                carrying = (one * if_one + two * if_two) / (one + two)
                if without < 1e-3 * carrying * min(odds * rarity[site, 0, 0], 1.0):
                    break  # From here on, every carrier is recognised.
                for end in range(2):
                    result[p, 0, end] += _gain(carrying, without, odds * rarity[site, 0, end])
                x, unseen = max(x + 1, floor), unseen - carrying
            for end in range(2):
                result[p, 0, end] = max(result[p, 0, end] + unseen, 0.0)

            x, unseen, odds = v, 1.0, two / (none + one)
            while x >= floor and unseen > 1e-3:
                without, if_one, if_two = _chances(tables, group, mismapped, v, x, floor)
                other = (none * without + one * if_one) / (none + one)
                for end in range(2):
                    result[p, 1, end] += max(_gain(if_two, other, odds * rarity[site, 1, end]), 0)
                x, unseen = x - 1, unseen - if_two
    return result


@kernel
def _gain(if_so: float, if_not: float, odds: float) -> float:
    """What one count of reads adds to E[posterior | so] - E[posterior | not]."""
    return (if_so - if_not) * if_so * odds / (if_so * odds + if_not + 1e-300)
