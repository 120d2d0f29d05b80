"""Pair each person with the few genotype vectors that could explain their reads."""

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints
from readtrend.compiled import kernel
from readtrend.published.cohort import Cells, Cohort
from readtrend.published.em import Pairs, Parameters, joint_prior, read_loglik

# The pairs that are left out cost a person less than this share of their likelihood in all.
NEGLIGIBLE = 1e-7
# A pattern is hashed as one integer, whose digits in this base are its two signed read counts.
BASE = 2**31


def pair_up(
    cohort: Cohort, support: Ints, parameters: Parameters, negligible: float = NEGLIGIBLE
) -> Pairs:
    """The pairs that matter at these parameters."""
    first, vector, keys, wrong, right = _plausible_pairs(
        cohort,
        *variants_of(support),
        genotype_logliks(cohort.cells, parameters.error),
        np.log(joint_prior(parameters)),
        np.log(negligible),
    )
    pattern, distinct = pd.factorize(keys)
    return Pairs(
        arm=cohort.arm,
        copies=cohort.copies,
        heterozygous_loglik=cohort.heterozygous_loglik,
        wrong=wrong,
        right=right,
        first=first,
        vector=vector.astype(np.uint32),
        pattern=pattern.astype(np.uint32),
        pattern_arm=distinct % 2,
        pattern_wrong=distinct // 2 % BASE - BASE // 2,
        pattern_right=distinct // 2 // BASE,
    )


def variants_of(support: Ints) -> tuple[Ints, Ints, Ints]:
    """Vector g has the sites and genotypes from start[g] up to start[g + 1]."""
    vector, site = np.divmod(np.flatnonzero(support != 0), support.shape[1])
    return np.searchsorted(vector, np.arange(len(support) + 1)), site, support[vector, site]


@kernel
def genotype_logliks(cells: Cells, error: Floats) -> Floats:
    """Cells by genotypes."""
    logliks = np.empty(cells.wrong.shape)
    for c, arm in enumerate(cells.arm):
        for j in range(3):
            logliks[c, j] = read_loglik(cells.wrong[c, j], cells.right[c, j], error[arm])
    return logliks


@kernel
def _plausible_pairs(
    cohort: Cohort,
    start: Ints,
    site: Ints,
    genotype: Ints,
    logliks: Floats,
    log_prior: Floats,
    log_negligible: float,
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    cells, n_people = cohort.cells, len(cohort.arm)
    first = np.zeros(n_people + 1, np.int64)
    likeliest_wrong, likeliest_right = np.zeros(n_people, np.int64), np.zeros(n_people, np.int64)
    variant = (3 * site + genotype).astype(np.uint32)
    vectors, keys = [], []
    for k, arm in enumerate(cohort.arm):
        cell = cohort.cell[k]
        loglik = _vector_logliks(cell, start, variant, logliks)
        best = 0
        for g in range(len(loglik)):
            if loglik[g] + log_prior[arm, g] > loglik[best] + log_prior[arm, best]:
                best = g
        best_wrong, best_right = _changed_reads(cells, cell, site, genotype, start, best)
        for g in range(len(loglik)):
            if loglik[g] >= loglik[best] + log_prior[arm, best] + log_negligible:
                wrong, right = _changed_reads(cells, cell, site, genotype, start, g)
                digits = (right - best_right) * BASE + wrong - best_wrong + BASE // 2
                vectors.append(g)
                keys.append(2 * digits + arm)
        first[k + 1] = len(vectors)
        for c in cell:
            best_wrong += cells.wrong[c, 0]
            best_right += cells.right[c, 0]
        likeliest_wrong[k], likeliest_right[k] = best_wrong, best_right
    return first, np.array(vectors), np.array(keys), likeliest_wrong, likeliest_right


@kernel
def _vector_logliks(cell: Ints, start: Ints, variant: Ints, logliks: Floats) -> Floats:
    """Of one person's reads under each vector, less that under the vector without variants."""
    gain = np.empty(3 * len(cell))
    for site, c in enumerate(cell):
        for genotype in (1, 2):
            gain[3 * site + genotype] = logliks[c, genotype] - logliks[c, 0]
    loglik = np.empty(len(start) - 1)
    for g in range(len(loglik)):
        total = 0.0
        for i in range(np.uint64(start[g]), np.uint64(start[g + 1])):
            total += gain[variant[i]]
        loglik[g] = total
    return loglik


@kernel
def _changed_reads(
    cells: Cells, cell: Ints, site: Ints, genotype: Ints, start: Ints, g: int
) -> tuple[int, int]:
    """One person's wrong and right reads under vector g, less those without variants."""
    wrong = right = 0
    for i in range(start[g], start[g + 1]):
        c, j = cell[site[i]], genotype[i]
        wrong += cells.wrong[c, j] - cells.wrong[c, 0]
        right += cells.right[c, j] - cells.right[c, 0]
    return wrong, right
