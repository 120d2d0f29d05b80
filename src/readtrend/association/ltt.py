"""The LTT of a set of sites, and of each site alone, under either model."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Reads
from readtrend.association.study import GeneFit, ReadRows, Study
from readtrend.association.trend import (
    chi_square,
    effect,
    expected_carriers,
    gene_trend,
    site_trends,
)
from readtrend.genotypes.evidence import Evidence
from readtrend.genotypes.patterns import minor_reads
from readtrend.published.fit import fit_published, fit_published_sites

FEWEST_CARRIERS = 0.05


class GeneLtt(NamedTuple):
    """A gene's result. `status` is "ok", or says why there is none."""

    n_sites: int
    status: str
    case_carriers: float = np.nan
    control_carriers: float = np.nan
    ltt_stat: float = np.nan
    ltt_p: float = np.nan
    odds_ratio: float = np.nan
    ci_lower: float = np.nan
    ci_upper: float = np.nan
    detectable_or: float = np.nan


def gene_ltt(study: Study, read: ReadRows, fit: GeneFit, chosen: Bools) -> GeneLtt:
    """Test whether carrying a minor allele at any chosen site goes with status."""
    n_sites, evidence = int(chosen.sum()), fit.evidence.of_sites(chosen)
    if not n_sites:
        return GeneLtt(n_sites, "no sites in the mask")
    controls, cases = expected_carriers(evidence, study.design)
    if not read_in_both_arms(evidence).any():
        return GeneLtt(n_sites, "no site has reads in both arms", cases, controls)
    if evidence.candidates.posterior.sum() < FEWEST_CARRIERS:
        return GeneLtt(n_sites, "no carriers", cases, controls)
    if study.method == "published":
        joint = fit_published(_minor(read, fit, chosen), study.design.case, seed=study.seed)
        statistic, p = joint.statistic, joint.p_value
    else:
        p = gene_trend(evidence, study.design)
        statistic = float(chi_square(np.array(p)))
    return GeneLtt(n_sites, "ok", cases, controls, statistic, p, *effect(evidence, study.design, p))


def site_ltts(study: Study, read: ReadRows, fit: GeneFit) -> tuple[Floats, Floats]:
    """Each site's statistic and p-value; NaN where an arm has no reads."""
    testable = read_in_both_arms(fit.evidence)
    statistic, p = np.full((2, len(testable)), np.nan)
    if study.method == "published":
        reads = _minor(read, fit, testable)
        statistic[testable], p[testable] = fit_published_sites(
            reads, study.design.case, seed=study.seed
        )
    else:
        p[testable] = site_trends(fit.evidence, study.design)[testable]
        statistic = chi_square(p)
    return statistic, p


def read_in_both_arms(evidence: Evidence) -> Bools:
    """The sites that can say anything of association."""
    covered: Bools = evidence.totals.depth.min(axis=1) > 0
    return covered


def _minor(read: ReadRows, fit: GeneFit, chosen: Bools) -> Reads:
    return minor_reads(read(np.flatnonzero(chosen)), fit.sites.flipped[chosen])
