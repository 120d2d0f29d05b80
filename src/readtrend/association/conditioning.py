"""A known variant as a covariate."""

import numpy as np

from readtrend.arrays import Floats, sum_by
from readtrend.association.null_model import NullModel
from readtrend.genotypes.evidence import ALLELES, CARRIER, Evidence

REACH = 1_000_000
"""Genes within this many bases of the variant are adjusted for it."""
LARGEST_EFFECT = 3.0


def imputed_dosage(evidence: Evidence, site: int, null: NullModel) -> Floats:
    """Each person's minor alleles, given their reads and their trait.

    Posteriors that ignore the trait understate the variant's effect in shallow reads, and would
    leave the rest of it to its neighbours.
    """
    here = evidence.cells.site == site
    person, value = evidence.cells.person[here], evidence.cells.value[here].astype(float)
    dosage = sum_by(person, value[:, ALLELES], len(null.risk))
    centred = dosage - np.average(dosage, weights=null.variance)
    effect = null.residual @ centred / (null.variance @ centred**2 + 1e-9)
    odds = np.exp(effect.clip(-LARGEST_EFFECT, LARGEST_EFFECT) * null.residual[person])
    two = value[:, ALLELES] - value[:, CARRIER]
    none, one, two = 1 - value[:, CARRIER], (value[:, CARRIER] - two) * odds, two * odds**2
    dosage[person] = (one + 2 * two) / (none + one + two)
    return dosage
