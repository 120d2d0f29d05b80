"""What is tested: status and the further traits, each with its people and covariates."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from readtrend.errors import InputError
from readtrend.files import load_table, write_table
from readtrend.formats import codings
from readtrend.formats.problems import Problems
from readtrend.formats.tables import header_key
from readtrend.formats.text import some, suggest
from readtrend.genotypes.batches import SMALL_BATCH
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.cohort import first_reason
from readtrend.pipeline.study.sheet import Sheet, all_sheets, read_status

STATUS = "status"
"""The name of the main trait."""

_AS_NUMBER = {"case": 1.0, "control": 0.0}


@dataclass(frozen=True)
class Trait:
    name: str
    """Safe as the name of a folder."""
    label: str
    """As the user spells it."""
    binary: bool
    people: pd.DataFrame
    """For each analysed person: sample, value, excluded and the `covariate:` columns.

    The value is NaN for those left out of this trait, and `excluded` says why.
    """

    def write(self, path: Path) -> None:
        table = self.people.copy()
        table.attrs = {"name": self.name, "label": self.label, "binary": self.binary}
        write_table(table, path)

    @classmethod
    def read(cls, path: Path) -> Self:
        table = load_table(path)
        about, table.attrs = table.attrs, {}
        return cls(about["name"], about["label"], about["binary"], table)


class Outcome(NamedTuple):
    """A trait as the sheets give it, by sample."""

    column: str
    label: str
    binary: bool
    values: "pd.Series[float]"
    why_missing: str


def read_traits(config: Config, cohort: pd.DataFrame | None) -> list[Trait]:
    """Status, if the study has one, and then the further traits.

    Without a cohort, all the sheet's people stand in, so that the faults of its cells are found.
    """
    sheets, problems = all_sheets(config), Problems()
    ids = sheets[0].samples if cohort is None else cohort["sample"][cohort["excluded"] == ""]
    samples = pd.Index(ids.unique(), name="sample")
    outcomes: list[Outcome] = []
    main, covariates, columns = None, {}, {}
    with problems.noted():
        status = read_status(sheets[0], config.traits)
        if not config.traits or set(status.unique()) >= set(_AS_NUMBER):
            column = sheets[0].column(STATUS)
            main = Outcome(column, STATUS, True, status.map(_AS_NUMBER), "status is missing")
        # A column of this name may hold something else, such as smoking.
        is_named = any(sheet.table.find(STATUS) for sheet in sheets)
        means_main = main and (header_key(main.column) == STATUS or not is_named)
        for name in dict.fromkeys(config.traits):
            with problems.noted():
                if not (means_main and header_key(name) == STATUS):
                    outcomes += _outcomes(name, sheets, status, config)
    for name in config.covariates:
        with problems.noted():
            covariates[name] = _covariate(name, sheets, config).reindex(samples)
            columns[name] = codings.design_columns(name, covariates[name])
    problems.raise_any()

    def trait(name: str, outcome: Outcome) -> Trait:
        values = outcome.values.reindex(samples).astype(float)
        used = [other for other in covariates if header_key(other) != header_key(outcome.column)]
        reasons: dict[str, object] = {outcome.why_missing: values.isna()}
        reasons |= {f"covariate {other} is missing": covariates[other].isna() for other in used}
        if not outcome.binary and cohort is not None:
            reasons[f"{outcome.label} is the same in their whole batch"] = _alike(values, cohort)
        excluded = first_reason(reasons, samples)
        table = pd.DataFrame({"value": values.where(excluded == ""), "excluded": excluded})
        # One such as sex may be the same for all who have this trait.
        varying = (
            columns[other].loc[:, columns[other][excluded == ""].std() > 0] for other in used
        )
        people = pd.concat([table, *varying], axis="columns").reset_index()
        return Trait(name, outcome.label, outcome.binary, people)

    traits = {STATUS: trait(STATUS, main)} if main else {}
    for outcome in outcomes:
        name = folder_name(outcome.label, {STATUS, *traits})
        traits[name.casefold()] = trait(name, outcome)
    return list(traits.values())


def _alike(values: "pd.Series[float]", cohort: pd.DataFrame) -> "pd.Series[bool]":
    """People are ranked within their batch, so one of equal values would add only noise."""
    batches = values.groupby(cohort.set_index("sample")["batch"])
    return (batches.transform("nunique") == 1) & (batches.transform("count") >= SMALL_BATCH)


def _find(name: str, role: str, sheets: list[Sheet]) -> tuple[Sheet, str]:
    for sheet in sheets:
        if column := sheet.table.find(name):
            return sheet, column
    headers = [str(header) for sheet in sheets for header in sheet.table.cells]
    raise InputError(
        f"{sheets[-1].table.path} has no column for the {role} '{name}'. {suggest(name, headers)}"
    )


def _covariate(name: str, sheets: list[Sheet], config: Config) -> "pd.Series":
    sheet, column = _find(name, "covariate", sheets)
    if column == sheet.find("sex") and (sex := codings.read_sex(sheet.table, column)).nunique() > 1:
        return sheet.per_person(sex)
    categorical = name in config.categorical
    return sheet.per_person(codings.read_covariate(sheet.table, column, categorical=categorical))


def _outcomes(
    name: str, sheets: list[Sheet], status: "pd.Series[str]", config: Config
) -> Iterator[Outcome]:
    sheet, column = _find(name, "trait", sheets)
    declared = dict.fromkeys(config.categorical, "subtypes")
    declared |= dict.fromkeys(config.quantitative, "quantitative")
    kind = declared.get(name) or codings.trait_kind(sheet.table, column)
    if kind == "subtypes":
        yield from _subtypes(name, sheet, column, status)
        return
    if kind == "binary":
        values = codings.read_status(sheet.table, column).map(_AS_NUMBER)
    else:
        values = codings.read_measurements(sheet.table, column)
    yield Outcome(name, name, kind == "binary", sheet.per_person(values), f"{name} is missing")


def _subtypes(name: str, sheet: Sheet, column: str, status: "pd.Series[str]") -> Iterator[Outcome]:
    """Each subtype against the controls: those by status, and those whom the column calls so."""
    rows = codings.read_subtypes(sheet.table, column)
    wrong = (sheet.samples.map(status) == "control") & rows.notna() & (rows != "control")
    if wrong.any():
        advice = (
            "is read as a subtype, but this is a control. Leave the controls' cells empty, "
            "or write a binary trait as yes and no."
        )
        raise InputError(sheet.table.problem(wrong, column, advice))
    labels = sheet.per_person(rows).reindex(status.index)
    control = (status == "control") | ((labels == "control") & (status == ""))
    subtypes = sorted(set(labels.dropna()) - {"control"})
    if not control.any() or not subtypes:
        raise InputError(
            f"{sheet.table.path}: the trait {column} is read as subtypes ({some(subtypes)}), "
            "which need cases, and controls to be compared with. Write `control` in the cells of "
            "those, or write a binary trait as yes and no."
        )
    for subtype in subtypes:
        values = (labels == subtype).astype(float).where(control | (labels == subtype))
        reason = f"neither a control nor of the subtype {subtype}"
        yield Outcome(name, f"{name}: {subtype}", True, values, reason)


def folder_name(label: str, taken: Collection[str]) -> str:
    """Some file systems ignore case, so `taken` is in lower case."""
    plain = re.sub(r"[^\w.+-]+", "_", label)[:60].lstrip("._-").rstrip("._") or "trait"
    names = (f"{plain}_{number}" if number > 1 else plain for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
