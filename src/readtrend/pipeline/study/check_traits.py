"""Find the traits that cannot be tested with the people and covariates that they have."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Floats
from readtrend.formats.text import some
from readtrend.pipeline.study.traits import STATUS, Trait

LEAST_INFORMATION = 0.05
"""Covariates that leave a smaller share of a binary trait's variance tell its arms apart."""
RARE = 10
"""So few people in an arm, and one more for each covariate, may be told apart by chance. That is no
reason to refuse a study for a further trait, whose null model's ridge keeps it testable."""

_ROUNDING = 1e-4


def trait_problems(traits: list[Trait], cohort: pd.DataFrame, sheet: Path) -> Iterator[str]:
    for trait in traits:
        people = trait.people[trait.people["excluded"] == ""]
        values = people["value"].to_numpy()
        if lacking := _lacking(values, binary=trait.binary):
            of = "" if trait.name == STATUS else f" for {trait.label}"
            reasons = left_out(pd.concat([cohort, trait.people]))
            yield f"{sheet} leaves no {lacking} to analyse{of}{reasons}. Add some."
            continue
        covariates = people.filter(regex="^covariate:")
        covariates = covariates.rename(columns=lambda name: name.removeprefix("covariate:"))
        design = (covariates - covariates.mean()) / covariates.std(ddof=0)
        # Among the people of a further trait, covariates may coincide by chance.
        if trait is traits[0] and (collinear := list(_collinear(design))):
            yield from collinear
        elif involved := _determined_by((values - values.mean()) / values.std(), design):
            label = "Status" if trait.name == STATUS else trait.label
            yield f"{label} follows exactly from the covariates {involved}. Remove one of them."
        elif trait.binary and _information(values, design) < LEAST_INFORMATION:
            smaller_arm = min(values.sum(), (1 - values).sum())
            if trait.name == STATUS or smaller_arm >= RARE + design.shape[1]:
                yield _separation(trait, values, covariates, design)


def left_out(table: pd.DataFrame) -> str:
    reasons = table["excluded"][table["excluded"] != ""]
    return f"; left out: {counted(reasons)}" if len(reasons) else ""


def counted(values: "pd.Series[str]") -> str:
    counts = values.value_counts().sort_index()
    return some((f"{value} ({count:,})" for value, count in counts.items()), 12)


def _lacking(values: Floats, *, binary: bool) -> str:
    if binary:
        return " or ".join(
            arm for arm, code in [("cases", 1), ("controls", 0)] if code not in values
        )
    return "" if len(np.unique(values)) > 1 else "differing values"


def _determined_by(values: Floats, design: pd.DataFrame) -> str:
    """The covariates of which `values` is a linear function, if it is one. All are standardised."""
    slopes = np.linalg.lstsq(design.to_numpy(float), values)[0]
    left = np.linalg.norm(values - design.to_numpy(float) @ slopes) / np.linalg.norm(values)
    return some(design.columns[abs(slopes) > 10 * _ROUNDING]) if left < _ROUNDING else ""


def _collinear(design: pd.DataFrame) -> Iterator[str]:
    # R of the QR decomposition has the same linear relations, and no row for each person.
    design = pd.DataFrame(np.linalg.qr(design.to_numpy(float), mode="r"), columns=design.columns)
    earlier: list[str] = []
    for name in design.columns:
        if involved := _determined_by(design[name].to_numpy(), design[earlier]):
            yield f"The covariate {name} is collinear with {involved}. Remove one of them."
        else:
            earlier.append(name)


def _information(case: Floats, standardised: pd.DataFrame) -> float:
    """The mean of p(1 - p) under the logistic regression, as a share of that with no covariate.

    The variance of every score, and so the effective number of people, is in proportion to it.
    """
    design = np.column_stack([np.ones(len(case)), standardised])
    logit, share = np.zeros(len(case)), np.inf
    while True:
        chance = (1 + np.tanh(logit / 2)) / 2
        weight = chance * (1 - chance)
        before, share = share, float(weight.mean() / case.var())
        if share < LEAST_INFORMATION or before - share < _ROUNDING:
            return share
        step = np.linalg.lstsq(design.T * weight @ design, design.T @ (case - chance))[0]
        logit += design @ step


def _separation(trait: Trait, case: Floats, covariates: pd.DataFrame, design: pd.DataFrame) -> str:
    """Name the covariates that do it, with none to spare."""
    weakest_first = covariates.corrwith(pd.Series(case, covariates.index)).abs().sort_values()
    for name in weakest_first.index:
        if _information(case, design.drop(columns=name)) < LEAST_INFORMATION:
            design = design.drop(columns=name)
    covariates = covariates[design.columns]
    names = some(covariates.columns)
    if covariates.shape[1] == 1:
        arms = (covariates[case == code].to_numpy() for code in (1, 0))
        ranges = [f"{arm.min():g} to {arm.max():g}" for arm in arms]
        names += f" ({ranges[0]} in cases, {ranges[1]} in controls)"
    of = "" if trait.name == STATUS else f" of {trait.label}"
    return (
        f"The covariate{'s' * (covariates.shape[1] > 1)} {names} can tell the cases{of} from the "
        "controls, so next to nobody is left to compare. Do not adjust for it, or find controls "
        "who are like the cases in this."
    )
