"""The usual analysis, for comparison: call genotypes, count carriers, apply Fisher's test."""

import math

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads
from readtrend.ps4.counts import Counts
from readtrend.ps4.tails import fisher_p

ERROR = 0.005
PRIOR = 0.001


def called(reads: Reads) -> Bools:
    """Where a heterozygote is likelier than errors, at a fixed prior and error rate."""
    per_alt, per_read = math.log((1 - ERROR) / ERROR), math.log(2 * (1 - ERROR))
    return reads.alt * np.float32(per_alt) - reads.depth * np.float32(per_read) > -math.log(PRIOR)


def hard_call_p(carriers: Ints, case: Bools) -> Floats:
    """Fisher's p for each row of (control, case) counts of called carriers."""
    controls, cases = np.bincount(case, minlength=2)
    ones = np.ones(len(carriers))
    return fisher_p(
        Counts(carriers[:, 1] * ones, cases * ones, carriers[:, 0] * ones, controls * ones)
    )
