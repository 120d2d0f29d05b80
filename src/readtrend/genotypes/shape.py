"""Estimate a batch's allele balance and overdispersion.

Only cells whose site other people have shown to vary are used. A site that was found through
one person's reads would make that person's balance look better than it is. One minor read is
not told from none: such cells are mostly errors, and the error rates were fitted to them.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import KINDS, Bools, Floats, Ints, sum_by, take
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import (
    BALANCE,
    BALANCE_SPREAD,
    ERROR_CV2,
    ERROR_SPREAD,
    ReadModel,
    chances,
    empty_tables,
    error_spread,
    fill_table,
)
from readtrend.genotypes.site_fit import HeldOut, SiteFit

USUAL_SHAPE = np.array([[0.48, 0.005, 0.002, 0.1], *[[0.45, 0.01, 0.005, 0.1]] * 2])
"""What each kind of site is taken to be like until the data say otherwise."""
LOWEST_SHAPE = np.array([0.2, 0.001, 0.0005, 0.01])
HIGHEST_SHAPE = np.array([0.7, 0.1, 0.1, 20.0])
PRIOR_SD = np.array([0.12, 0.5, 2.0, 2.0, 0.5, 1.0])
"""Of the logs of the shape, and of two nuisance factors on the frequencies."""
MAX_STEPS = 10


class Cells(NamedTuple):
    """Cells that are nearly alike, counted together. Those with the same tables are adjacent."""

    kind: Ints
    batch: Ints
    flipped: Bools
    error: Floats
    error_cv2: Floats
    depth: Ints
    minor: Ints
    prior: Floats
    scarcity: Floats
    """1 / the number of carriers that the prior stands for."""
    people: Floats


def established_cells(
    patterns: Patterns, fit: SiteFit, held_out: HeldOut, usable: Bools, model: ReadModel
) -> Cells:
    """Gather what the other people of a varying site predict for each cell, and what it shows."""
    cells = Cells(
        fit.kind[patterns.site],
        model.batch[patterns.group],
        fit.flipped[patterns.site],
        held_out.error,
        held_out.error_cv2,
        patterns.depth,
        np.where(patterns.minor > 1, patterns.minor, 0),
        held_out.prior,
        1 / np.maximum((1 - held_out.prior[:, 0]) * len(model.group), 1),
        patterns.people,
    )
    return _merge(take(cells, usable))


def fit_shape(cells: Cells, start: Floats, kind: int, floor: Ints) -> Floats:
    """Maximise the likelihood of one batch's cells, under a weak prior, by Fisher scoring."""
    if not len(cells.people):
        return start
    cells, floor = _merge(cells), np.maximum(floor, 2)
    centre = np.log([*USUAL_SHAPE[kind], 1, 1])
    lowest, highest = np.log([[*LOWEST_SHAPE, 0.05, 0.01], [*HIGHEST_SHAPE, 20, 20]])

    def each(logs: Floats) -> Floats:
        return _log_likelihoods(cells, np.exp(logs), floor)

    def objective(logs: Floats) -> float:
        return float(cells.people @ each(logs) - np.sum(((logs - centre) / PRIOR_SD) ** 2) / 2)

    logs = np.log([*start, 1, 1])
    best = objective(logs)
    for _ in range(MAX_STEPS):
        scores = (np.array([each(logs + nudge) for nudge in 1e-3 * np.eye(6)]) - each(logs)) / 1e-3
        slope = scores @ cells.people - (logs - centre) / PRIOR_SD**2
        stuck = np.where(slope > 0, logs >= highest, logs <= lowest)
        information = scores * cells.people @ scores.T + np.diag(PRIOR_SD**-2.0 + 1e12 * stuck)
        step = np.linalg.solve(information, slope)
        tries = [(logs + length * step).clip(lowest, highest) for length in (0, 0.25, 1, 3)]
        values = [best, *map(objective, tries[1:])]
        logs, gain, best = tries[np.argmax(values)], max(values) - best, max(values)
        if gain < 0.1:
            break
    return np.exp(logs[:4])


def _merge(cells: Cells) -> Cells:
    def level(values: Floats, per_doubling: int) -> Ints:
        return np.asarray(-np.log2(values.clip(1e-9, 16) / 16) * per_doubling, dtype=np.int64)

    def means(key: Ints, *columns: Floats) -> list[Floats]:
        return [sum_by(key, cells.people * c) / sum_by(key, cells.people) for c in columns]

    tables = (cells.batch * len(KINDS) + cells.kind) * 2 + cells.flipped
    tables = (tables * 256 + level(cells.error, 2)) * 256 + level(cells.error_cv2, 1)
    key = ((tables * 256 + cells.depth) * 256 + cells.minor) * 256 + level(cells.prior[:, 1], 1)
    _, first, merged = np.unique(key, return_index=True, return_inverse=True)
    same_tables = np.unique(tables, return_inverse=True)[1]
    error, cv2 = (m[same_tables[first]] for m in means(same_tables, cells.error, cells.error_cv2))
    return take(cells, first)._replace(
        error=error,
        error_cv2=cv2,
        prior=np.column_stack(means(merged, *cells.prior.T)),
        scarcity=means(merged, cells.scarcity)[0],
        people=sum_by(merged, cells.people),
    )


@kernel
def _log_likelihoods(cells: Cells, shape: Floats, floor: Ints) -> Floats:
    """The nuisance factors let a batch have more or fewer carriers without bending its shape."""
    tables, result = empty_tables(2), np.empty(len(cells.people))
    deepest, rare = cells.depth.max(), math.log(shape[5])
    for c in range(len(cells.people)):
        if (
            c == 0
            or cells.error[c] != cells.error[c - 1]
            or cells.flipped[c] != cells.flipped[c - 1]
        ):
            balance = 1 - shape[BALANCE] if cells.flipped[c] else shape[BALANCE]
            error, cv2 = cells.error[c], cells.error_cv2[c]
            spread = error_spread(error, cv2, shape[ERROR_SPREAD], shape[ERROR_CV2])
            fill_table(tables, 0, error, spread, deepest)
            fill_table(tables, 1, balance, shape[BALANCE_SPREAD], deepest)
        v, x = cells.depth[c], cells.minor[c]
        joint, scale, enrichment = 0.0, 0.0, shape[4] * math.exp(rare * cells.scarcity[c])
        for genotype, likelihood in enumerate(chances(tables, 0, v, x, floor[v])):
            prior = cells.prior[c, genotype] * (1.0, enrichment, enrichment**2)[genotype]
            joint += prior * likelihood
            scale += prior
        result[c] = math.log(joint / scale)
    return result
