"""Genotypes as a simple caller would give them, for comparison."""

import math

import numpy as np

from readtrend.arrays import Bools, Reads

ERROR = 0.005
PRIOR = 0.001


def called(reads: Reads) -> Bools:
    """Where a heterozygote is likelier than errors, at a fixed prior and error rate."""
    per_alt, per_read = math.log((1 - ERROR) / ERROR), math.log(2 * (1 - ERROR))
    return reads.alt * np.float32(per_alt) - reads.depth * np.float32(per_read) > -math.log(PRIOR)
