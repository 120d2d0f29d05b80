"""What tells a heterozygote's alternate reads from an artefact's, other than their share.

An artefact's nearly all have some mark, whatever the same person's other reads have. Or they come
on top of the person's usual depth, where a true allele takes half of it.
"""

import math

import numpy as np

from readtrend.arrays import MARKS, Floats, Ints, Marks, Reads, by_label, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import Patterns, at_cells, compact
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import HeldOut, SiteFit

MARKED = np.array([(0, 0), (0, 1), (1, 0), (1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (5, 1)])
"""Which of `MARKS`, and whether the artefact's reads have it or lack it."""
DAMAGE = slice(2, 4)
"""Those that change one base into another, and so make no indel."""
TRUE_CARRIERS = 0.25
"""The share of apparent carriers who are true even where there is an artefact."""
PURITY = np.array([0.9] * 8 + [0.3])
"""The share of each one's reads that have its mark for no other reason. The last is a close
paralogue, which needs extra depth as well."""
ODD_CARRIERS = np.array([0.002, 0.002, 0.002, 0.002, 0.03, 0.03])
"""The share of true carriers whose reads have each mark as an artefact's do. A neighbouring
variant is enough for the last two."""
SITE_READS, MOST_READS = 4.0, 30
"""What the site's other reads are worth beside a person's own, and the most that those are."""
EXTRA_DEPTH = np.log([[1.5], [2.0]])
"""From one copy of a paralogue, and from two."""
PEOPLE_FOR_DEPTH = 200
"""Of a larger batch, drawn at random."""
NEGLIGIBLE = 1e-4
LEAST_DEPTH = 8
"""Below this, it is depth that makes a carrier apparent."""
_ALPHA, _BETA, _MOVED, _WITH_MARK, _IF_FALSE, _IF_TRUE = range(6)
_LANES = 16
"""The artefacts, and a few more to fill the processor's vectors."""


def compare_reads(
    reads: Reads, marks: Marks, patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel
) -> Floats:
    """Log likelihood ratios, sites by batches by artefacts."""
    if not len(marks.site):  # A VCF's depths are often minima over a block, but for carriers.
        return np.zeros((*fit.error.shape, len(MARKED)))
    batch = model.batch[model.group]
    *counts, pattern = at_cells(marks, *reads, patterns.of_cell)
    alt, depth = (each.astype(float) for each in counts)
    place: Ints = marks.site * len(model.floor) + batch[marks.person]
    # One read says little, and most lone reads are errors, which have marks of their own.
    weight = held.posterior[pattern, 1] * (alt > 1) * (1 - TRUE_CARRIERS)
    marked = compact(marks.alt), compact(marks.rest)
    by_marks = _compare_marks(place, weight, alt, depth - alt, *marked, fit.error.size)

    lot = np.random.default_rng(0).random(len(batch))
    some = np.flatnonzero(lot * np.bincount(batch)[batch] < PEOPLE_FOR_DEPTH)
    order, bounds = by_label(batch[some], len(model.floor))
    copies, homozygous = patterns.by_sex(fit.copies), 1 - held.posterior[:, 1]
    usual = _usual_depths(
        compact(reads.depth), patterns.of_cell, copies, homozygous, model.depth, some[order], bounds
    )
    telling = np.flatnonzero(weight > NEGLIGIBLE)
    person, place, pattern = (column[telling] for column in (marks.person, place, pattern))
    weight, depth = weight[telling], depth[telling]
    scale, cv2 = usual.reshape(2, -1).take(place, axis=1)
    expected = scale * model.depth[person] * copies[pattern]
    weight *= expected >= LEAST_DEPTH
    expected = np.maximum(expected, LEAST_DEPTH)
    excess, variance = np.log(depth / expected), 1 / expected + cv2
    ratio = np.exp((EXTRA_DEPTH * (excess - EXTRA_DEPTH / 2) / variance).clip(max=50)).mean(axis=0)
    ratio /= 1 + ODD_CARRIERS[-1] * (ratio - 1)
    by_depth = sum_by(place, np.log1p(weight * (ratio - 1)), fit.error.size)
    # Half of close paralogues show no further difference. Nor may differences alone decide.
    by_marks[:, -1] = by_depth + (by_depth > 0) * (np.logaddexp(0, by_marks[:, -1]) - np.log(2))
    return by_marks.reshape(*fit.error.shape, -1)


@kernel
def _usual_depths(
    depth: Ints,
    of_cell: Ints,
    copies: Ints,
    homozygous: Floats,
    mean_depth: Floats,
    some: Ints,
    bounds: Ints,
) -> Floats:
    """Homozygotes' depth over their mean: its (mean, cv2 beyond Poisson's) by sites by batches."""
    result = np.zeros((2, len(depth), len(bounds) - 1))
    for site in range(len(depth)):
        for b in range(len(bounds) - 1):
            people = reads = means = vv = vm = mm = 0.0
            for place in range(bounds[b], bounds[b + 1]):
                person = np.uint32(some[np.uint32(place)])
                p = np.uint32(of_cell[site, person])
                w, v, mean = homozygous[p], depth[site, person], mean_depth[person] * copies[p]
                people, reads, means = people + w, reads + w * v, means + w * mean
                vv, vm, mm = vv + w * v * v, vm + w * v * mean, mm + w * mean * mean
            if people > 1 and reads > 0 and means > 0:
                slope = reads / means
                cv2 = max((vv - 2 * slope * vm - reads) / (slope**2 * mm) + 1, 0.0)
                # Few people leave both unsure, and capture is never quite even.
                result[0, site, b], result[1, site, b] = slope, cv2 + 0.01 + 1 / people
    return result


@kernel
def _compare_marks(
    place: Ints,
    weight: Floats,
    alt: Floats,
    rest: Floats,
    of_alt: Ints,
    of_rest: Ints,
    n_places: int,
) -> Floats:
    """Of each cell's alternate and other reads, `of_alt` and `of_rest` have each mark."""
    others = np.zeros((n_places, len(MARKS) + 1))
    for cell in range(len(place)):
        others[place[cell], -1] += rest[cell]
        for mark in range(len(MARKS)):
            others[place[cell], mark] += min(of_rest[cell, mark], rest[cell])
    log_ratio, product = np.zeros((n_places, len(MARKED))), np.ones((n_places, len(MARKED)))
    usual = (others[:, :-1] + 0.5) / (others[:, -1:] + 1)
    # Two beta-binomials with the same alpha + beta, for all artefacts side by side.
    terms = np.ones((_IF_TRUE + 1, _LANES))
    for cell in range(len(place)):
        if weight[cell] <= NEGLIGIBLE:
            continue
        here, x, n = np.uint64(place[cell]), alt[cell], rest[cell]
        reads, worth = min(int(x), MOST_READS), min(n, MOST_READS) + SITE_READS
        for k in range(len(MARKED)):
            mark, has = MARKED[k, 0], MARKED[k, 1]
            rate = (min(of_rest[cell, mark], n) + SITE_READS * usual[here, mark]) / (n + SITE_READS)
            marked = int(of_alt[cell, mark] * reads / x + 0.5)
            rate, terms[_WITH_MARK, k] = (rate, marked) if has else (1 - rate, reads - marked)
            terms[_ALPHA, k], terms[_BETA, k] = worth * rate, worth * (1 - rate)
            terms[_MOVED, k] = PURITY[k] * terms[_BETA, k]
        for k in range(_LANES):
            terms[_IF_FALSE, k] = terms[_IF_TRUE, k] = 1.0
        for j in range(reads):
            for k in range(_LANES):
                alpha, beta, moved, past = (
                    terms[_ALPHA, k],
                    terms[_BETA, k],
                    terms[_MOVED, k],
                    j - terms[_WITH_MARK, k],
                )
                true = alpha + j if past < 0 else beta + past
                terms[_IF_FALSE, k] *= true + (moved if past < 0 else -moved)
                terms[_IF_TRUE, k] *= true
        for k in range(len(MARKED)):
            if_false, if_true = terms[_IF_FALSE, k], terms[_IF_TRUE, k]
            ratio = if_false / (if_true + ODD_CARRIERS[MARKED[k, 0]] * (if_false - if_true))
            product[here, k] *= 1 + weight[cell] * (ratio - 1)
            if not 1e-200 < product[here, k] < 1e200:  # A logarithm for each would be slow.
                log_ratio[here, k] += math.log(product[here, k])
                product[here, k] = 1.0
    return log_ratio + np.log(product)
