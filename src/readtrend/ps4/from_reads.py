"""PS4 evidence from uncertain genotypes, for the variants of a sequencing study."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import bdtrc, xlogy

from readtrend.arrays import Bools, Floats, Ints, sum_by, take
from readtrend.association.null_model import NullModel
from readtrend.genotypes.evidence import Cells, Evidence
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
    evidence: Evidence,
    null: NullModel,
    batch: Ints,
    target_or: float | Floats = 5.0,
    *,
    null_or: float = 1.0,
    confidence: float | None = None,
    threshold: Threshold = "paper",
) -> pd.DataFrame:
    """A row of ps4_ columns for each site. `batch` holds a code for each person."""
    cells = evidence.cells
    # Without reads, a high posterior is only the prior of a common variant.
    telling = (cells.carrier >= POSSIBLE) & (cells.depth > 0) & null.present[cells.person]
    cells = take(cells, np.flatnonzero(telling))
    tally = _tally(cells, evidence.sites.sensitivity[:, 0, 1], null, batch)
    people, possible, likely, certain, minor_reads, depth = np.sum(tally, axis=-1)
    covered = (np.rint(people) > 0).all(axis=0)

    # The arm that has more people unlike the carriers counts for fewer.
    tilt = _tilt(cells, null, np.broadcast_to(target_or, len(covered)), null_or)
    alike = np.minimum([1 / tilt, tilt], 1)
    controls, cases = np.rint(possible + (people - possible) * alike)

    # Three readings of each site: the likeliest, the least pathogenic and the most.
    *table, target, no_effect, level = np.broadcast_arrays(
        np.array([likely[1], certain[1], possible[1]]),
        np.maximum(cases, 1),
        np.array([likely[0], possible[0], certain[0]]),
        np.maximum(controls, 1),
        *(np.asarray(setting, float) for setting in (target_or, null_or, confidence)),
    )
    hypotheses = Hypotheses(target, no_effect, level, threshold)
    points, judged, (withheld, _, _) = judge(Counts(*table), hypotheses)
    cautious = np.maximum(judged.min(axis=0), 0) + np.minimum(judged.max(axis=0), 0)

    # Pathogenic evidence rests on the cases' carriers, and benign evidence on the controls'.
    pathogenic = cautious > 0
    arm = pathogenic.astype(np.intp), np.arange(len(cases))
    unbalanced = minor_reads[arm] < LOWEST_BALANCE * depth[arm]
    one_batch = _from_one_batch(tally.likely[arm], tally.people[arm])
    one_batch |= pathogenic & _batch_beats_status(tally.likely, tally.people)
    reasons = [
        (evidence.sites.artefact_probability > 0.5, "the reads point to an artefact"),
        (~covered, "no case or no control has the depth to show a carrier"),
        (withheld != "", withheld),
        (cautious == 0, "the evidence depends on uncertain carriers"),
        (unbalanced, "the carriers show the variant in too few of their reads"),
        (one_batch, "the carriers are concentrated in one batch"),
    ]
    reason = np.select([holds for holds, _ in reasons], [text for _, text in reasons], "")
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


def _tally(cells: Cells, sensitivity: Floats, null: NullModel, batch: Ints) -> Tally:
    """`sensitivity`, sites by strata, is the chance that a carrier would be recognised."""
    (n_sites, n_strata), n_batches = sensitivity.shape, int(batch.max()) + 1
    group, n_groups = null.arm * n_batches + batch, 2 * n_batches
    members = csr_array((null.present * 1.0, (null.stratum, group)), shape=(n_strata, n_groups))
    place = cells.site.astype(np.intp) * n_groups + group[cells.person]
    sensitivity, likely = sensitivity.clip(0, 1), cells.carrier >= LIKELY

    def by_arm_and_batch(values: Floats) -> Floats:
        return values.reshape(n_sites, 2, n_batches).swapaxes(0, 1)

    def total(weights: Floats | Ints | Bools) -> Floats:
        return by_arm_and_batch(sum_by(place, weights.astype(float), n_sites * n_groups))

    return Tally(
        # A person counts by their chance of showing a carrier, and in full once they have.
        people=by_arm_and_batch(sensitivity @ members)
        + total(1.0 - sensitivity[cells.site, null.stratum[cells.person]]),
        possible=total(np.ones_like(likely)),
        likely=total(likely),
        certain=total(cells.carrier >= CERTAIN),
        minor_reads=total(likely * cells.minor),
        depth=total(likely * cells.depth),
    )


def _tilt(cells: Cells, null: NullModel, target_or: Floats, null_or: float) -> Floats:
    """The odds of being a case for people like a site's carriers, over those for everybody.

    Given who the carriers are, the likelihood ratio of the two hypotheses depends on their odds o
    only through the product of (1 + o target) / (1 + o null). One odds for all gives the same.
    """
    overall = null.arm.sum() / (null.present.sum() - null.arm.sum())
    target = np.maximum(target_or, 1.001 * null_or)
    odds = null.risk[cells.person] / (1 - null.risk[cells.person])
    terms = np.log((1 + odds * target[cells.site]) / (1 + odds * null_or))
    carriers = sum_by(cells.site, cells.carrier, len(target))
    term = np.exp(
        sum_by(cells.site, cells.carrier * terms, len(target)) / carriers.clip(POSSIBLE / 2)
    )
    return np.where(carriers > 0, (term - 1) / (target - term * null_or) / overall, 1)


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
