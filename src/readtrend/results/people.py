"""Who was analysed, and whose reads stand out from their batch's or contradict the sheet."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from readtrend.results.flags import join_flags

OUTLIER_DEVIATIONS = 4
OUTLIER_FOLD = 2
DEVIATION_PER_MAD = 1.4826
LEAST_DEPTH = 0.5
"""Less is next to no reads, even if the whole batch has no more."""
FEWEST_WRONG_READS = 5
"""With few sites, one or two wrong reads would otherwise make an outlier."""
CHECKS = ["low depth", "high error rate", "sex differs", "likely duplicate"]
QUALITY_COLUMNS = [
    *("sample", "status", "batch", "mean_depth", "error_rate"),
    *("sex", "sex_from_reads", "duplicate_of", "flags", "contamination"),
]
RELATIVE_COLUMNS = ["sample", "other", "kinship", "relationship"]
COMPONENT, DROPPED = r"^pc\d+$", "dropped_"
BATCHES_SHOWN = 40
SPREAD = [0.05, 0.5, 0.95]


@dataclass(frozen=True)
class People:
    everybody: pd.DataFrame
    """A row for each person of the sheet. `excluded` says why they were left out, in words that
    name nobody. `status` is their arm in the trait at hand, or ""."""
    relatives: pd.DataFrame
    unchecked: dict[str, str]
    """What the reads could not tell, and why."""

    @cached_property
    def analysed(self) -> pd.DataFrame:
        """In the order of the matrices, with a column for each of the `CHECKS`, and `flags`."""
        people = self.everybody[self.everybody["excluded"] == ""].reset_index(drop=True)
        batch, depth, errors = people["batch"], people["mean_depth"], people["error_rate"]
        # In a small panel many people have no error at all, so the batch's mean is added to each.
        log_error = np.log(errors + errors.groupby(batch).transform("mean") + 1e-9)
        enough_errors = errors * people["error_reads"] >= FEWEST_WRONG_READS
        raised = [
            _far_above_batch(-np.log(depth.clip(lower=1e-3)), batch) | (depth < LEAST_DEPTH),
            _far_above_batch(log_error, batch) & enough_errors,
            _sex_known(people) & (people["sex"] != people["sex_from_reads"]),
            people["duplicate_of"].isin(people["sample"]),
        ]
        checks = pd.concat(raised, axis="columns", keys=CHECKS)
        return people.join(checks).assign(flags=join_flags(checks))

    def quality_table(self) -> pd.DataFrame:
        people = self.analysed
        further = [people.filter(regex=COMPONENT), people.filter(regex=f"^{DROPPED}")]
        return pd.concat([people[QUALITY_COLUMNS], *further], axis="columns")

    def describe(self) -> dict[str, Any]:
        """What may be shared: counts, ranges, and points without names."""
        people, everybody = self.analysed, self.everybody
        # A batch of one may well be named after its person.
        shared = people["batch"].duplicated(keep=False)
        alone = ("batches of one, " + people["status"]).str.removesuffix(", ")
        people = people.assign(
            batch=people["batch"].where(shared, alone),
            outlier=people["low depth"] | people["high error rate"],
        )
        sizes = people["batch"].value_counts()
        largest = people[people["batch"].isin(sizes.index[:BATCHES_SHOWN])]
        components = everybody.filter(regex=COMPONENT).iloc[:, :4]
        placed = components.assign(status=everybody["status"], kept=everybody["excluded"] == "")
        return {
            "analysed": len(people),
            "arms": people["status"].value_counts().to_dict(),
            "depth": people.groupby("status")["mean_depth"].median().to_dict(),
            "components": len(everybody.filter(regex=COMPONENT).columns),
            "flags": people[CHECKS].sum().to_dict(),
            "flagged": people[CHECKS].any(axis="columns").sum(),
            "unchecked": self.unchecked,
            "sex_checked": _sex_known(people).any(),
            "most_contamination": people["contamination"].max(),
            "relatives": self.relatives["relationship"].value_counts().sort_index().to_dict(),
            "n_batches": len(sizes),
            "batches": [_describe_batch(batch) for _, batch in largest.groupby("batch")],
            "points": people[["status", "mean_depth", "error_rate", "outlier"]].to_dict("list"),
            "ancestry": placed.dropna().to_dict("list") if len(components.columns) else {},
        }


def _describe_batch(people: pd.DataFrame) -> dict[str, Any]:
    dropped = people.filter(regex=f"^{DROPPED}").dropna(axis="columns", how="all")
    return {
        "name": people["batch"].iloc[0],
        "people": len(people),
        "outliers": people["outlier"].sum(),
        "depth": people["mean_depth"].quantile(SPREAD).tolist(),
        "error": people["error_rate"].quantile(SPREAD).tolist(),
        "dropped": dropped.median().rename(lambda name: name.removeprefix(DROPPED)).to_dict(),
    }


def _sex_known(people: pd.DataFrame) -> pd.Series:
    return (people["sex"] != "") & (people["sex_from_reads"] != "")


def _far_above_batch(log_value: pd.Series, batch: pd.Series) -> pd.Series:
    """The fold limit spares ordinary people in a batch that is very even."""
    excess = log_value - log_value.groupby(batch).transform("median")
    deviation = DEVIATION_PER_MAD * excess.abs().groupby(batch).transform("median")
    return excess > np.maximum(OUTLIER_DEVIATIONS * deviation, np.log(OUTLIER_FOLD))
