"""PS4 evidence from counts of carriers, for one variant or for many at once."""

from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from readtrend.arrays import Bools, Floats
from readtrend.errors import InputError
from readtrend.ps4.counts import Counts, odds_ratio_interval
from readtrend.ps4.likelihood import ODDS_PER_POINT, Hypotheses, Threshold
from readtrend.ps4.rules import Texts, judge, strength
from readtrend.ps4.tails import fisher_p

MAX_PEOPLE = 100_000_000
MAX_ODDS_RATIO = 1e9
MAX_LOG_LR = 300 * np.log(10)
ACMG_2015_ODDS_RATIO = 5


class PS4Evidence(NamedTuple):
    """One entry per variant in each array; `pandas.DataFrame(evidence._asdict())` is a table."""

    odds_ratio: Floats
    ci_lower: Floats
    ci_upper: Floats
    fisher_p: Floats
    lr: Floats
    """The likelihood ratio, held between 1e-300 and 1e300. `points` has no such limit."""
    points: Floats
    """The formula's value."""
    evidence_points: Floats
    """What may be applied: 0, with a `reason`, where the method does not apply."""
    strength: Texts
    reason: Texts
    acmg_2015: Texts
    """"strong" if the odds ratio is 5 or more and its interval is above 1, else "none"."""


class Fault(NamedTuple):
    """The rows in which one argument is impossible."""

    argument: str
    rows: Bools
    explanation: str


class ImpossibleInput(InputError):
    """Keeps its faults, so that a caller can name the rows and arguments in its own terms."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(
            *(f"row {f.rows.argmax() + 1}: {f.argument} {f.explanation}" for f in faults)
        )
        self.faults = faults


def ps4_evidence(
    case_carriers: ArrayLike,
    cases: ArrayLike,
    control_carriers: ArrayLike,
    controls: ArrayLike,
    *,
    target_or: ArrayLike = 5.0,
    null_or: ArrayLike = 1.0,
    confidence: ArrayLike | None = None,
    threshold: Threshold = "paper",
) -> PS4Evidence:
    """Weigh an odds ratio of at least `target_or` against one of at most `null_or`.

    Each argument but `threshold` is a number, or an array with an entry per variant. `confidence`,
    such as 0.95, dampens the evidence; None or NaN does not.
    """
    counts, hypotheses = checked(
        case_carriers, cases, control_carriers, controls, target_or, null_or, confidence, threshold
    )
    odds_ratio, ci_lower, ci_upper = odds_ratio_interval(counts)
    verdict = judge(counts, hypotheses)
    met = (odds_ratio >= ACMG_2015_ODDS_RATIO) & (ci_lower > 1)
    return PS4Evidence(
        odds_ratio=odds_ratio,
        ci_lower=ci_lower,
        ci_upper=ci_upper,
        fisher_p=fisher_p(counts),
        lr=np.exp(np.clip(verdict.points * np.log(ODDS_PER_POINT), -MAX_LOG_LR, MAX_LOG_LR)),
        points=verdict.points,
        evidence_points=verdict.evidence_points,
        strength=strength(verdict.evidence_points),
        reason=verdict.reason,
        acmg_2015=np.where(met, "strong", "none"),
    )


def checked(
    case_carriers: ArrayLike,
    cases: ArrayLike,
    control_carriers: ArrayLike,
    controls: ArrayLike,
    target_or: ArrayLike,
    null_or: ArrayLike,
    confidence: ArrayLike | None,
    threshold: Threshold,
) -> tuple[Counts, Hypotheses]:
    """The arguments as arrays of one length, or an error about all that are impossible."""
    if threshold not in get_args(Threshold):
        raise InputError(f"threshold is {threshold!r}. Choose 'paper' or 'revised'.")
    given = case_carriers, cases, control_carriers, controls, target_or, null_or, confidence
    *people, target, null, level = (
        column.ravel() for column in np.broadcast_arrays(*(np.asarray(g, float) for g in given))
    )
    counts, hypotheses = Counts(*people), Hypotheses(target, null, level, threshold)
    if faults := [fault for fault in _faults(counts, hypotheses) if fault.rows.any()]:
        raise ImpossibleInput(*faults)
    return counts, hypotheses


def _faults(counts: Counts, hypotheses: Hypotheses) -> list[Fault]:
    def not_a_count(name: str, fewest: int) -> Fault:
        value = getattr(counts, name)
        fine = (value == np.floor(value)) & (value >= fewest) & (value <= MAX_PEOPLE)
        return Fault(name, ~fine, f"must be a whole number from {fewest} to {MAX_PEOPLE:,}.")

    def not_an_odds_ratio(name: str) -> Fault:
        value = getattr(hypotheses, name)
        fine = (value >= 1 / MAX_ODDS_RATIO) & (value <= MAX_ODDS_RATIO)
        return Fault(name, ~fine, "must be an odds ratio from 1e-9 to 1e9.")

    too_many = "is more than the number of {}. Count people, not alleles, and check the order."
    (a, cases, b, controls), (target, null, level, _) = counts, hypotheses
    too_low = "is below the null odds ratio. Raise it, or lower that one."
    no_level = "must be from 0 to below 1. Write 95% as 0.95."
    return [
        not_a_count("case_carriers", 0),
        not_a_count("cases", 1),
        not_a_count("control_carriers", 0),
        not_a_count("controls", 1),
        Fault("case_carriers", a > cases, too_many.format("cases")),
        Fault("control_carriers", b > controls, too_many.format("controls")),
        not_an_odds_ratio("target_or"),
        not_an_odds_ratio("null_or"),
        Fault("target_or", target < null, too_low),
        Fault("confidence", (level < 0) | (level >= 1), no_level),
    ]
