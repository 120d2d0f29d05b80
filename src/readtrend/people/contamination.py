"""The share of a person's reads that come from somebody else.

Each marker's reads are a mixture of two unknown genotypes, drawn at the allele frequency that
suits the person. Errors and paralogues fall alike at every frequency and a stranger's alleles do
not, which tells them apart. The likelihood is summed on a grid of all three.
"""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, blocks
from readtrend.people.ancestry import Ancestry
from readtrend.people.calls import DEPTH, GENOTYPES, Calls, hardy_weinberg, pattern_chances

SHARES = np.r_[0:20:2, 20:80:5, 80:160:10, 160:501:40] / 1000
ERRORS = np.geomspace(1e-4, 0.03, 8)
PARALOGOUS = np.array([0.003, 0.03, 0.1])
"""Shares of a person's markers at which a paralogue gives one of `PARALOGUE_READS`."""
PARALOGUE_READS = np.array([0.02, 0.04, 0.08, 0.15, 0.25, 0.4, 0.75])
CLEAN = 0.95
"""The prior chance that a person has no contamination. The rest is spread over `SHARES`."""
FREQUENCIES = 1 / (1 + np.geomspace(99, 1 / 99, 21))


class Contamination(NamedTuple):
    """The posterior of each person's share, people by `SHARES`."""

    posterior: Floats

    def quantile(self, level: float) -> Floats:
        return np.asarray(SHARES[(self.posterior.cumsum(axis=1) >= level).argmax(axis=1)])

    def above(self, limit: float) -> Bools:
        """Who is likelier than not to be above `limit`, and surely above half of it."""
        return (self.quantile(0.5) > limit) & (self.quantile(1e-4) > limit / 2)


def estimate_contamination(calls: Calls, ancestry: Ancestry) -> Contamination:
    """Of everybody, at allele frequencies that owe nothing to their own reads."""
    leverage = ancestry.leverage()
    own_pull = (leverage / (1 - leverage) / (ancestry.reliability + 1e-9)).astype(np.float32)
    nearest = np.searchsorted((FREQUENCIES[1:] + FREQUENCIES[:-1]) / 2, np.linspace(0, 1, 1001))
    posterior = np.empty((len(calls.group), len(SHARES)))
    balances = calls.balance.round(2)[calls.group]
    for balance in np.unique(balances):
        table, members = _log_chances(balance), np.flatnonzero(balances == balance)
        for block in blocks(len(members), max(len(calls.cells), len(table)) // 4):
            people = members[block]
            cells, mean = (
                calls.cells[:, people].astype(np.intp),
                ancestry.expected(slice(None), people),
            )
            mean -= own_pull[people] * calls.weight.take(cells) * (calls.dosage.take(cells) - mean)
            kind = nearest.take((500 * mean.clip(0, 2) + 0.5).astype(np.intp))
            kind += np.arange(len(people)) * len(FREQUENCIES) - calls.group[people]
            kind = kind * len(DEPTH) + cells
            seen = np.bincount(kind.ravel(), minlength=len(people) * len(table))
            log_likelihood = seen.reshape(len(people), -1).astype(np.float32) @ table
            likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
            posterior[people] = likelihood.reshape(len(people), -1, len(SHARES)).sum(axis=1)
    posterior *= np.where(SHARES > 0, (1 - CLEAN) / (len(SHARES) - 1), CLEAN)
    return Contamination(posterior / posterior.sum(axis=1, keepdims=True))


def _log_chances(balance: float) -> Floats:
    """Of each (frequency, pattern), by (paralogous, error, share)."""
    own, stranger, error, share = np.ix_(GENOTYPES, GENOTYPES, ERRORS, SHARES)
    copies = own + share * (stranger - own)
    alternate = copies * balance / (copies * balance + (2 - copies) * (1 - balance))
    chances = pattern_chances(error + alternate * (1 - 2 * error)).reshape(9, -1, len(DEPTH))
    genotypes = hardy_weinberg(FREQUENCIES)
    both = (genotypes[:, :, None] * genotypes[:, None]).reshape(-1, 9)
    mixed = np.tensordot(both, chances.swapaxes(1, 2), 1).astype(np.float32)
    odd = pattern_chances(PARALOGUE_READS).mean(axis=0).astype(np.float32)[:, None]
    logs = [np.log((1 - part) * mixed + part * odd) for part in PARALOGOUS.tolist()]
    return np.concatenate(logs, axis=2).reshape(len(FREQUENCIES) * len(DEPTH), -1)
