"""Learn how many carriers to expect where other people show a few.

That hangs on the spectrum of frequencies. Under the neutral one, 1/k, as many people again have as
many alleles. Real populations have grown, so most alleles are rarer than they look. A prior that
expects too many takes wrong reads for hidden carriers, which favours the shallower arm.
"""

import numpy as np

from readtrend.arrays import Bools, Floats
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import HeldOut, SiteFit
from readtrend.genotypes.site_priors import FEWEST_ALLELES

FURTHER_ALLELES = np.linspace(FEWEST_ALLELES - 1, 1, 13)
"""The values that are tried."""
PRIOR_SD = 0.3
FEW = 8
"""Carriers. An allele more or less matters little to a site with more."""


def spectrum_likelihood(
    patterns: Patterns, fit: SiteFit, held: HeldOut, usable: Bools, model: ReadModel
) -> Floats:
    """Of each value, in logs: how well other people's alleles then predict each person's reads."""
    q, c, read = 1 - held.prior[:, 0], 1 - held.posterior[:, 0], patterns.depth.clip(max=1)
    expected: Floats = q * patterns.site_sum(read)[patterns.site]
    rows = np.flatnonzero(usable & ~fit.flipped[patterns.site] & (q < 0.1) & (expected < FEW))
    # A further allele raises the prior, which brings further hidden carriers, and so on.
    hidden = patterns.site_sum(c * (1 - c) * read)[patterns.site]
    q, c, expected, hidden = (values[rows, None] for values in (q, c, expected, hidden))
    change = (FURTHER_ALLELES - model.further_alleles) / (1 - hidden / expected).clip(0.2)
    tried = q * np.maximum(expected + change, FEWEST_ALLELES) / expected
    likelihood = c * tried / q + (1 - c) * (1 - tried.clip(max=0.5)) / (1 - q)
    return np.asarray(patterns.people[rows] @ np.log(likelihood))


def best_further_alleles(log_likelihood: Floats) -> float:
    """The mode, under a normal prior about the middle of the values."""
    log_prior = -(((FURTHER_ALLELES - FURTHER_ALLELES.mean()) / PRIOR_SD) ** 2) / 2
    return float(FURTHER_ALLELES[np.argmax(log_likelihood + log_prior)])
