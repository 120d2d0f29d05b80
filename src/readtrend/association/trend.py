"""The robust LTT: a score test of beta in logit P(carrier) = a + gamma Z + beta status."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, xlogy

from readtrend.arrays import Floats, sum_by
from readtrend.association.design import Design
from readtrend.association.null import gene_terms, site_terms, two_sided_p
from readtrend.genotypes.evidence import Candidates, Evidence

EXOME_WIDE_P = 2.5e-6
POWER = 0.8
CROWDED = 0.3
"""From this many variants a person, they are counted and not collapsed to any or none.

The product over many linked sites magnifies small faults in the sensitivities; a sum does not.
"""
SATURATED = 1.0
"""From this many, few people carry none, and the odds ratio is that of the average variant."""
ODDS_TRIED = np.column_stack([np.ones(300), np.geomspace(1, 1e4, 300)])


class Effect(NamedTuple):
    """The odds ratio of carrying any variant."""

    odds_ratio: float
    ci_lower: float
    ci_upper: float
    detectable_or: float
    """The smallest that would reach `EXOME_WIDE_P` with `POWER`."""


def chi_square(p: Floats) -> Floats:
    """The statistic on one degree of freedom that has this p-value."""
    statistic: Floats = ndtri(p / 2) ** 2
    return statistic


def site_trends(evidence: Evidence, design: Design) -> Floats:
    """The p-value of each site alone."""
    cells, totals = evidence.candidates, evidence.totals.carrier_evidence
    worth = cells.carrier[:, None] * cells.scale
    null = site_terms(cells.site, len(totals), cells.person, worth, design)
    return two_sided_p(totals[:, 1] - totals[:, 0], null, design)


def gene_trend(evidence: Evidence, design: Design) -> float:
    """The p-value of carrying a variant at any of the sites or, if that is usual, at more."""
    cells, n_people = evidence.candidates, len(design.case)
    if cells.posterior.sum() < CROWDED * n_people:
        score, worth = design.residual @ _observed(evidence, design), _worth(cells, design)
    else:
        score = evidence.totals.carrier_evidence.sum(axis=0) @ [-1, 1]
        worth = cells.summed_worth(cells.carrier, n_people)
    return float(two_sided_p(np.array([score]), gene_terms(worth, design), design)[0])


def expected_carriers(evidence: Evidence, design: Design) -> Floats:
    """Posterior expectation of the carriers among (controls, cases)."""
    cells, everybody = evidence.candidates, np.ones(len(design.case))
    carrier = _collapse(cells, cells.posterior, evidence.totals.carriers, everybody, design)
    return sum_by(design.case, carrier.clip(0, 1), 2)


def effect(evidence: Evidence, design: Design, p: float) -> Effect:
    """Estimate the odds ratio from the two-by-two table that would be as informative."""
    cells, totals = evidence.candidates, evidence.totals
    weight = np.abs(design.residual)
    arm_weight = sum_by(design.case, weight, 2)
    sensitivity = np.average(totals.sensitivity.min(axis=1), weights=totals.frequency + 1e-12)
    if cells.posterior.sum() < SATURATED * len(weight):
        seen = sum_by(design.case, weight * _observed(evidence, design), 2) / arm_weight
        share, trials = 1 - (1 - seen.clip(0, 1)) ** (1 / sensitivity), 1
        worth, certainty = _worth(cells, design), _any(cells, cells.carrier, design)
    else:
        seen = totals.carrier_evidence.mean(axis=0) / arm_weight
        share, trials = (seen / sensitivity).clip(0, 1), len(totals.frequency)
        worth = cells.summed_worth(cells.carrier, len(weight))
        certainty = sum_by(cells.person, cells.carrier, len(weight))

    # An arm's size in that table follows from the variance that one carrier adds to its evidence.
    worth = worth * np.column_stack([design.risk, 1 - design.risk])
    chance = worth[:, ::-1] / (worth.sum(axis=1, keepdims=True) + 1e-300)
    per_carrier = ((chance * worth**2).sum(axis=0) + 1e-9) / (certainty @ (chance * worth) + 1e-9)
    people = trials * arm_weight * sensitivity / per_carrier
    carriers = people * share

    padding = people / people.sum()
    others = people - carriers + padding
    odds = (carriers + padding) / others
    estimate = np.log(odds[1] / odds[0])
    # Jeffreys' interval for the cases' share of carriers, widened for the non-carriers.
    case_share = betaincinv(carriers[1] + 0.5, carriers[0] + 0.5, [0.025, 0.975])
    reach = np.log(case_share / (1 - case_share) * others[0] / others[1]) - estimate
    reach = np.hypot(reach, ndtri(0.975) * np.sqrt(np.sum(1 / (others + 0.5))))
    lower, upper = np.exp(estimate + reach * [-1, 1])
    if p >= 0.05:  # The interval is approximate, and must not claim more than the test does.
        lower, upper = min(lower, 1.0), max(upper, 1.0)
    return Effect(
        float(np.exp(estimate)), lower, upper, _detectable(people, float(share @ padding))
    )


def _detectable(people: Floats, share: float) -> float:
    """The smallest odds ratio whose expected likelihood-ratio statistic gives `POWER`."""
    shares = ODDS_TRIED * share / (1 - share + ODDS_TRIED * share)

    def entropy(p: Floats) -> Floats:
        return np.asarray(-xlogy(p, p) - xlogy(1 - p, 1 - p))

    pooled = (shares @ people / people.sum()).clip(0, 1)
    statistic = 2 * (people.sum() * entropy(pooled) - entropy(shares) @ people)
    enough = ODDS_TRIED[statistic >= (ndtri(POWER) - ndtri(EXOME_WIDE_P / 2)) ** 2, 1]
    return float(enough[0]) if len(enough) else np.nan


def _any(cells: Candidates, values: Floats, design: Design) -> Floats:
    """1 - prod(1 - value) over each person's cells."""
    none = np.ones(len(design.case))
    np.multiply.at(none, cells.person, 1 - values)
    return 1 - none


def _worth(cells: Candidates, design: Design) -> Floats:
    """Each person's evidence of carrying, had they been a (control, case)."""
    return np.column_stack([_any(cells, cells.carrier * scale, design) for scale in cells.scale.T])


def _observed(evidence: Evidence, design: Design) -> Floats:
    """Each person's evidence of carrying. Being linear in every site, it is fair under linkage."""
    cells = evidence.candidates
    values = cells.carrier * np.where(design.case[cells.person], *cells.scale.T[::-1])
    return _collapse(cells, values, evidence.totals.carrier_evidence, abs(design.residual), design)


def _collapse(
    cells: Candidates, values: Floats, totals: Floats, weight: Floats, design: Design
) -> Floats:
    """`_any` over all cells, with what the candidates leave of each arm's total spread evenly."""
    arm = design.case.astype(np.intp)
    place = 2 * cells.site + arm[cells.person]
    listed = sum_by(place, weight[cells.person] * values, totals.size).reshape(totals.shape)
    none = 1 - (totals - listed) / sum_by(arm, weight, 2)
    elsewhere: Floats = none.prod(axis=0)[arm]
    return 1 - elsewhere * (1 - _any(cells, values / none.ravel()[place], design))
