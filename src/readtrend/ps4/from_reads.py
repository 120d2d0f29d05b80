"""PS4 evidence from uncertain genotypes, for the variants of a sequencing study."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from readtrend.arrays import Bools, Floats, Ints
from readtrend.ps4.counts import Counts
from readtrend.ps4.likelihood import Hypotheses, Threshold
from readtrend.ps4.rules import judge, strength

# The posterior probabilities from which a person counts as a carrier.
POSSIBLE, LIKELY, CERTAIN = 0.1, 0.5, 0.9
BATCH_SIGNIFICANCE = 0.01


def weigh_variants(
    carrier: Floats,
    sensitivity: Floats,
    case: Bools,
    batch: Ints,
    target_or: float | Floats = 5.0,
    *,
    null_or: float = 1.0,
    confidence: float | None = None,
    threshold: Threshold = "paper",
) -> pd.DataFrame:
    """A row of ps4_ columns for each site.

    `carrier` is P(carrier | reads), and `sensitivity` is the chance that a carrier with this
    person's depth would be recognised, both sites by people. `batch` holds a code for each person.
    """
    labels, group = np.unique(2 * batch.astype(np.intp) + case, return_inverse=True)
    of_cases = labels % 2 == 1
    possible, likely, certain, people = _tally(carrier, sensitivity, group, len(labels))
    cases, controls = (np.rint(people[:, arm].sum(axis=1)) for arm in (of_cases, ~of_cases))
    covered = (cases > 0) & (controls > 0)

    # Three readings of each site: the likeliest, the least pathogenic and the most.
    case_carriers = np.array([likely, certain, possible])[..., of_cases].sum(axis=2)
    control_carriers = np.array([likely, possible, certain])[..., ~of_cases].sum(axis=2)
    *table, target, null, level = np.broadcast_arrays(
        case_carriers,
        np.maximum(cases, 1),
        control_carriers,
        np.maximum(controls, 1),
        *(np.asarray(setting, float) for setting in (target_or, null_or, confidence)),
    )
    points, evidence, reasons = judge(Counts(*table), Hypotheses(target, null, level, threshold))
    cautious = np.maximum(evidence.min(axis=0), 0) + np.minimum(evidence.max(axis=0), 0)

    one_batch = np.where(
        cautious > 0,
        _from_one_batch(likely[:, of_cases], people[:, of_cases]),
        _from_one_batch(likely[:, ~of_cases], people[:, ~of_cases]),
    )
    reason = np.select(
        [~covered, reasons[0] != "", cautious == 0, one_batch],
        [
            "no case or no control has the depth to show a carrier",
            reasons[0],
            "the evidence depends on uncertain carriers",
            "the carriers are concentrated in one batch",
        ],
        "",
    )
    applied = np.where(reason == "", cautious, 0.0)
    points = np.where(covered, points, np.nan)
    return pd.DataFrame(
        {
            "ps4_case_carriers": case_carriers[0].astype(np.int64),
            "ps4_cases": cases.astype(np.int64),
            "ps4_control_carriers": control_carriers[0].astype(np.int64),
            "ps4_controls": controls.astype(np.int64),
            "ps4_points": points[0],
            "ps4_points_low": points.min(axis=0),
            "ps4_points_high": points.max(axis=0),
            "ps4_evidence_points": applied,
            "ps4_strength": strength(applied),
            "ps4_reason": reason,
        }
    )


def _tally(
    carrier: Floats, sensitivity: Floats, group: Ints, n_groups: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Possible, likely and certain carriers, and people who could show one: sites by groups."""
    site, person = np.divmod(np.flatnonzero(carrier >= POSSIBLE), len(group))
    posterior, seen = carrier[site, person], sensitivity[site, person]
    # Without reads to speak of, a high posterior is only the prior of a common variant.
    shown = seen > 0

    def total(weights: Floats | Bools) -> Floats:
        sums = np.bincount(
            site * n_groups + group[person], weights * shown, len(carrier) * n_groups
        )
        return sums.reshape(-1, n_groups).astype(float)

    # A person counts by their chance of showing a carrier, and in full once they have shown one.
    people = sensitivity @ np.eye(n_groups)[group] + total(1.0 - seen)
    return total(shown), total(posterior >= LIKELY), total(posterior >= CERTAIN), people


def _from_one_batch(carriers: Floats, people: Floats) -> Bools:
    """Whether one of an arm's batches has carriers that its other batches do not bear out."""
    total = carriers.sum(axis=1, keepdims=True)
    share = people / np.maximum(people.sum(axis=1, keepdims=True), 1e-9)
    # It has them all, though at its rate the other batches should have shown one or more.
    alone = (carriers == total) & (carriers * (1 - share) >= share) & (total > 0)
    chance = bdtrc(carriers - 1, total.astype(np.int64), share)
    excess = chance * people.shape[1] < BATCH_SIGNIFICANCE
    return np.asarray((alone | excess).any(axis=1))
