"""What a fitted site says of a person's genotype, and how much their depth could have said."""

import numpy as np

from readtrend.arrays import Floats
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import COARSE, Patterns
from readtrend.genotypes.read_model import (
    FEW_READS,
    MAX_DEPTH,
    RIGHT,
    WRONG,
    ReadModel,
    chance_of_qualities,
    chances,
    empty_tables,
)
from readtrend.genotypes.site_fit import SiteFit, fill_site_tables


def bayes(prior: Floats, likelihood: Floats) -> Floats:
    """Genotype posteriors, with genotypes along the last axis (A17)."""
    joint = prior * likelihood
    posterior: Floats = joint / (joint @ np.ones(3))[..., None]
    return posterior


@kernel
def sensitivity(patterns: Patterns, fit: SiteFit, model: ReadModel, rarity: Floats) -> Floats:
    """How far having a genotype raises its expected posterior, at each pattern's depth.

    It runs from 0 without reads to 1 when the genotype is always recognised. `rarity` multiplies
    each site's prior odds. It and the result go by (carrier, homozygote) by (lowest, highest).
    The result has a third row, a carrier's mean of c (1 - c).
    """
    result = np.zeros((len(patterns.site), 3, 2))
    tables = empty_tables(2 * len(model.batch))
    first_alike = np.full((len(model.batch), 2, MAX_DEPTH + 1), -1)
    for site in range(len(fit.flipped)):
        fill_site_tables(tables, fit, site, patterns, model)
        for p in range(patterns.start[site], patterns.start[site + 1]):
            group, sex, v = patterns.group[p], patterns.male[p], COARSE[patterns.depth[p]]
            if v == 0 or fit.copies[site, sex] == 0:
                continue
            alike = first_alike[group, sex, v]
            if alike >= patterns.start[site]:
                for k in range(6):
                    result[p, k // 2, k % 2] = result[alike, k // 2, k % 2]
                continue
            first_alike[group, sex, v], batch = p, model.batch[group]
            one, two, floor = (
                fit.prior[site, sex, 1],
                fit.prior[site, sex, 2],
                model.floor[batch, v],
            )
            none = 1 - one - two

            x, unseen, odds = 0, 1.0, (one + two) / none
            while x <= v:
                without, if_one, if_two = chances(tables, group, v, x, floor)
                carrying = (one * if_one + two * if_two) / (one + two)
                if without < 1e-3 * carrying * min(odds * rarity[site, 0, 0], 1.0):
                    break  # From here on, every carrier is recognised.
                graded = fit.graded[site] and x <= FEW_READS
                for k in range(0 if graded else -1, x + 1 if graded else 0):
                    if_so = carrying * chance_of_qualities(
                        x, k, fit.low_quality[site, batch, RIGHT]
                    )
                    if_not = without * chance_of_qualities(
                        x, k, fit.low_quality[site, batch, WRONG]
                    )
                    for end in range(2):
                        c = _posterior(if_so, if_not, odds * rarity[site, 0, end])
                        result[p, 0, end] += (if_so - if_not) * c
                        result[p, 2, end] += if_so * c * (1 - c)
                x, unseen = max(x + 1, floor), unseen - carrying
            for end in range(2):
                result[p, 0, end] = max(result[p, 0, end] + unseen, 0.0)

            x, unseen, odds = v, 1.0, two / (none + one)
            while x >= floor and unseen > 1e-3:
                without, if_one, if_two = chances(tables, group, v, x, floor)
                other = (none * without + one * if_one) / (none + one)
                for end in range(2):
                    c = _posterior(if_two, other, odds * rarity[site, 1, end])
                    result[p, 1, end] += max(if_two - other, 0) * c
                x, unseen = x - 1, unseen - if_two
    return result


@kernel
def _posterior(if_so: float, if_not: float, odds: float) -> float:
    return if_so * odds / (if_so * odds + if_not + 1e-300)
