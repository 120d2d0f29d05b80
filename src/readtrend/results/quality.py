"""People whose reads stand out from their batch's or contradict the sample sheet."""

from typing import Any

import numpy as np
import pandas as pd

from readtrend.results.flags import join_flags

OUTLIER_DEVIATIONS = 4
OUTLIER_FOLD = 2
DEVIATION_PER_MAD = 1.4826
FEWEST_WRONG_READS = 5
"""With few sites, one or two wrong reads would otherwise make an outlier."""
CHECKS = ["low depth", "high error rate", "sex differs", "likely duplicate"]
QUALITY_COLUMNS = [
    *("sample", "status", "batch", "mean_depth", "error_rate"),
    *("sex", "sex_from_reads", "duplicate_of", "flags"),
]


def name_status(case: pd.Series) -> pd.Series:
    """Spell out case or control."""
    return case.map({True: "case", False: "control"})


def flag_people(quality: pd.DataFrame, n_sites: int) -> pd.DataFrame:
    """Add each person's status, a column for each of the `CHECKS`, and their flags."""
    batch, depth, errors = quality["batch"], quality["mean_depth"], quality["error_rate"]
    # In a small panel many people have no error at all, so the batch's mean is added to each.
    log_error = np.log(errors + errors.groupby(batch).transform("mean") + 1e-9)
    raised = [
        _far_above_batch(-np.log(depth.clip(lower=1e-3)), batch),
        _far_above_batch(log_error, batch) & (errors * depth * n_sites >= FEWEST_WRONG_READS),
        _sex_known(quality) & (quality["sex"] != quality["sex_from_reads"]),
        quality["duplicate_of"].astype("string").str.len().fillna(0) > 0,
    ]
    checks = pd.concat(raised, axis="columns", keys=CHECKS)
    return quality.join(checks).assign(
        status=name_status(quality["case"]), flags=join_flags(checks)
    )


def describe_quality(quality: pd.DataFrame) -> dict[str, Any]:
    """What may be shared: counts, ranges, and points that are in no order of people."""
    checks = quality[CHECKS]
    # A batch of one may well be named after its person.
    shared = quality["batch"].duplicated(keep=False)
    everybody = quality.assign(
        batch=quality["batch"].where(shared, "batches of one, " + quality["status"]),
        error_rate=quality["error_rate"].round(6),
        outlier=checks["low depth"] | checks["high error rate"],
    )
    return {
        "flags": checks.sum().to_dict(),
        "flagged": checks.any(axis="columns").sum(),
        "unchecked": {
            "sex differs": not _sex_known(quality).any(),
            "likely duplicate": quality["duplicate_of"].isna().all(),
        },
        "depth": quality.groupby("status")["mean_depth"].median().to_dict(),
        "batches": [_describe_batch(people) for _, people in everybody.groupby("batch")],
    }


def _describe_batch(people: pd.DataFrame) -> dict[str, Any]:
    points = people[["mean_depth", "error_rate", "outlier"]]
    return {
        "name": people["batch"].iloc[0],
        "case": people["case"].iloc[0],
        "people": len(people),
        "outliers": people["outlier"].sum(),
        "depth": people["mean_depth"].quantile([0.05, 0.5, 0.95]).tolist(),
        "error": people["error_rate"].quantile([0.05, 0.5, 0.95]).tolist(),
        "points": points.sort_values(list(points.columns)).to_dict("list"),
    }


def _sex_known(quality: pd.DataFrame) -> pd.Series:
    return (quality["sex"] != "") & (quality["sex_from_reads"] != "")


def _far_above_batch(log_value: pd.Series, batch: pd.Series) -> pd.Series:
    """The fold limit spares ordinary people in a batch that is very even."""
    excess = log_value - log_value.groupby(batch).transform("median")
    deviation = DEVIATION_PER_MAD * excess.abs().groupby(batch).transform("median")
    return excess > np.maximum(OUTLIER_DEVIATIONS * deviation, np.log(OUTLIER_FOLD))
