"""How reads arise from a genotype.

Of a person's v reads, the number x that show the minor allele is beta-binomial with mean

    e       without the allele,     e = error of the site in the batch * the person's factor
    h       if heterozygous,        h = balance of the batch + shift of the site
    1 - e   with no other allele.

Where x is small, the number of those reads with a low base quality is binomial, at one rate for
wrong reads and another for right ones.
The published model is the case of one error rate an arm, h = 1/2 and no overdispersion.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import KINDS, Bools, Floats, Ints
from readtrend.compiled import kernel

MAX_DEPTH = 128
"""Deeper cells are scaled down to this: further reads say no more about a genotype."""
FEW_READS = 3
"""Base qualities count in cells with at most this many minor reads. More decide by number."""
MAX_ERROR, MAX_SPREAD = 0.25, 0.1
"""Errors reach half way to a heterozygote. What comes nearer is left to the artefacts."""
CHOOSE = np.array(
    [[math.comb(v, x) for x in range(MAX_DEPTH + 1)] for v in range(MAX_DEPTH + 1)], dtype=float
)

# Across sites, a batch's error rates follow a mixture of gamma distributions of this shape,
# with means near these.
ERROR_SHAPE = 8.0
ERROR_LEVELS = 1e-5 * 2.0 ** np.arange(14)

BALANCE, BALANCE_SPREAD, ERROR_SPREAD, ERROR_CV2 = range(4)
"""The last axis of `ReadModel.shape`."""
RIGHT, WRONG = range(2)
"""The last axis of `low_quality`."""


class ReadModel(NamedTuple):
    """What holds throughout a study."""

    group: Ints
    """Each person's. A group is the people of one batch who err about as often."""
    male: Bools
    """Each person's."""
    depth: Floats
    """Each person's mean."""
    stratum: Ints
    """Each person's. A stratum is the people of one batch and sex who are about as deep."""
    batch: Ints
    """Each group's, in ascending order."""
    factor: Floats
    """Error rate relative to the batch's, kinds by groups."""
    shape: Floats
    """Allele balance and overdispersion, kinds by batches by 4."""
    error_prior: Floats
    """That mixture, kinds by batches by (weight, mean) by levels."""
    low_quality: Floats
    """The share of bases that have a low quality, batches by (right, wrong)."""
    artefact_odds: Floats
    """Against none, kinds by (each batch, then all at once) by artefacts."""
    floor: Ints
    """Batches by depths: fewer minor reads than this are not told from none."""
    further_alleles: float = 0.0
    """Where other people show k alternate alleles, as many new people have k and this many."""


def published_read_model(case: Bools) -> ReadModel:
    """The restriction to two batches of like people, with binomial reads."""
    shape = np.zeros((len(KINDS), 2, 4))
    shape[..., BALANCE] = 0.5
    return ReadModel(
        group=case.astype(np.int64),
        male=np.zeros(len(case), dtype=bool),
        depth=np.ones(len(case)),
        stratum=case.astype(np.int64),
        batch=np.arange(2),
        factor=np.ones((len(KINDS), 2)),
        shape=shape,
        error_prior=np.zeros((len(KINDS), 2, 2, 0)),
        low_quality=np.full((2, 2), 0.5),
        artefact_odds=np.zeros((len(KINDS), 3, 0)),
        floor=np.ones((2, MAX_DEPTH + 1), dtype=np.int64),
    )


@kernel
def empty_tables(rows: int) -> Floats:
    """Room for as many beta-binomials."""
    return np.ones((rows, 3, MAX_DEPTH + 1))


@kernel
def fill_table(tables: Floats, row: int, mean: float, spread: float, depth: int) -> None:
    """The three rising products of a beta-binomial, whose alpha + beta is 1 / `spread`."""
    minor = major = total = 1.0
    for j in range(depth):
        minor *= mean + j * spread
        major *= 1 - mean + j * spread
        total *= 1 + j * spread
        tables[row, 0, j + 1], tables[row, 1, j + 1], tables[row, 2, j + 1] = minor, major, total


@kernel
def mass(tables: Floats, row: int, depth: int, minor: int) -> float:
    """P(just so many minor reads)."""
    # Unsigned indexes spare the checks for negative ones.
    r, v, x = np.uint64(row), np.uint64(depth), np.uint64(minor)
    return float(CHOOSE[v, x] * tables[r, 0, x] * tables[r, 1, v - x] / tables[r, 2, v])


@kernel
def chance(tables: Floats, row: int, depth: int, minor: int, floor: int) -> tuple[float, float]:
    """P(what was seen), and the minor reads that it stands for on average."""
    probability, surplus, x = mass(tables, row, depth, minor), 0.0, minor + 1
    while x < min(floor, depth + 1):
        term = mass(tables, row, depth, x)
        probability, surplus, x = probability + term, surplus + (x - minor) * term, x + 1
    return probability, minor + (surplus and surplus / probability)


@kernel
def chances(
    tables: Floats, group: int, depth: int, minor: int, floor: int
) -> tuple[float, float, float]:
    """P(what was seen | each genotype). A group has a row for errors, then one for balance."""
    none = one = two = 0.0
    while True:
        none += mass(tables, 2 * group, depth, minor)
        one += mass(tables, 2 * group + 1, depth, minor)
        two += mass(tables, 2 * group, depth, depth - minor)
        minor += 1
        if minor >= min(floor, depth + 1):
            return none, one, two


@kernel
def error_spread(error: float, cv2: float, spread: float, cell_cv2: float) -> float:
    """Overdispersion of wrong reads, with `cv2` for what is unknown of the site's error rate."""
    return min(spread + error * (cv2 + cell_cv2 * (1 + cv2)), MAX_SPREAD)


@kernel
def chance_of_qualities(minor: int, low: int, rate: float) -> float:
    """P(`low` of the minor reads have a low quality), or 1 if that is not known, as -1 says."""
    if low < 0:
        return 1.0
    probability: float = CHOOSE[minor, low]
    for read in range(minor):
        probability *= rate if read < low else 1 - rate
    return probability
