"""Learn who was sequenced alike, from the batches that the sheet names and from the reads.

A batch shares one error rate at each site. If some of its people were sequenced elsewhere and
err more at that site than the rest imply, their wrong reads would pass for carriers.

People who were sequenced alike share a normal law of log depth, one of the log rate of stray
reads, and the sites on which their strays fall. A batch is split while that makes these likelier.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, entr

from readtrend.arrays import Bools, Floats, Ints, Reads, sum_by

SMALL_BATCH, MOST_BATCHES = 20, 32
LEAST_SPREAD = 0.2
"""Added to that of each logarithm, so that only differences of about twofold can split a batch."""
LIKENESS = 4.0 ** np.arange(5)
"""The values tried for alpha + beta of one part's share in a site's strays."""


class Strays(NamedTuple):
    """What tells laboratories apart."""

    logs: Floats
    """Of each person's mean depth and rate of stray reads."""
    site: Ints
    person: Ints
    """The cells that have any, at sites where most such cells can only be errors."""

    def of_people(self, chosen: Bools) -> "Strays":
        kept, number = chosen[self.person], np.cumsum(chosen) - 1
        return Strays(self.logs[:, chosen], self.site[kept], number[self.person[kept]])


def pool_batches(named_batch: Ints, apart: Ints) -> Ints:
    """Put together the batches that are too small to show errors of their own at a site.

    People with different values of `apart`, such as cases and controls, never share a batch.
    """
    batch = combinations(apart, named_batch)
    size = np.bincount(batch)
    rank = np.argsort(np.argsort(-size, kind="stable"))
    small = (size < min(SMALL_BATCH, len(batch) / 50)) | (rank >= MOST_BATCHES)
    return combinations(apart, np.where(small[batch], -1, batch))


def find_batches(reads: Reads, named_batch: Ints) -> Ints:
    """Number the parts of the named batches."""
    strays, part = _strays(reads, named_batch), np.zeros_like(named_batch)
    fewest = max(SMALL_BATCH, len(part) // (2 * MOST_BATCHES))
    for members in (named_batch == label for label in np.unique(named_batch)):
        part[members] = _parts(strays.of_people(members), fewest)
    return combinations(named_batch, part)


def find_strata(mean_depth: Floats, batch: Ints, male: Bools) -> Ints:
    """Cut each batch by sex and into up to three by depth, which a trait may go with."""
    part = np.zeros_like(batch)
    for members in (batch == label for label in np.unique(batch)):
        parts = min(int(np.ceil(24 * members.mean())), 3)
        cuts = np.quantile(mean_depth[members], np.arange(1, parts) / parts)
        part[members] = np.digitize(mean_depth[members], cuts)
    return combinations(batch, male, part)


def combinations(*labels: Ints | Bools) -> Ints:
    """Number the combinations of labels, in order."""
    return np.unique(np.column_stack(labels), axis=0, return_inverse=True)[1]


def _strays(reads: Reads, batch: Ints) -> Strays:
    count, total, cells, first = np.zeros(len(batch)), np.zeros(len(batch)), [], 0
    for alt, depth in reads.at_rare_sites():
        site, person = np.nonzero(alt)
        x, v = alt[site, person], depth[site, person]
        stray = (x == 1) | (x < v // 5)
        count, total = count + sum_by(person, 1.0 * x * stray, len(batch)), total + depth.sum(0)
        # Where many people look like carriers, lone reads are carriers too, and tell of ancestry.
        kept = stray & (v > 3) & (sum_by(site, (stray - 0.75) * (v > 3)) > 0)[site]
        cells.append((first + site[kept], person[kept]))
        first += len(alt)
    expected = total * (sum_by(batch, count) / (sum_by(batch, total) + 1))[batch]
    logs = np.log([reads.mean_depth() + 0.1, (count + 2) / (expected + 2)])
    return Strays(logs, *np.concatenate(cells, axis=1))


def _parts(strays: Strays, fewest: int) -> Ints:
    """Try a cut by depth, by rate and by profile. Make the likeliest, and go on in each side."""
    n = strays.logs.shape[1]
    if n >= 2 * fewest:
        # People who are too few for a batch of their own must not call for one.
        ends = np.sort(strays.logs)[:, [fewest - 1, -fewest], None].swapaxes(0, 1)
        tame = strays._replace(logs=strays.logs.clip(*ends))
        cuts = [_cut(values, fewest) for values in (*tame.logs, _profile(strays))]
        gains = [_gain(tame, above) if above.any() else 0.0 for above in cuts]
        if max(gains) > 0:
            above, part = cuts[np.argmax(gains)], np.zeros(n, int)
            part[~above] = _parts(strays.of_people(~above), fewest)
            part[above] = _parts(strays.of_people(above), fewest) + part.max() + 1
            return part
    return np.zeros(n, int)


def _cut(values: Floats, fewest: int) -> Bools:
    """Who lies above the cut that explains most variance."""
    ordered = np.sort(values - values.mean())
    below = np.arange(fewest, len(values) - fewest + 1)
    explained = np.cumsum(ordered)[below - 1] ** 2 / below / (len(values) - below)
    return np.asarray(values - values.mean() > ordered[below[np.argmax(explained)] - 1])


def _profile(strays: Strays) -> Floats:
    """Each person's place on an axis: the mean place of the others who err at the same sites.

    That is correspondence analysis. The last rounds take only each person's side, which draws a
    laboratory that lies across the middle to one of them.
    """
    (_, n), site, person = strays.logs.shape, strays.site, strays.person
    of_person, of_site = np.bincount(person, minlength=n) + 1e-9, np.bincount(site)[site]
    place = sum_by(person, np.sin(site), n) / of_person
    for by_side in np.repeat([False, True], [20, 10]):
        place = (place - np.average(place, weights=of_person)) / (place.std() + 1e-300)
        own = np.tanh(3 * place[person]) if by_side else place[person]
        own -= own.sum() / max(len(own), 1)
        place = sum_by(person, (sum_by(site, own)[site] - own) / of_site, n) / of_person
    return place


def _gain(strays: Strays, above: Bools) -> float:
    """The log likelihood ratio of two batches against one, less the cost of saying who is where."""

    def normal(logs: Floats) -> float:
        return float(-logs.shape[1] / 2 * np.log(logs.var(axis=1) + LEAST_SPREAD**2).sum())

    gain = normal(strays.logs[:, above]) + normal(strays.logs[:, ~above]) - normal(strays.logs)
    # A site's strays fall on either side as binomial in one batch, and as beta-binomial in two.
    one, other = (sum_by(strays.site, 1.0 * side[strays.person]) for side in (above, ~above))
    share = (one.sum() + 1) / (len(strays.site) + 2)
    alpha, beta = share * LIKENESS[:, None], (1 - share) * LIKENESS[:, None]
    unlike = (betaln(alpha + one, beta + other) - betaln(alpha, beta)).sum(axis=1).max()
    gain += max(unlike - one.sum() * np.log(share) - other.sum() * np.log1p(-share), 0)
    # Each further parameter costs half of log n, as in Schwarz's criterion.
    return float(
        gain - len(above) * entr([above.mean(), (~above).mean()]).sum() - 3 * np.log(len(above))
    )
