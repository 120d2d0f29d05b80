"""Principal components of ancestry, from genotypes of unequal precision.

The model is E[dosage] = mean + loadings @ scores, fitted by weighted least squares. Each round
takes the singular vectors of the fit plus its weighted residuals, scaled so that everybody's
noise is alike. Depth then makes no component, and noise alone stays below a known edge.
"""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, sum_by
from readtrend.people.markers import Markers

MOST_COMPONENTS = 20
MOST_ROUNDS, TOLERANCE = 12, 0.003
KRYLOV_STEPS = 7
STRETCHES = 20
TECHNICAL_FST = 0.002
"""Batches that differ by less, in a way that is not seen within them, differ by technique."""


class Ancestry(NamedTuple):
    """The fitted model. The squared distance between two populations' scores is about 4 Fst."""

    mean: Floats
    loadings: Floats
    """Markers by components."""
    scores: Floats
    """Components by people."""
    variance: Floats
    """Of each component, as a multiple of that of noise."""
    edge: float
    """The most variance that noise gives a component."""
    independent: float
    """The number of unlinked markers that would leave as much chance likeness between people."""
    reliability: Floats
    """Each person's mean weight."""
    unrelated: Bools
    """The people whom it was learnt from."""
    settled: bool = True

    def expected(self, rows: slice, people: Ints | slice = slice(None)) -> Floats:
        """Twice the allele frequency that suits each person, markers by people."""
        return self.mean[rows, None] + self.loadings[rows] @ self.scores[:, people]

    def leverage(self) -> Floats:
        """The share of each person's expectation that comes from their own reads."""
        design = np.vstack([np.ones_like(self.reliability), self.scores])
        basis = np.linalg.qr((design * np.sqrt(self.reliability * self.unrelated)).T)[0]
        return np.asarray((basis**2).sum(axis=1).clip(max=0.5))


def one_population(markers: Markers) -> Ancestry:
    """The model with no component, and no linkage."""
    n_markers, n_people = markers.calls.cells.shape
    weight = sum(markers.calls.weighted(rows)[1].sum(axis=0) for rows in markers.calls.blocks())
    return Ancestry(
        mean=2 * markers.frequency.astype(np.float32),
        loadings=np.zeros((n_markers, 0), np.float32),
        scores=np.zeros((0, n_people), np.float32),
        variance=np.zeros(0),
        edge=1.0,
        independent=n_markers,
        reliability=np.asarray(weight) / max(n_markers, 1),
        unrelated=np.ones(n_people, bool),
    )


def fit_ancestry(markers: Markers, start: Ancestry, unrelated: Bools, fewest: int = 0) -> Ancestry:
    """Learn the components that stand out, or at least `fewest`, from the `unrelated` people."""
    model, n_people = start._replace(unrelated=unrelated), unrelated.sum()
    spread = _spread(markers)[:, None]
    working = np.empty(markers.calls.cells.shape, np.float32)
    for _ in range(MOST_ROUNDS):
        mean, gain = _fill_with_residuals(working, markers, model)
        independent = _independent_markers(working, unrelated)
        for rows in markers.calls.blocks():
            working[rows] += (model.loadings[rows] / spread[rows]) @ (model.scores * gain)
        variance, axes = _leading_axes(working, unrelated, max(fewest, MOST_COMPONENTS))

        # Marchenko and Pastur's edge, with room for Tracy and Widom's fluctuations about it.
        room = 1.05 + 2 * min(n_people, independent) ** (-2 / 3)
        edge = (1 + room * np.sqrt(n_people / independent)) ** 2
        strength = variance * _genome_wide_share(axes)
        kept = np.argsort(-strength)[: max(fewest, (strength > edge).sum())]
        axes, variance = axes[:, kept], variance[kept]
        settled = len(kept) <= len(model.variance) and bool(
            abs(variance.sum() - model.variance[: len(kept)].sum()) <= TOLERANCE * variance.sum()
        )
        size = np.float32(np.sqrt(len(axes)))
        loadings, scores = axes * spread * size, axes.T @ working / (gain * size)
        model = Ancestry(
            mean,
            loadings,
            scores,
            variance,
            edge,
            independent,
            start.reliability,
            unrelated,
            settled,
        )
        if settled:
            break
    return model


def components(markers: Markers, model: Ancestry) -> tuple[Floats, Floats]:
    """Scores, people by components, less those of technique; and the share of each that is real.

    The scores are turned to the axes of their variation within batches. An axis that varies only
    between batches is ancestry if most markers differ along it, and by enough.
    """
    unrelated = model.unrelated
    group, scores = markers.calls.group[unrelated], model.scores[:, unrelated].T
    scaled = scores * np.sqrt(model.variance / (scores**2).sum(axis=0))
    within = scaled - _group_means(scaled, group)
    variance_within, turn = np.linalg.eigh(within.T @ within)
    variance = model.variance @ turn**2
    loadings = model.loadings / _spread(markers)[:, None] @ turn
    typical = np.median(loadings**2, axis=0) / 0.455  # The median of chi-squared.
    by_most_markers = variance * typical - len(group) * TECHNICAL_FST
    between_batches = variance_within < np.minimum(model.edge, 2 / 3 * variance)
    technical = between_batches & (by_most_markers < model.edge)

    turned = model.scores.T @ turn[:, ~technical]
    spread, principal = np.linalg.eigh(turn[:, ~technical].T * model.variance @ turn[:, ~technical])
    ordered = turned @ principal[:, ::-1]
    sign = np.where((ordered[unrelated] ** 3).sum(axis=0) < 0, -1, 1)
    return ordered * sign, np.maximum(1 - model.edge / spread[::-1], 0)


def _spread(markers: Markers) -> Floats:
    return np.sqrt(2 * markers.frequency * (1 - markers.frequency), dtype=np.float32)


def _group_means(values: Floats, group: Ints) -> Floats:
    means = [sum_by(group, column) / np.bincount(group).clip(1) for column in values.T]
    return np.reshape(means, (values.shape[1], group.max() + 1)).T[group]


def _fill_with_residuals(
    working: Floats, markers: Markers, model: Ancestry
) -> tuple[Floats, Floats]:
    """Write weighted residuals of unit length. Return better means, and each person's gain."""
    unrelated = model.unrelated
    mean, spread, counted = model.mean.copy(), _spread(markers), unrelated.astype(np.float32)
    squares = np.zeros(len(unrelated))
    for rows in markers.calls.blocks():
        residual, weight = markers.calls.weighted(rows)
        residual -= model.expected(rows)
        shift = (weight * residual) @ counted / (weight @ counted + 1e-6)
        mean[rows] += shift
        working[rows] = weight * (residual - shift[:, None]) / spread[rows, None]
        squares += np.einsum("ij,ij->j", working[rows], working[rows])
    # A fit takes up some of the noise of the people whom it was learnt from.
    length = np.sqrt(squares / (1 - model.leverage()))
    # The floors keep a few people from drawing a component to themselves, and somebody with next
    # to no reads from being placed far out by noise.
    reliability = np.maximum(
        model.reliability, 0.04 * np.median(model.reliability[unrelated]) + 1e-6
    )
    usual = np.sqrt(reliability) * np.median((length / np.sqrt(reliability))[unrelated])
    length = np.maximum(length, 0.9 * usual + 1e-6)
    working /= length.astype(np.float32)
    return mean, (reliability / length).astype(np.float32)


def _independent_markers(residuals: Floats, unrelated: Bools) -> float:
    """The variance of the correlation between two people is one over this number."""
    people = np.flatnonzero(unrelated)
    some = residuals[:, people[:: len(people) // 400 + 1]]
    correlation = (some.T @ some)[np.triu_indices(some.shape[1], 1)]
    distance = np.abs(correlation - np.median(correlation))
    strangers = correlation[distance <= 6 * np.median(distance)]  # Four standard deviations.
    return float(1 / max(strangers.var(), 1 / len(residuals)))


def _leading_axes(working: Floats, people: Bools, number: int) -> tuple[Floats, Floats]:
    """The largest squared singular values of these people's columns, with their left vectors.

    A block Krylov iteration needs few passes over the matrix, and no matrix of people by people.
    """
    number = min(number, len(working), people.sum() - 1)
    block: Floats = np.random.default_rng(0).standard_normal((len(people), number), np.float32)
    basis, images = np.zeros((people.sum(), 0), np.float32), []
    for _ in range(min(KRYLOV_STEPS, -(-people.sum() // number))):
        wider = np.linalg.qr(np.hstack([basis, block[people]]))[0][:, basis.shape[1] :]
        basis = np.hstack([basis, wider])
        block = np.zeros((len(people), wider.shape[1]), np.float32)
        block[people] = wider
        images.append(working @ block)
        block = working.T @ images[-1]
    image = np.hstack(images)
    variance, mixture = np.linalg.eigh((image.T @ image).astype(float))
    variance, mixture = variance[::-1][:number].clip(1e-9), mixture[:, ::-1][:, :number]
    return variance, image @ (mixture / np.sqrt(variance)).astype(np.float32)


def _genome_wide_share(axes: Floats) -> Floats:
    """What is left of each axis if every stretch of markers weighs only as the median one does."""
    stretches = np.array_split(axes**2, np.clip(len(axes) // 10, 2, STRETCHES))
    weights = [stretch.mean(axis=0) * len(axes) for stretch in stretches]
    return np.asarray(np.quantile(weights, 0.5, axis=0, method="lower")).clip(max=1)
