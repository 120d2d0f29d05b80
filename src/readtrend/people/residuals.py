"""What is left of each person's genotypes once their ancestry is allowed for."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats
from readtrend.people.ancestry import Ancestry
from readtrend.people.markers import Markers


class Residuals(NamedTuple):
    """A spread is a person's residual variance over their heterozygosity: (1 + F) / (1 - F)."""

    profile: Floats
    """Weighted residuals, markers by people. Each person's are of unit length."""
    reliability: Floats
    spread: Floats
    """With the reads' noise taken to be in proportion, as the weights take it."""
    true_spread: Floats
    """Free of the reads' noise."""
    inbreeding: Floats


def residuals_of(markers: Markers, ancestry: Ancestry) -> Residuals:
    calls, variance = markers.calls, 2 * markers.frequency * (1 - markers.frequency)
    profile = np.empty(calls.cells.shape, np.float32)
    squares, weights, squared_weights, heterozygous, seen = np.full((5, len(calls.group)), 1e-9)
    for rows in calls.blocks():
        dosage, weight = calls.weighted(rows)
        profile[rows] = weight * (dosage - ancestry.expected(rows))
        squares += np.einsum("ij,ij->j", profile[rows], profile[rows])
        usual = variance[rows].astype(np.float32)
        weights += usual @ weight
        squared_weights += usual @ weight**2
        is_heterozygous = calls.heterozygous.take(calls.cells[rows])
        heterozygous += np.nansum(weight * is_heterozygous, axis=0)
        seen += usual @ (weight * ~np.isnan(is_heterozygous))
    profile /= np.sqrt(squares, dtype=np.float32)

    def without_noise(spread: Floats) -> Floats:
        return np.asarray(1 + (spread - 1) * weights / squared_weights)

    spread = squares / weights / (heterozygous / seen).clip(0.01)
    unfitted = without_noise(spread / (1 - ancestry.leverage())).clip(0)
    inbreeding = np.where(seen > 1, (unfitted - 1) / (unfitted + 1), np.nan)
    return Residuals(profile, weights / variance.sum(), spread, without_noise(spread), inbreeding)
