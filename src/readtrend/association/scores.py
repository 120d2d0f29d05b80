"""Each site's score, U = sum over people of r (c - q).

E[c - q] = S (pi - q), so U has mean 0 if the residuals r are orthogonal to S Z, whatever q is and
however pi goes with the covariates Z. Each site therefore gets residuals of its own:

    r = w (y - mu) - v Z b

The weight w of an arm is inverse to its mean sensitivity, and b removes what is left.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, blocks, sum_by
from readtrend.association.null_model import NullModel
from readtrend.compiled import kernel
from readtrend.genotypes.evidence import Signal

SD, SD_CHANCE, REPORTED, CALLED = range(4)
"""The columns of `Scores.cells`."""
NOISE = 0.01
"""Variance added to each score, in carriers, so that traces of evidence cannot reach a verdict."""


class Scores(NamedTuple):
    """Of sites, or of sums over sites, each with the people who contribute to it."""

    score: Floats
    unlisted: Floats
    """Expected carriers among everybody else, scores by arms."""
    start: Ints
    """Each score's first cell, and the end of the last."""
    person: Ints
    cells: Floats
    """The standard deviation of the person's term; that times its chance of falling in a case; and
    how many variants they carry by the reported posteriors, and by hard calls."""
    noise: float = NOISE

    @property
    def of_cell(self) -> Ints:
        return np.repeat(np.arange(len(self.score)), np.diff(self.start))

    @property
    def listed(self) -> Floats:
        """Variants that the people in the cells are expected to carry."""
        return sum_by(self.of_cell, self.cells[:, REPORTED], len(self.score))


class Sets(NamedTuple):
    """Sets of sites."""

    start: Ints
    """Each set's first member, and the end of the last."""
    site: Ints

    @classmethod
    def of(cls, label: Ints, chosen: Bools, n_sets: int) -> "Sets":
        """Put each chosen site in the set of its label."""
        site = np.flatnonzero(chosen)
        site = site[np.argsort(label[site], kind="stable")]
        return cls(np.searchsorted(label[site], np.arange(n_sets + 1)), site)

    @classmethod
    def without_each(cls, n_sites: int, left_out: Ints) -> "Sets":
        """For each of `left_out`, all the other sites."""
        site = np.nonzero(np.arange(n_sites) != left_out[:, None])[1]
        return cls(np.arange(len(left_out) + 1) * (n_sites - 1), site.copy())

    @property
    def size(self) -> Ints:
        return np.diff(self.start)

    @property
    def of_member(self) -> Ints:
        return np.repeat(np.arange(len(self.size)), self.size)

    def total(self, values: Floats | Ints | Bools) -> Floats:
        """Add up a value of each site."""
        return sum_by(self.of_member, values[self.site].astype(float), len(self.size))

    def run(self, first: int, most: int) -> "Sets":
        """Some consecutive sets."""
        start = self.start[first : first + most + 1]
        return Sets(start - start[0], self.site[start[0] : start[-1]])

    def members(self, number: int) -> Ints:
        return self.site[self.start[number] : self.start[number + 1]]


def score_sites(signal: Signal, null: NullModel) -> Scores:
    """Score every site against a trait."""
    weight, slope, expected = _site_residuals(signal, null)
    listed = slice(None) if null.present.all() else null.present[signal.person]
    site, person = signal.site[listed], signal.person[listed].astype(np.int64)
    start = np.searchsorted(site, np.arange(len(expected) + 1, dtype=site.dtype))
    value, position = signal.value[listed], signal.position[listed]
    counted = signal.reported[listed], signal.called[listed]
    observed, cells = _score_cells(start, person, value, position, *counted, weight, slope, null)
    return Scores(observed - expected, signal.unlisted @ null.strata.people.T, start, person, cells)


def _site_residuals(signal: Signal, null: NullModel) -> tuple[Floats, Floats, Floats]:
    """w and b under each site's lowest and highest prior, and the score of its baseline."""
    strata, (n_sites, _, n_strata) = null.strata, signal.sensitivity.shape
    n_columns = null.covariates.shape[1]
    weight, slope = np.ones((2 * n_sites, 2)), np.empty((2 * n_sites, n_columns))
    for rows in blocks(2 * n_sites, 8 * (n_strata + n_columns**2)):
        s = signal.sensitivity.reshape(-1, n_strata)[rows].T.astype(float, order="C")
        if null.binary:
            seen = strata.residual / strata.residual.sum(axis=1, keepdims=True) @ s + 1e-12
            people = strata.people.sum(axis=1)
            weight[rows] = (seen[::-1] / (people / people.sum() @ seen)).T
        left = np.sum(strata.moment.swapaxes(1, 2) @ s * weight[rows].T[:, None], axis=0)
        # The ridge keeps b small where no stratum with reads tells a covariate's effect.
        gram = np.tensordot(strata.gram, s + (1e-3 * s.max(axis=0) + 1e-12), (0, 0))
        slope[rows] = _solve_side_by_side(gram, left).T

    # Whoever is not listed is judged by all the carriers, and so by the highest prior.
    weight, slope = weight.reshape(n_sites, 2, 2), slope.reshape(n_sites, 2, n_columns)
    residuals = weight[:, 1] @ strata.residual - slope[:, 1] @ strata.covariates.T
    return weight, slope, np.einsum("sk,sk->s", signal.baseline, residuals)


@kernel
def _solve_side_by_side(gram: Floats, b: Floats) -> Floats:
    """Gauss's elimination, in place, of positive definite systems that lie along the last axis.

    LAPACK takes them one by one, which is several times slower.
    """
    size, n = b.shape
    factor = np.empty(n)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            for k in range(n):
                factor[k] = gram[pivot, row, k] / gram[pivot, pivot, k]
                b[row, k] -= factor[k] * b[pivot, k]
            for column in range(row, size):
                for k in range(n):
                    gram[row, column, k] -= factor[k] * gram[pivot, column, k]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            for k in range(n):
                b[row, k] -= gram[row, column, k] * b[column, k]
        for k in range(n):
            b[row, k] /= gram[row, row, k]
    return b


@kernel
def _score_cells(
    start: Ints,
    person: Ints,
    value: Floats,
    position: Floats,
    reported: Floats,
    called: Bools,
    weight: Floats,
    slope: Floats,
    null: NullModel,
) -> tuple[Floats, Floats]:
    """Each site's sum of r c, and its cells.

    A term is a loss in a control and a gain in a case, with the chance that makes its mean 0.
    """
    observed, cells = np.zeros(len(weight)), np.empty((len(person), 4))
    for s in range(len(weight)):
        for cell in range(start[s], start[s + 1]):
            i, high, low = person[cell], position[cell], 1 - position[cell]
            control = low * weight[s, 0, 0] + high * weight[s, 1, 0]
            case = low * weight[s, 0, 1] + high * weight[s, 1, 1]
            shift = 0.0
            for column in range(slope.shape[2]):
                b = low * slope[s, 0, column] + high * slope[s, 1, column]
                shift += null.variance[i] * null.covariates[i, column] * b
            r = (case if null.arm[i] else control) * null.residual[i] - shift
            loss = gain = 1.0
            if null.binary:
                loss, gain = control * null.risk[i], case * (1 - null.risk[i])
                # A linear shift must not make either arm look impossible.
                loss, gain = max(loss + shift, loss / 2), max(gain - shift, gain / 2)
            observed[s] += value[cell] * r
            cells[cell, SD] = value[cell] * math.sqrt(loss * gain)
            cells[cell, SD_CHANCE] = cells[cell, SD] * loss / (loss + gain)
            cells[cell, REPORTED], cells[cell, CALLED] = reported[cell], called[cell]
    return observed, cells


def pool(scores: Scores, sets: Sets, weight: Floats | None = None) -> Scores:
    """One score for each set: the sum over its members, each with a weight."""
    weight = np.ones(len(sets.site)) if weight is None else weight.astype(float)
    score = sum_by(sets.of_member, weight * scores.score[sets.site], len(sets.size))
    unlisted = np.column_stack([sets.total(arm) for arm in scores.unlisted.T])
    cells = _pool_cells(scores, sets, weight, scores.person.max(initial=0) + 1)
    return Scores(score, unlisted, *cells, scores.noise)


@kernel
def _pool_cells(
    scores: Scores, sets: Sets, weight: Floats, n_people: int
) -> tuple[Ints, Ints, Floats]:
    most = 0
    for site in sets.site:
        most += scores.start[site + 1] - scores.start[site]
    start, person, cells = np.zeros_like(sets.start), np.empty(most, np.int64), np.zeros((most, 4))
    place = np.full(n_people, -1)
    count = 0
    for number in range(len(start) - 1):
        for member in range(sets.start[number], sets.start[number + 1]):
            site = sets.site[member]
            for cell in range(scores.start[site], scores.start[site + 1]):
                i = scores.person[cell]
                if place[i] < start[number]:
                    place[i], person[count], count = count, i, count + 1
                for column in range(4):
                    factor = weight[member] if column <= SD_CHANCE else 1.0
                    cells[place[i], column] += factor * scores.cells[cell, column]
        start[number + 1] = count
    return start, person[:count], cells[:count]


def join_scores(parts: list[Scores]) -> Scores:
    """The scores of several parts, one after another."""
    score, unlisted, _, person, cells = map(np.concatenate, [*zip(*parts, strict=True)][:-1])
    sizes = np.concatenate([[0], *(np.diff(part.start) for part in parts)])
    return Scores(score, unlisted, np.cumsum(sizes), person, cells, parts[0].noise)
