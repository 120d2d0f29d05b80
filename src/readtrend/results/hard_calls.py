"""The usual analysis, for comparison: call genotypes, count carriers, apply Fisher's test."""

import numpy as np

from readtrend.arrays import Bools, Floats, Ints
from readtrend.ps4.counts import Counts
from readtrend.ps4.tails import fisher_p


def hard_call_p(carriers: Ints | Floats, case: Bools) -> Floats:
    """Fisher's p for each row of (control, case) counts of called carriers."""
    (in_controls, in_cases), (controls, cases) = carriers.T * 1.0, np.bincount(case, minlength=2)
    return fisher_p(
        Counts(*np.broadcast_arrays(in_cases, 1.0 * cases, in_controls, 1.0 * controls))
    )
