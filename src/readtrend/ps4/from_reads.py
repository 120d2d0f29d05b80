"""PS4 evidence from uncertain genotypes, for the variants of a sequencing study."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import bdtrc, xlogy

from readtrend.arrays import Bools, Floats, Ints, take
from readtrend.association.null_model import NullModel
from readtrend.compiled import kernel
from readtrend.genotypes.evidence import Cells, Evidence
from readtrend.ps4.counts import Counts
from readtrend.ps4.likelihood import Hypotheses, Threshold
from readtrend.ps4.rules import Verdict, judge, strength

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
    carriers: Floats
    """Their probabilities, which also weigh the sum of their `log_ratio`."""
    log_ratio: Floats
    """Of (1 + o target) / (1 + o null), where o is a person's odds of being a case."""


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
    target = np.broadcast_to(target_or, len(evidence.sites.sensitivity)).astype(float)
    raised = np.maximum(target, 1.001 * null_or)
    tally = _tally(evidence, null, batch, raised, float(null_or))
    totals = Tally(*(each.sum(axis=-1) for each in tally))
    people, possible, likely, certain, minor_reads, depth, *_ = totals
    covered = (np.rint(people) > 0).all(axis=0)

    # The arm that has more people unlike the carriers counts for fewer.
    tilt = _tilt(totals, null, raised, null_or)
    alike = np.minimum([1 / tilt, tilt], 1)
    controls, cases = np.rint(possible + (people - possible) * alike)

    # Three readings of each site: the likeliest, the least pathogenic and the most.
    table = np.broadcast_arrays(
        np.array([likely[1], certain[1], possible[1]]),
        np.maximum(cases, 1),
        np.array([likely[0], possible[0], certain[0]]),
        np.maximum(controls, 1),
        target,
    )
    points, judged, (withheld, _, _) = _judge_once(table, null_or, confidence, threshold)
    cautious = np.maximum(judged.min(axis=0), 0) + np.minimum(judged.max(axis=0), 0)

    # Pathogenic evidence rests on the cases' carriers, and benign evidence on the controls'.
    pathogenic = cautious > 0
    arm = pathogenic.astype(np.intp), np.arange(len(cases))
    unbalanced = minor_reads[arm] < LOWEST_BALANCE * depth[arm]
    one_batch, some = np.zeros(len(cases), bool), np.flatnonzero(cautious)
    carriers, among = tally.likely[:, some], tally.people[:, some]
    own = arm[0][some], np.arange(len(some))
    one_batch[some] = _from_one_batch(carriers[own], among[own])
    one_batch[some] |= pathogenic[some] & _batch_beats_status(carriers, among)
    reasons = [
        (evidence.sites.artefact_probability > 0.5, "the reads point to an artefact"),
        (~covered, "no case or no control has the depth to show a carrier"),
        (withheld != "", withheld),
        (cautious == 0, "the evidence depends on uncertain carriers"),
        (unbalanced, "the carriers show the variant in too few of their reads"),
        (one_batch, "the carriers are concentrated in one batch"),
    ]
    reason = np.select(
        [holds for holds, _ in reasons], [np.array(t, object) for _, t in reasons], ""
    )
    applied = np.where(reason == "", cautious, 0.0)
    kind, distinct = pd.factorize(applied)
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
            "ps4_strength": pd.array(strength(distinct), "str")[kind],
            "ps4_reason": pd.array(reason, "str"),
        }
    )


def _tally(
    evidence: Evidence, null: NullModel, batch: Ints, target_or: Floats, null_or: float
) -> Tally:
    """A person counts by their chance of showing a carrier, and in full once they have."""
    sensitivity, n_batches = evidence.sites.sensitivity[:, 0, 1].clip(0, 1), int(batch.max()) + 1
    group, shape = null.arm * n_batches + batch, (sensitivity.shape[1], 2 * n_batches)
    sums = np.zeros((len(sensitivity), 2 * n_batches, len(Tally._fields)))
    sums[..., 0] = sensitivity @ csr_array((null.present * 1.0, (null.stratum, group)), shape)
    _add_carriers(evidence.cells, sensitivity, null, group, target_or, null_or, sums)
    return Tally(*sums.reshape(-1, 2, n_batches, len(Tally._fields)).transpose(3, 1, 0, 2))


@kernel
def _add_carriers(
    cells: Cells,
    sensitivity: Floats,
    null: NullModel,
    group: Ints,
    target_or: Floats,
    null_or: float,
    sums: Floats,
) -> None:
    for cell, (site, i, carrier) in enumerate(zip(cells.site, cells.person, cells.carrier)):  # noqa: B905
        # Without reads, a high posterior is only the prior of a common variant.
        if carrier >= POSSIBLE and cells.depth[cell] > 0 and null.variance[i] > 0:
            likely, odds = 1.0 * (carrier >= LIKELY), null.risk[i] / (1 - null.risk[i])
            log_ratio = np.log((1 + odds * target_or[site]) / (1 + odds * null_or))
            counts = (
                1.0 - sensitivity[site, null.stratum[i]],
                1.0,
                likely,
                1.0 * (carrier >= CERTAIN),
            )
            reads = likely * cells.minor[cell], likely * cells.depth[cell]
            for field, value in enumerate((*counts, *reads, 1.0 * carrier, carrier * log_ratio)):
                sums[site, group[i], field] += value


def _tilt(totals: Tally, null: NullModel, target_or: Floats, null_or: float) -> Floats:
    """The odds of being a case for people like a site's carriers, over those for everybody.

    Given who the carriers are, the likelihood ratio of the two hypotheses depends on their odds o
    only through the product of (1 + o target) / (1 + o null). One odds for all gives the same.
    """
    overall = null.arm.sum() / (null.present.sum() - null.arm.sum())
    carriers = totals.carriers.sum(axis=0)
    term = np.exp(totals.log_ratio.sum(axis=0) / carriers.clip(POSSIBLE / 2))
    return np.where(carriers > 0, (term - 1) / (target_or - term * null_or) / overall, 1)


def _judge_once(
    table: Sequence[Floats], null_or: float, confidence: float | None, threshold: Threshold
) -> Verdict:
    """Judge counts and their target odds ratio, which most rare variants share with others."""
    rows = pd.DataFrame(dict(enumerate(column.ravel() for column in table)))
    kind = rows.groupby(list(rows), sort=False).ngroup().to_numpy()
    *counts, target = rows.to_numpy()[~pd.Index(kind).duplicated()].T
    no_effect, level = (np.full(len(target), setting, float) for setting in (null_or, confidence))
    hypotheses = Hypotheses(target, no_effect, level, threshold)
    points, judged, reason = judge(Counts(*counts), hypotheses)
    return take(Verdict(points, judged, reason.astype(object)), kind.reshape(table[0].shape))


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
