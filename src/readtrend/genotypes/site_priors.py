"""What a site's expected counts imply for one more person: a genotype, and an error rate."""

import math

import numpy as np

from readtrend.arrays import Floats
from readtrend.compiled import kernel
from readtrend.genotypes.read_model import ERROR_SHAPE

FEWEST_ALLELES, FEWEST_CHROMOSOMES = 0.5, 3.0
"""What a site is given where nobody else shows its allele, and where nobody has reads."""
PRIOR_HOMOZYGOTES = 2.0
"""How firmly homozygotes are held to Hardy-Weinberg proportions."""
HAPLOID_HETEROZYGOTES = 0.01
"""The share of carriers with one copy who look heterozygous, as when sex is mistaken."""


def gamma_components(error_prior: Floats) -> Floats:
    """Turn each component's (weight, mean) into its (log constant, rate)."""
    rates = ERROR_SHAPE / error_prior[:, :, 1]
    return np.stack([np.log(error_prior[:, :, 0] * rates**ERROR_SHAPE), rates], axis=2)


@kernel
def genotype_prior(
    copies: int, alleles: float, homozygotes: float, chromosomes: float, diploids: float
) -> tuple[float, float, float]:
    """P(0, 1, 2 minor alleles), where one copy counts as two."""
    frequency = max(alleles, FEWEST_ALLELES) / max(chromosomes, FEWEST_CHROMOSOMES)
    if copies == 0:
        return 1.0, 0.0, 0.0
    if copies == 1:
        mixed = frequency * HAPLOID_HETEROZYGOTES
        return 1 - frequency, mixed, frequency - mixed
    excess = (homozygotes + PRIOR_HOMOZYGOTES) / (diploids * frequency**2 + PRIOR_HOMOZYGOTES)
    two = min(excess * frequency**2, 0.99 * frequency)
    one = min(2 * (frequency - two), 0.99 * (1 - two))
    return 1 - one - two, one, two


@kernel
def error_posterior(
    gammas: Floats, kind: int, batch: int, wrong: float, exposure: float
) -> tuple[float, float]:
    """Mean and squared coefficient of variation of an error rate, given wrong reads."""
    shape = ERROR_SHAPE + max(wrong, 0.0)
    total = first = second = 0.0
    peak = -math.inf
    for level in range(gammas.shape[3]):
        mean = shape / (gammas[kind, batch, 1, level] + exposure)
        log_weight = gammas[kind, batch, 0, level] + shape * math.log(mean)
        if log_weight > peak:
            fade, peak = math.exp(peak - log_weight), log_weight
            total, first, second = total * fade + 1, first * fade + mean, second * fade + mean**2
        elif log_weight > peak - 20:
            weight = math.exp(log_weight - peak)
            total, first, second = total + weight, first + weight * mean, second + weight * mean**2
    return first / total, second * total / first**2 * (1 + 1 / shape) - 1
