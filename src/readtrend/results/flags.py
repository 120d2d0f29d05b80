"""Signs that a gene's result may be an artefact."""

from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtr, bdtrc

from readtrend.arrays import Bools, Floats, Ints, sum_by
from readtrend.results.genes import study_wide

HARD_CALLS_ONLY = "hard calls only"
UNEVEN_COVERAGE = "uneven coverage"
ODD_BALANCE = "odd allele balance"
ONE_BATCH = "carriers from one batch"
NOISY_SITE = "errors in one arm"
ONE_VARIANT = "rests on one variant"
MARKED_READS = "reads look like an artefact"
EXPLANATIONS = {
    HARD_CALLS_ONLY: "Called genotypes show an association that the reads do not support.",
    UNEVEN_COVERAGE: "The arms differ in coverage here much more than in other genes.",
    ODD_BALANCE: "Heterozygous carriers show the variant in far from half of their reads, "
    "as with mismapped reads, contamination or mosaicism.",
    ONE_BATCH: "One batch has far more carriers than others of the same status.",
    NOISY_SITE: "A variant that matters here has a much higher error rate in one arm.",
    ONE_VARIANT: "Without its most influential variant the gene's LTT p-value is above 0.05.",
    MARKED_READS: "At a variant that matters here, the reads that show it are unlike those of a "
    "true variant. The tables below say how.",
}

CONTROL_TOO = "synonymous variants are associated too"
PAGE_EXPLANATIONS = EXPLANATIONS | {
    CONTROL_TOO: "They should have no effect, which points to ancestry, linkage or mismapped reads."
}
"""One flag is only in the report, so that no mask's flags in genes.tsv depend on another's."""

NOTABLE_P = 1e-3
CHANCE = 0.01
"""A pattern that chance gives more often than this earns no flag."""
COVERAGE_GAP = 0.2
USUAL_BALANCE = 0.3, 0.7
NOISY_ERROR, NOISY_FOLD = 0.01, 5
MARK_GAP, MARK_DEVIATIONS = 0.25, 3.5


def join_flags(checks: pd.DataFrame, between: str = "; ") -> pd.Series:
    """List in each row the names of the columns that are true."""
    rows, kind = checks.to_numpy(bool), np.zeros(len(checks), dtype=np.intp)
    for column in rows.T:
        kind = pd.factorize(2 * kind + column)[0]
    examples = rows[np.unique(kind, return_index=True)[1]]
    texts = pd.array([between.join(compress(checks.columns, row)) for row in examples], "str")
    return pd.Series(texts[kind], checks.index)


def check_genes(genes: pd.DataFrame) -> pd.DataFrame:
    """The checks that need no reads, and so are made for every gene."""
    threshold = study_wide(genes["gene"].nunique())
    unsupported = genes["combined_p"].fillna(1) > np.maximum(NOTABLE_P, 100 * genes["hard_call_p"])
    gap = genes["case_covered"] - genes["control_covered"]
    usual_gap = gap.dropna().groupby(genes["mask"]).transform("median")
    conditioned = genes["conditioned_on"].astype("str") > ""  # which hard calls never are
    misled = (genes["hard_call_p"] < threshold) & unsupported & ~conditioned
    uneven = (gap - usual_gap).abs() > COVERAGE_GAP
    return pd.DataFrame({HARD_CALLS_ONLY: misled, UNEVEN_COVERAGE: uneven})


def odd_balance(minor_reads: int, depth: int) -> bool:
    """Whether heterozygotes' pooled reads are confidently outside the usual balance."""
    low, high = USUAL_BALANCE
    tails = bdtr(minor_reads, depth, low), bdtr(depth - minor_reads, depth, 1 - high)
    return bool(min(tails) < CHANCE)


def from_one_batch(carrier: Bools, status: ArrayLike, batch: ArrayLike) -> bool:
    """Whether carriers are three times as common in a batch as in the rest of its arm."""
    arm, named = (pd.factorize(np.asarray(labels))[0] for labels in (status, batch))
    group = pd.factorize(named * (arm.max() + 1) + arm)[0]
    arm_of_batch = arm[np.unique(group, return_index=True)[1]]
    here, size = sum_by(group, carrier * 1.0), np.bincount(group)
    in_arm, arm_size = sum_by(arm_of_batch, here)[arm_of_batch], np.bincount(arm)[arm_of_batch]
    tail = bdtrc(here - 1, in_arm.astype(int), size / arm_size)
    enriched = here * (arm_size - size) > 3 * (in_arm - here) * size
    return bool((enriched & (tail * len(size) < CHANCE)).any())


def noisy_in_one_arm(cases: Floats, controls: Floats) -> Bools:
    """Which variants have a high error rate in one arm alone."""
    worse, better = np.fmax(cases, controls), np.fmin(cases, controls)
    return np.asarray((worse >= NOISY_ERROR) & (worse >= NOISY_FOLD * better))


def skewed_marks(marked: Ints, reads: Ints) -> Bools:
    """Where a mark's share differs, clearly and by much, between two kinds of reads (axis 0)."""
    counts = np.where(reads > 0, reads, np.nan)
    gap, pooled = np.abs(np.subtract(*marked / counts)), marked.sum(axis=0) / counts.sum(axis=0)
    deviation = np.sqrt(pooled * (1 - pooled) * (1 / counts).sum(axis=0))
    skewed: Bools = gap > np.maximum(MARK_GAP, MARK_DEVIATIONS * deviation)
    return skewed
