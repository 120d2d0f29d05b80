"""Tail probabilities for many tables at once, in logs: at biobank counts they underflow."""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, betaln, expit, gammaln, log_expit

from readtrend.arrays import Floats
from readtrend.ps4.counts import Counts

SMALLEST_TRUSTED = 1e-200
TERMS_AT_ONCE = 16


def log_beta_cdf(a: Floats, b: Floats, log_odds: Floats) -> Floats:
    """The log of the share of the area under p^a (1 - p)^b that lies below a threshold."""
    area = betainc(a + 1, b + 1, expit(log_odds))
    log_area: Floats = np.log(np.maximum(area, SMALLEST_TRUSTED))
    far = area < SMALLEST_TRUSTED
    a, b, log_odds = a[far], b[far], log_odds[far]
    # The area is also P(more than a successes in a + b + 1 trials), whose terms fall fast here.
    first = (a + 1) * log_expit(log_odds) + b * log_expit(-log_odds)
    first -= np.log(a + 1) + betaln(a + 1, b + 1)
    log_area[far] = first + _log_series(
        lambda i, a, b, odds: (b - i) / (a + 2 + i) * odds, a, b, np.exp(log_odds)
    )
    return log_area


def fisher_p(counts: Counts) -> Floats:
    """Fisher's two-sided p: the chance of a table no more likely than this one."""
    a, b, _, _ = counts.cells
    carriers = counts.carriers
    # Call the arm with more than its share of carriers `rich`; the other tail is the `poor` arm's.
    in_cases = a * counts.controls >= b * counts.cases
    rich, poor = np.where(
        in_cases, (counts.cases, counts.controls), (counts.controls, counts.cases)
    )
    observed = np.where(in_cases, a, b)
    as_likely = _log_hypergeometric(observed, carriers, rich, poor) + 1e-7  # ties count

    low, high = carriers - observed, np.minimum(carriers, poor) + 1
    while (high - low > 1).any():
        middle = np.ceil((low + high) / 2)
        in_tail = _log_hypergeometric(middle, carriers, poor, rich) <= as_likely
        low, high = np.where(in_tail, low, middle), np.where(in_tail, middle, high)
    p = _upper_tail(observed, carriers, rich, poor) + _upper_tail(high, carriers, poor, rich)
    return np.clip(p, np.finfo(float).tiny, 1.0)


def _log_hypergeometric(k: Floats, carriers: Floats, arm: Floats, other: Floats) -> Floats:
    """Log P(k of the carriers are in the arm); minus infinity where they cannot be."""

    def log_choose(n: Floats, r: Floats) -> Floats:
        return np.asarray(gammaln(n + 1) - gammaln(r + 1) - gammaln(n - r + 1))

    return log_choose(arm, k) + log_choose(other, carriers - k) - log_choose(arm + other, carriers)


def _upper_tail(k: Floats, carriers: Floats, arm: Floats, other: Floats) -> Floats:
    cells = np.maximum([k, carriers - k, arm - k, other - carriers + k], 0)
    rest = _log_series(
        lambda i, a, b, c, d: (b - i) * (c - i) / ((a + 1 + i) * (d + 1 + i)), *cells
    )
    return np.exp(_log_hypergeometric(k, carriers, arm, other) + rest)


def _log_series(ratio: Callable[..., Floats], *arguments: Floats) -> Floats:
    """Log of 1 + r0 + r0 r1 + ..., where ri = ratio(i, *arguments) falls with i."""
    total = np.ones(len(arguments[0]))
    term, unfinished = total.copy(), np.arange(len(total))
    i = 0
    while len(unfinished):
        left, added = [argument[unfinished] for argument in arguments], np.zeros(len(term))
        for _ in range(TERMS_AT_ONCE):
            term *= ratio(i, *left)
            added += term
            i += 1
        total[unfinished] += added
        matters = term > 1e-14 * total[unfinished]
        term, unfinished = term[matters], unfinished[matters]
    return np.log(total)
