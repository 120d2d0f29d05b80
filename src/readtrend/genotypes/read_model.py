"""How reads arise from a genotype.

Of a person's v reads, the number x that show the minor allele is beta-binomial with mean

    e       without the allele,     e = error of the site in the batch * the person's factor
    h       if heterozygous,        h = balance of the batch + shift of the site
    1 - e   with no other allele.

At some sites, a share m of a batch's people without the allele have mismapped reads: mean 15%.
The published model is the case of one error rate an arm, h = 1/2, m = 0 and no overdispersion.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints
from readtrend.compiled import kernel

MAX_DEPTH = 128
"""Deeper cells are scaled down to this: further reads say no more about a genotype."""
MAX_ERROR = 0.3
MISMAPPED, MISMAPPED_MEAN, MISMAPPED_SPREAD = 3, 0.15, 0.02
"""Mismapped reads are tabulated as if they were a fourth genotype."""
CHOOSE = np.array(
    [[math.comb(v, x) for x in range(MAX_DEPTH + 1)] for v in range(MAX_DEPTH + 1)], dtype=float
)

# Across sites, a batch's error rates follow a mixture of gamma distributions of this shape,
# with means near these.
ERROR_SHAPE = 8.0
ERROR_LEVELS = 1e-5 * 2.0 ** np.arange(15)

BALANCE, BALANCE_SPREAD, ERROR_SPREAD, ERROR_CV2 = range(4)
"""The last axis of `ReadModel.shape`."""


class ReadModel(NamedTuple):
    """What holds throughout a study. A group is the people of one batch, sex and error level."""

    group: Ints
    """Each person's group."""
    batch: Ints
    """Each group's batch."""
    male: Bools
    """Each group's sex."""
    factor: Floats
    """Each group's error rate, relative to its batch."""
    shape: Floats
    """Allele balance and overdispersion, (single base, indel) by batches by 4."""
    error_prior: Floats
    """That mixture, (single base, indel) by batches by (weight, mean) by levels."""
    floor: Ints
    """Batches by depths: fewer minor reads than this are not told from none."""
    stratum: Ints
    """Each person's. A stratum is the people of one batch and sex who are about as deep."""


def published_read_model(case: Bools) -> ReadModel:
    """The restriction to two batches of like people, with binomial reads."""
    shape = np.zeros((2, 2, 4))
    shape[..., BALANCE] = 0.5
    return ReadModel(
        group=case.astype(np.int64),
        batch=np.arange(2),
        male=np.zeros(2, dtype=bool),
        factor=np.ones(2),
        shape=shape,
        error_prior=np.zeros((2, 2, 2, 0)),
        floor=np.ones((2, MAX_DEPTH + 1), dtype=np.int64),
        stratum=case.astype(np.int64),
    )


@kernel
def empty_tables(groups: int) -> Floats:
    """Room for each group's `fill_tables`."""
    tables = np.ones((groups, 4, 3, MAX_DEPTH + 1))
    for group in range(groups):
        _fill(tables[group], MISMAPPED, MISMAPPED_MEAN, MISMAPPED_SPREAD, MAX_DEPTH)
    return tables


@kernel
def error_spread(error: float, cv2: float, shape: Floats) -> float:
    """Overdispersion of wrong reads, with `cv2` for what is unknown of the site's error rate."""
    return min(float(shape[ERROR_SPREAD] + error * (cv2 + shape[ERROR_CV2] * (1 + cv2))), 0.5)


@kernel
def fill_tables(
    tables: Floats, error: float, cv2: float, balance: float, shape: Floats, depth: int
) -> None:
    """Tabulate the distribution of reads for each genotype."""
    for genotype in range(3):
        if genotype == 1:
            mean, spread = balance, shape[BALANCE_SPREAD]
        else:
            mean, spread = (1 - error if genotype else error), error_spread(error, cv2, shape)
        _fill(tables, genotype, mean, spread, depth)


@kernel
def _fill(tables: Floats, genotype: int, mean: float, spread: float, depth: int) -> None:
    """The three rising products of a beta-binomial."""
    minor = major = total = 1.0
    for j in range(depth):
        minor *= mean + j * spread
        major *= 1 - mean + j * spread
        total *= 1 + j * spread
        tables[genotype, 0, j + 1] = minor
        tables[genotype, 1, j + 1] = major
        tables[genotype, 2, j + 1] = total


@kernel
def chance(
    tables: Floats, group: int, genotype: int, depth: int, minor: int, floor: int
) -> tuple[float, float]:
    """P(what was seen | genotype), and the minor reads that it stands for on average."""
    probability = reads = 0.0
    for x in range(minor, max(minor + 1, min(floor, depth + 1))):
        term = CHOOSE[depth, x] * tables[group, genotype, 0, x]
        term *= tables[group, genotype, 1, depth - x]
        probability += term
        reads += x * term
    average = reads / (probability + 1e-300) if floor > minor + 1 else float(minor)
    return probability / tables[group, genotype, 2, depth], average


@kernel
def chance_if_mismapped(
    tables: Floats, group: int, share: float, depth: int, minor: int, floor: int
) -> float:
    """P(mismapped reads, and what was seen | no allele), where a `share` of people have them."""
    return share * chance(tables, group, MISMAPPED, depth, minor, floor)[0] if share else 0.0
