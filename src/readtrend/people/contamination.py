"""The share of a person's reads that come from somebody else.

Each marker's reads are a mixture of two unknown genotypes, drawn at the allele frequency that
suits the person. Errors fall alike at every frequency and a stranger's alleles do not, which
tells the two apart. The likelihood is summed on a grid of both.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, blocks
from readtrend.people.calls import DEPTH, GENOTYPES, Calls, hardy_weinberg, pattern_chances

SHARES = np.concatenate([np.arange(0, 20, 2), np.arange(20, 100, 5), np.arange(100, 501, 20)]) / 1e3
ERRORS = np.geomspace(1e-4, 0.03, 10)
CLEAN = 0.95
"""The prior chance that a person has no contamination. The rest is spread over `SHARES`."""
ODD_CELLS = 0.005
"""The share of cells, as at paralogues, whose reads follow no genotype."""
FREQUENCY_STEPS, RAREST = 21, 0.01


class Contamination(NamedTuple):
    """The posterior of each person's share, people by `SHARES`."""

    posterior: Floats

    def quantile(self, level: float) -> Floats:
        return np.asarray(SHARES[(self.posterior.cumsum(axis=1) >= level).argmax(axis=1)])

    def above(self, limit: float) -> Bools:
        """Who is likelier than not to be above `limit`, and surely above half of it."""
        return (self.quantile(0.5) > limit) & (self.quantile(1e-4) > limit / 2)


def estimate_contamination(calls: Calls, frequency: Callable[[Ints], Floats]) -> Contamination:
    """`frequency` gives the allele frequencies of some people, markers by people."""
    log_odds = np.linspace(1, -1, FREQUENCY_STEPS) * np.log(RAREST / (1 - RAREST))
    steps = 1 / (1 + np.exp(-log_odds))
    # A thousand even steps of frequency lead to the nearest of those in log odds.
    nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, np.linspace(0, 1, 1001))
    log_likelihood = np.empty((len(calls.group), len(SHARES), len(ERRORS)))
    for group, balance in enumerate(calls.balance):
        table, members = _log_chances(steps, balance), np.flatnonzero(calls.group == group)
        for block in blocks(len(members), max(len(calls.cells), len(table))):
            people = members[block]
            step = nearest[(1000 * frequency(people).clip(0, 1) + 0.5).astype(np.intp)]
            kind = (np.arange(len(people)) * len(steps) + step - group) * len(DEPTH)
            kind += calls.cells[:, people]
            seen = np.bincount(kind.ravel(), minlength=len(people) * len(table))
            summed = seen.reshape(len(people), -1).astype(np.float32) @ table
            log_likelihood[people] = summed.reshape(-1, len(SHARES), len(ERRORS))
    prior = np.where(SHARES > 0, (1 - CLEAN) / (len(SHARES) - 1), CLEAN)
    posterior = prior * np.exp(log_likelihood - log_likelihood.max((1, 2), keepdims=True)).sum(2)
    return Contamination(posterior / posterior.sum(axis=1, keepdims=True))


def _log_chances(frequency: Floats, balance: float) -> Floats:
    """Of each (frequency, pattern), by (share, error)."""
    own, stranger, share, error = np.ix_(GENOTYPES, GENOTYPES, SHARES, ERRORS)
    copies = own + share * (stranger - own)
    alternate = copies * balance / (copies * balance + (2 - copies) * (1 - balance))
    chances = pattern_chances(error + alternate * (1 - 2 * error))
    genotypes = hardy_weinberg(frequency)
    mixed = np.tensordot(genotypes[:, :, None] * genotypes[:, None], chances, 2)
    logs = np.log((1 - ODD_CELLS) * mixed + ODD_CELLS / (DEPTH + 1), dtype=np.float32)
    return np.moveaxis(logs, -1, 1).reshape(len(frequency) * len(DEPTH), -1)
