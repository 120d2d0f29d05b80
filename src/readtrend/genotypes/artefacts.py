"""Hypotheses that compete with true heterozygotes: most of a batch's at a site are an artefact.

Each has a likelihood ratio against true ones, pooled over the batch's people. It has two factors.

Share: the affected people have a smaller share of minor reads than heterozygotes. Their number is
fitted anew for each share, so that a true excess of carriers in one batch speaks for none.

Marks: the alternate reads stand out from the person's others (`marks.py`).

Stutter may have neither. It is known by a batch that has, in repeat after repeat, the carriers
that other batches lack.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import SLIP, SUBSTITUTION, Floats, Ints, Marks, Reads, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.marks import DAMAGE, TRUE_CARRIERS, compare_reads
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import (
    BALANCE,
    BALANCE_SPREAD,
    MAX_DEPTH,
    ReadModel,
    chance,
    empty_tables,
    fill_table,
)
from readtrend.genotypes.site_fit import PRIOR_BALANCE_READS, HeldOut, SiteFit

SHARES = np.array([0.2, 0.33, 0.5, 0.7])
"""Of minor reads in the affected people, relative to a heterozygote's."""
NAMES = (
    *["too few alternate reads, as from a paralogue or stutter"] * len(SHARES),
    *["errors on one strand"] * 2,
    *["damage in one pair orientation, as from oxidation or formalin"] * 2,
    "errors at the ends of reads",
    "bases of low quality",
    "reads of low mapping quality, as from a paralogue",
    "reads with other mismatches, as from a paralogue",
    "reads on top of the usual depth, as from a paralogue",
    "stutter in a repeat, to which this batch is prone",
)
USUAL_ODDS = 5e-4
"""Of each artefact at a site, until a study shows its own."""
STUTTER_EXCESS = np.array([6.0, 100.0])
"""How many times as many carriers a batch may seem to have where it stutters."""
TRUE_EXCESS = 1e-3
"""The chance that a true site has such an excess. With `USUAL_ODDS`, no excess alone is doubted."""


class Artefacts(NamedTuple):
    """How the artefacts compare with true carriers in a block of sites."""

    log_ratio: Floats
    """Of likelihoods, sites by (each batch, then all at once) by artefacts."""
    like_share: Floats
    """For each pattern, P(not a true carrier | an artefact of the likeliest share)."""

    def odds(self, fit: SiteFit, model: ReadModel) -> Floats:
        """Posterior odds against none, sites by batches by artefacts."""
        odds = model.artefact_odds[fit.kind] * np.exp(self.log_ratio.clip(max=200))
        return np.asarray(odds[:, :-1] + odds[:, -1:])


def weigh_artefacts(
    reads: Reads, marks: Marks, patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel
) -> Artefacts:
    """Compare each artefact with true carriers, in every batch at every site."""
    n_sites, n_batches = fit.error.shape
    place = patterns.site * n_batches + model.batch[patterns.group]
    runs = np.searchsorted(place, np.arange(fit.error.size + 1))
    by_share, like_share = _compare_shares(patterns, runs, fit.kind, held, model)

    # True carriers pay for the site's shift in balance, each batch by its share of them.
    carriers = sum_by(place, patterns.people * held.posterior[:, 1]).reshape(n_sites, n_batches, 1)
    cost = 2 * np.take(PRIOR_BALANCE_READS, fit.kind) * np.minimum(fit.shift, 0) ** 2
    cost = cost[:, None, None] * carriers / (carriers.sum(axis=1, keepdims=True) + 1e-9)
    by_share, by_marks = (
        np.concatenate([logs, logs.sum(axis=1, keepdims=True)], axis=1)
        for logs in (
            by_share.reshape(n_sites, n_batches, len(SHARES)) + cost,
            compare_reads(reads, marks, patterns, fit, held, model),
        )
    )
    mean_share = np.logaddexp.reduce(by_share, axis=2) - np.log(len(SHARES))
    any_share = np.logaddexp(mean_share, 0) - np.log(2)
    marked = np.where(by_marks == 0, -np.inf, by_marks + any_share[..., None])
    marked[fit.kind != SUBSTITUTION, :, DAMAGE] = -np.inf
    people = sum_by(place, patterns.people * (patterns.depth > 0)).reshape(carriers.shape)
    stutter = np.full((n_sites, n_batches + 1, 1), -np.inf)
    slip = fit.kind == SLIP
    stutter[slip, :-1, 0] = _excess(carriers[slip], people[slip]) + any_share[slip, :-1].clip(0)
    return Artefacts(np.concatenate([by_share, marked, stutter], axis=2), like_share)


def _excess(carriers: Floats, people: Floats) -> Floats:
    """The log likelihood ratio for each batch's holding more than its share of the carriers."""
    share = people / (people.sum(axis=1, keepdims=True) + 1e-9)
    logs = carriers * np.log(STUTTER_EXCESS)
    logs -= carriers.sum(axis=1, keepdims=True) * np.log1p(share * (STUTTER_EXCESS - 1))
    log_ratio = np.logaddexp.reduce(logs, axis=2) - np.log(len(STUTTER_EXCESS))
    return np.asarray(-np.logaddexp(np.log1p(-TRUE_EXCESS) - log_ratio, np.log(TRUE_EXCESS)))


@kernel
def _compare_shares(
    patterns: Patterns, runs: Ints, kinds: Ints, held: HeldOut, model: ReadModel
) -> tuple[Floats, Floats]:
    n_batches, n_shares = len(model.floor), len(SHARES)
    tables = empty_tables(len(model.shape) * n_batches * n_shares)
    for row in range(len(tables)):
        kind, batch = divmod(row // n_shares, n_batches)
        share = SHARES[row % n_shares] * model.shape[kind, batch, BALANCE]
        fill_table(tables, row, share, model.shape[kind, batch, BALANCE_SPREAD], MAX_DEPTH)
    log_ratio, like = np.zeros((len(runs) - 1, n_shares)), np.zeros(len(patterns.site))
    true, ratio = np.empty(len(like)), np.empty(len(like))
    for run in range(len(log_ratio)):
        first, end, batch, likeliest = runs[run], runs[run + 1], run % n_batches, 0.0
        for p in range(first, end):
            one, two = held.prior[p, 1], held.prior[p, 2]
            carrying = one * held.likelihood[p, 1] + two * held.likelihood[p, 2]
            true[p] = carrying / (one + two) / held.likelihood[p, 0] if one else 1.0
            likeliest = max(likeliest, (patterns.minor[p] > 0) * (1 - held.posterior[p, 0]))
        if likeliest < 0.005:
            continue
        if_true, best = _most_likely(true, patterns.people, first, end), -math.inf
        for share in range(n_shares):
            row = (kinds[run // n_batches] * n_batches + batch) * n_shares + share
            for p in range(first, end):
                v = patterns.depth[p]
                affected = chance(tables, row, v, patterns.minor[p], model.floor[batch, v])[0]
                affected = affected / held.likelihood[p, 0] if held.prior[p, 1] else 1.0
                ratio[p] = TRUE_CARRIERS * true[p] + (1 - TRUE_CARRIERS) * affected
            log_ratio[run, share] = _most_likely(ratio, patterns.people, first, end) - if_true
            if log_ratio[run, share] > best:
                best = log_ratio[run, share]
                for p in range(first, end):
                    like[p] = 1 - TRUE_CARRIERS * true[p] / (ratio[p] + 1e-300)
    return log_ratio, like


@kernel
def _most_likely(ratio: Floats, people: Floats, first: int, end: int) -> float:
    """The maximum over m of the sum of log(1 - m + m ratio), with half a person on either side."""
    odds = 0.01
    for _ in range(50):
        more = fewer = 0.5
        for p in range(first, end):
            slope = people[p] * (ratio[p] - 1) / (1 + odds * ratio[p])
            more, fewer = more + odds * max(slope, 0.0), fewer + max(-slope, 0.0)
        before, odds = odds, more / fewer
        if abs(odds - before) * math.sqrt(more) < 0.05 * odds:
            break
    total = 0.0
    for p in range(first, end):
        total += people[p] * math.log((1 + odds * ratio[p]) / (1 + odds))
    return total
