"""CMAT (Zawistowski et al. 2010), the cumulative minor allele test.

With weighted minor and major allele counts m and M in cases A and controls U, its statistic is
proportional to (m_A M_U - m_U M_A)^2 / ((m_A + m_U)(M_A + M_U)). Relabelling people changes only
m_A, so the test asks how far the cases' summed dosage is from its expectation.
"""

import itertools
import math

import numpy as np

from readtrend.arrays import Floats
from readtrend.association.design import Design
from readtrend.association.null import gene_terms, two_sided_p
from readtrend.genotypes.evidence import Evidence

MAX_RELABELLINGS = 200_000


def cmat(evidence: Evidence, design: Design, weights: Floats, *, permute: bool = False) -> float:
    """The p-value of CMAT. If `permute`, a small cohort is relabelled in every possible way."""
    cells, n_people = evidence.candidates, len(design.case)
    worth = cells.summed_worth(weights[cells.site] * cells.dosage, n_people)
    smaller = design.case if design.case.mean() < 0.5 else ~design.case
    if permute and math.comb(n_people, min(int(smaller.sum()), 20)) <= MAX_RELABELLINGS:
        centred = worth[:, 0] - worth[:, 0].mean()
        arms = np.array(list(itertools.combinations(range(n_people), int(smaller.sum()))))
        return float(np.mean(abs(centred[arms].sum(axis=1)) >= abs(centred[smaller].sum()) - 1e-6))
    unit = weights.mean() or 1.0
    score = np.array([weights @ evidence.totals.dosage_score / unit])
    return float(two_sided_p(score, gene_terms(worth / unit, design), design)[0])
