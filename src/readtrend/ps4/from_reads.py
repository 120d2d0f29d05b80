"""PS4 evidence from uncertain genotypes, for the variants of a sequencing study."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import bdtrc, xlogy

from readtrend.arrays import Bools, Floats, Ints, Reads
from readtrend.ps4.counts import Counts
from readtrend.ps4.likelihood import Hypotheses, Threshold
from readtrend.ps4.rules import judge, strength

# The posterior probabilities from which a person counts as a carrier.
POSSIBLE, LIKELY, CERTAIN = 0.1, 0.5, 0.9
BATCH_SIGNIFICANCE = 0.01
LOWEST_BALANCE = 0.3
"""Carriers with a smaller share of reads suggest mismapping, contamination or mosaicism."""


class Tally(NamedTuple):
    """Sums over people. Each is arms (controls, cases) by sites by batches."""

    people: Floats
    """Those who could have shown a carrier."""
    possible: Floats
    likely: Floats
    certain: Floats
    minor_reads: Floats
    """Of the likely carriers, as is `depth`."""
    depth: Floats


def weigh_variants(
    carrier: Floats,
    sensitivity: Floats,
    case: Bools,
    batch: Ints,
    target_or: float | Floats = 5.0,
    *,
    minor: Reads,
    null_or: float = 1.0,
    confidence: float | None = None,
    threshold: Threshold = "paper",
) -> pd.DataFrame:
    """A row of ps4_ columns for each site.

    `carrier` is P(carrier | reads), `sensitivity` is the chance that a carrier with this person's
    depth would be recognised, and `minor` counts the minor allele's reads, all sites by people.
    `batch` holds a code for each person.
    """
    tally = _tally(carrier, sensitivity, minor, case, batch)
    people, possible, likely, certain, minor_reads, depth = np.sum(tally, axis=-1)
    controls, cases = np.rint(people)
    covered = (cases > 0) & (controls > 0)

    # Three readings of each site: the likeliest, the least pathogenic and the most.
    *table, target, null, level = np.broadcast_arrays(
        np.array([likely[1], certain[1], possible[1]]),
        np.maximum(cases, 1),
        np.array([likely[0], possible[0], certain[0]]),
        np.maximum(controls, 1),
        *(np.asarray(setting, float) for setting in (target_or, null_or, confidence)),
    )
    hypotheses = Hypotheses(target, null, level, threshold)
    points, evidence, (withheld, _, _) = judge(Counts(*table), hypotheses)
    cautious = np.maximum(evidence.min(axis=0), 0) + np.minimum(evidence.max(axis=0), 0)

    # Pathogenic evidence rests on the cases' carriers, and benign evidence on the controls'.
    pathogenic = cautious > 0
    arm = pathogenic.astype(np.intp), np.arange(len(carrier))
    unbalanced = minor_reads[arm] < LOWEST_BALANCE * depth[arm]
    one_batch = _from_one_batch(tally.likely[arm], tally.people[arm])
    one_batch |= pathogenic & _batch_beats_status(tally.likely, tally.people)
    reason = np.select(
        [~covered, withheld != "", cautious == 0, unbalanced, one_batch],
        [
            "no case or no control has the depth to show a carrier",
            withheld,
            "the evidence depends on uncertain carriers",
            "the carriers show the variant in too few of their reads",
            "the carriers are concentrated in one batch",
        ],
        "",
    )
    applied = np.where(reason == "", cautious, 0.0)
    points = np.where(covered, points, np.nan)
    return pd.DataFrame(
        {
            "ps4_case_carriers": likely[1].astype(np.int64),
            "ps4_cases": cases.astype(np.int64),
            "ps4_control_carriers": likely[0].astype(np.int64),
            "ps4_controls": controls.astype(np.int64),
            "ps4_points": points[0],
            "ps4_points_low": points.min(axis=0),
            "ps4_points_high": points.max(axis=0),
            "ps4_evidence_points": applied,
            "ps4_strength": strength(applied),
            "ps4_reason": reason,
        }
    )


def _tally(carrier: Floats, sensitivity: Floats, minor: Reads, case: Bools, batch: Ints) -> Tally:
    n_batches = int(batch.max()) + 1
    group, n_groups = case * n_batches + batch, 2 * n_batches
    membership = csr_array(np.eye(n_groups))[group]
    # Without reads to speak of, a high posterior is only the prior of a common variant.
    cell = np.nonzero((carrier >= POSSIBLE) & (sensitivity > 0))
    likely = carrier[cell] >= LIKELY

    def by_arm_and_batch(values: Floats) -> Floats:
        return values.reshape(len(carrier), 2, n_batches).swapaxes(0, 1)

    def total(weights: Floats | Ints | Bools) -> Floats:
        place = cell[0] * n_groups + group[cell[1]]
        return by_arm_and_batch(np.bincount(place, weights, len(carrier) * n_groups).astype(float))

    return Tally(
        # A person counts by their chance of showing a carrier, and in full once they have.
        people=by_arm_and_batch(sensitivity @ membership) + total(1.0 - sensitivity[cell]),
        possible=total(np.ones_like(likely)),
        likely=total(likely),
        certain=total(carrier[cell] >= CERTAIN),
        minor_reads=total(likely * minor.alt[cell]),
        depth=total(likely * minor.depth[cell]),
    )


def _from_one_batch(carriers: Floats, people: Floats) -> Bools:
    """Whether one of an arm's batches has carriers that its other batches do not bear out."""
    total = carriers.sum(axis=1, keepdims=True)
    share = people / np.maximum(people.sum(axis=1, keepdims=True), 1e-9)
    # It has them all, though at its rate the other batches should have shown one or more.
    alone = (carriers == total) & (carriers * (1 - share) >= share) & (total > 0)
    chance = bdtrc(carriers - 1, total.astype(np.int64), share)
    excess = chance * (people > 0).sum(axis=1, keepdims=True) < BATCH_SIGNIFICANCE
    return np.asarray((alone | excess).any(axis=1))


def _batch_beats_status(carriers: Floats, people: Floats) -> Bools:
    """Whether being in some batch predicts carriers better than being a case does."""
    all_carriers, everyone = (counts.sum(axis=(0, 2))[:, None] for counts in (carriers, people))

    def loglik(k: Floats, n: Floats) -> Floats:
        """With one rate for the k carriers among n people, and another for everyone else."""
        k, n = np.array([k, all_carriers - k]), np.array([n, everyone - n])
        return np.asarray(xlogy(k, k / np.maximum(n, 1e-9)).sum(axis=0))

    by_batch = loglik(carriers.sum(axis=0), people.sum(axis=0)).max(axis=1)
    by_status = loglik(carriers[1].sum(axis=1)[:, None], people[1].sum(axis=1)[:, None])[:, 0]
    # The best of many batches fits well by chance alone.
    return np.asarray(by_batch - by_status > np.log(max(people.shape[2], 2)))
