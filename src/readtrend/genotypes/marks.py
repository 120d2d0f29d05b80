"""What tells a heterozygote's alternate reads from an artefact's, other than their share.

An artefact's nearly all have some mark, whatever the same person's other reads have. Or they come
on top of the person's usual depth, where a true allele takes half of it.
"""

import math

import numpy as np

from readtrend.arrays import MARKS, Floats, Ints, Marks, Reads, sum_by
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
EXTRA_DEPTH = np.log([1.5, 2.0])
"""From one copy of a paralogue, and from two."""
PEOPLE_FOR_DEPTH = 200
"""Of a larger batch, drawn at random."""
NEGLIGIBLE = 1e-4
LEAST_DEPTH = 8
"""Below this, it is depth that makes a carrier apparent."""


def compare_reads(
    reads: Reads, marks: Marks, patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel
) -> Floats:
    """Log likelihood ratios, sites by batches by artefacts."""
    if not len(marks.site):  # A VCF's depths are often minima over a block, but for carriers.
        return np.zeros((*fit.error.shape, len(MARKED)))
    cell, batch = (marks.site, marks.person), model.batch[model.group]
    *counts, pattern = at_cells(marks, *reads, patterns.of_cell)
    alt, depth = (each.astype(float) for each in counts)
    place: Ints = marks.site * len(model.floor) + batch[marks.person]
    # One read says little, and most lone reads are errors, which have marks of their own.
    weight = held.posterior[pattern, 1] * (alt > 1) * (1 - TRUE_CARRIERS)
    marked = compact(marks.alt), compact(marks.rest)
    by_marks = _compare_marks(place, weight, alt, depth - alt, *marked, fit.error.size)

    lot = np.random.default_rng(0).random(len(batch))
    some = np.flatnonzero(lot * np.bincount(batch)[batch] < PEOPLE_FOR_DEPTH)
    usual = _usual_depths(compact(reads.depth), some, patterns, fit, held, model)
    telling = np.flatnonzero(weight > NEGLIGIBLE)
    site, person, place, pattern = (column[telling] for column in (*cell, place, pattern))
    weight, depth = weight[telling], depth[telling]
    scale, cv2 = usual.reshape(2, -1)[:, place]
    expected = scale * model.depth[person] * fit.copies[site, patterns.male[pattern]]
    weight *= expected >= LEAST_DEPTH
    expected = np.maximum(expected, LEAST_DEPTH)
    excess, variance = np.log(depth / expected)[:, None], (1 / expected + cv2)[:, None]
    ratio = np.exp((EXTRA_DEPTH * (excess - EXTRA_DEPTH / 2) / variance).clip(max=50)).mean(axis=1)
    ratio /= 1 + ODD_CARRIERS[-1] * (ratio - 1)
    by_depth = sum_by(place, np.log1p(weight * (ratio - 1)), fit.error.size)
    # Half of close paralogues show no further difference. Nor may differences alone decide.
    by_marks[:, -1] = by_depth + (by_depth > 0) * (np.logaddexp(0, by_marks[:, -1]) - np.log(2))
    return by_marks.reshape(*fit.error.shape, -1)


@kernel
def _usual_depths(
    depth: Ints, some: Ints, patterns: Patterns, fit: SiteFit, held: HeldOut, model: ReadModel
) -> Floats:
    """Homozygotes' depth over their mean: its (mean, cv2 beyond Poisson's) by sites by batches."""
    result = np.zeros((2, len(depth), len(model.floor)))
    for site in range(len(depth)):
        sums = np.zeros((len(model.floor), 6))
        for person in some:
            p, b = patterns.of_cell[site, person], model.batch[model.group[person]]
            w, v = 1 - held.posterior[p, 1], float(depth[site, person])
            mean = model.depth[person] * fit.copies[site, patterns.male[p]]
            for k, term in enumerate((1.0, v, mean, v * v, v * mean, mean * mean)):
                sums[b, k] += w * term
        for b in range(len(sums)):
            people, reads, means, vv, vm, mm = sums[b]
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
    for cell in range(len(place)):
        if weight[cell] <= NEGLIGIBLE:
            continue
        here, x, n = place[cell], alt[cell], rest[cell]
        reads, worth = min(int(x), MOST_READS), min(n, MOST_READS) + SITE_READS
        for artefact in range(len(MARKED)):
            mark, has = MARKED[artefact, 0], MARKED[artefact, 1]
            usual = (others[here, mark] + 0.5) / (others[here, -1] + 1)
            rate = (min(of_rest[cell, mark], n) + SITE_READS * usual) / (n + SITE_READS)
            marked = int(of_alt[cell, mark] * reads / x + 0.5)
            rate, marked = (rate, marked) if has else (1 - rate, reads - marked)
            # Two beta-binomials with the same alpha + beta.
            alpha, beta, if_false, if_true = worth * rate, worth * (1 - rate), 1.0, 1.0
            moved = PURITY[artefact] * beta
            for j in range(reads):
                true = alpha + j if j < marked else beta + j - marked
                if_false *= true + (moved if j < marked else -moved)
                if_true *= true
            ratio = if_false / (if_true + ODD_CARRIERS[mark] * (if_false - if_true))
            product[here, artefact] *= 1 + weight[cell] * (ratio - 1)
            if not 1e-200 < product[here, artefact] < 1e200:  # A logarithm for each would be slow.
                log_ratio[here, artefact] += math.log(product[here, artefact])
                product[here, artefact] = 1.0
    return log_ratio + np.log(product)
