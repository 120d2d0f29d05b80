"""The usual analysis, for comparison: call genotypes, count carriers, apply Fisher's test."""

import numpy as np

from readtrend.arrays import Bools, Floats, Ints
from readtrend.ps4.counts import Counts
from readtrend.ps4.tails import fisher_p


def hard_call_p(carriers: Ints | Floats, case: Bools) -> Floats:
    """Fisher's p for each row of (control, case) counts of called carriers."""
    controls, cases = np.bincount(case, minlength=2)
    ones = np.ones(len(carriers))
    return fisher_p(
        Counts(carriers[:, 1] * ones, cases * ones, carriers[:, 0] * ones, controls * ones)
    )
