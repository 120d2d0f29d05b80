"""SKAT and CMAT of a set of sites, under either model."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats
from readtrend.association.cmat import cmat
from readtrend.association.design import Design
from readtrend.association.skat import beta_weights, skat
from readtrend.genotypes.evidence import Evidence


class SkatCmat(NamedTuple):
    """The two p-values."""

    skat_p: float = np.nan
    cmat_p: float = np.nan


def skat_cmat(evidence: Evidence, design: Design, weights: Floats, *, published: bool) -> SkatCmat:
    """Where `weights` is NaN, SKAT takes Beta(1, 25) and CMAT takes 1."""
    default = np.isnan(weights)
    skat_weights = np.where(default, beta_weights(evidence.totals.frequency), weights)
    return SkatCmat(
        skat(evidence, design, skat_weights, asymptotic=published),
        cmat(evidence, design, np.where(default, 1.0, weights), permute=published),
    )
