"""Whether a site varies at all, judged for each person from everybody else's reads.

Three explanations compete: errors alone, some carriers, or some people with misplaced reads.
"""

import numpy as np
from scipy.special import betaln

from readtrend.arrays import Floats
from readtrend.model.patterns import Patterns
from readtrend.model.read_model import CHOOSE, ReadModel
from readtrend.model.site_fit import HeldOut

PRIOR_ODDS_REAL = 1e-3
"""Odds that a site varies, before anybody else's reads are seen.

Sites reach us because somebody looked like a carrier. With odds this low, such a person counts
only if errors would hardly ever look the same, so the choosing of sites cannot favour an arm.
"""
PRIOR_ODDS_MISMAPPED = 1e-5
MISMAPPED_SHARE = 4.0, 22.0
"""The beta distribution (mean 15%) of the share of minor reads, where some are misplaced."""
PEOPLE_AFFECTED = 1, 8
"""Either explanation is averaged over these numbers of people."""

_depth, _minor = np.indices(CHOOSE.shape)
_posterior = MISMAPPED_SHARE[0] + _minor, MISMAPPED_SHARE[1] + abs(_depth - _minor)
MISMAPPED = CHOOSE * np.exp(betaln(*_posterior) - betaln(*MISMAPPED_SHARE))
"""P(reads | misplaced reads), depths by minor reads."""
MISMAPPED_UP_TO = MISMAPPED.cumsum(axis=1)


def chance_site_is_real(patterns: Patterns, held_out: HeldOut, model: ReadModel) -> Floats:
    """For each pattern, P(the site varies | everybody else's reads)."""
    joint, without = held_out.prior * held_out.likelihood, held_out.likelihood[:, 0]
    carrying = (joint[:, 1] + joint[:, 2]) / (1 - held_out.prior[:, 0] + 1e-300)
    v, x = patterns.depth, patterns.minor
    unseen = model.floor[model.batch[patterns.group], v] - 1
    mismapped = np.where(x > 0, MISMAPPED[v, x], MISMAPPED_UP_TO[v, unseen])

    def log_odds(likelihood: Floats, prior_odds: float) -> Floats:
        factors = []
        for people in PEOPLE_AFFECTED:
            share = min(people / len(model.group), 0.5)
            own = np.log(1 - share + share * likelihood / without)
            factors.append(patterns.site_sum(own)[patterns.site] - own)
        return np.asarray(np.logaddexp(*factors) + np.log(prior_odds / len(factors)))

    against = np.logaddexp(0, log_odds(mismapped, PRIOR_ODDS_MISMAPPED))
    real: Floats = 1 / (1 + np.exp((against - log_odds(carrying, PRIOR_ODDS_REAL)).clip(-30, 30)))
    return real
