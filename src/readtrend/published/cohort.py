"""A gene's reads with repetition removed: equal cells, and equal people, are held once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln

from readtrend.arrays import Bools, Floats, Ints, Reads


class Cells(NamedTuple):
    """The distinct ways in which one person's reads cover one site."""

    arm: Ints
    """0 for controls and 1 for cases."""
    wrong: Ints
    """Cells by genotypes: reads that contradict a homozygote; none for a heterozygote."""
    right: Ints
    """Cells by genotypes: reads that agree with a homozygote; none for a heterozygote."""


class Cohort(NamedTuple):
    """The distinct people, in an order that depends on their data alone."""

    cells: Cells
    cell: Ints
    """People by sites: an index into `cells`."""
    arm: Ints
    copies: Floats
    """How many people have these very reads and this status."""
    heterozygous_loglik: Floats
    """Log probability of the person's reads if every site were heterozygous."""


def group_people(reads: Reads, case: Bools) -> Cohort:
    """Merge the cells, and then the people, that the model cannot tell apart."""
    shape = (2, int(reads.depth.max()) + 1, int(reads.alt.max()) + 1)
    keys = np.ravel_multi_index((case[:, None].astype(np.intp), reads.depth.T, reads.alt.T), shape)
    codes, distinct = pd.factorize(keys.ravel(), sort=True)
    arm, depth, alt = np.unravel_index(distinct, shape)
    none = np.zeros_like(alt)
    cells = Cells(
        arm=arm.copy(),
        wrong=np.column_stack([alt, none, depth - alt]),
        right=np.column_stack([depth - alt, none, alt]),
    )

    cell = codes.astype(np.int32).reshape(keys.shape)
    first, _, copies = distinct_rows(cell)
    cell = cell[first]
    ways = gammaln(depth + 1) - gammaln(alt + 1) - gammaln(depth - alt + 1)
    heterozygous_loglik = (ways - depth * np.log(2))[cell].sum(axis=1)
    return Cohort(cells, cell, arm[cell[:, 0]], copies.astype(float), heterozygous_loglik)


def distinct_rows(matrix: Ints) -> tuple[Ints, Ints, Ints]:
    """`np.unique`'s index, inverse and counts for rows, which compare much faster as bytes."""
    rows = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1] * matrix.itemsize}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True, return_counts=True)[1:]
