"""PS4 evidence for each row of a user's table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.tables import Table, read_table
from readtrend.formats.text import some
from readtrend.ps4.counts import Counts
from readtrend.ps4.evidence import Fault, ImpossibleInput, ps4_evidence
from readtrend.ps4.likelihood import Threshold
from readtrend.ps4.series import add_series

TOTAL = "a total of other rows, not a variant"
_SAYS_TOTAL = r"(?:^|\s)(?:sub-?)?totals?\b|^(?:sum|overall|all variants)\W*$"
_MAY_BE_TOTAL = r"^(?:all|combined|pooled)\b|" + _SAYS_TOTAL


def weigh_table(
    path: Path, settings: dict[str, float], threshold: Threshold, sum_by: str | None = None
) -> pd.DataFrame:
    """The table as text, with the evidence beside it.

    `settings` holds the target_or, null_or and confidence of rows that do not give their own.
    """
    table = read_table(path, expect=Counts._fields)
    needed = [*Counts._fields, *filter(None, [sum_by])]
    if absent := [name for name in needed if table.find(name) is None]:
        raise InputError(
            f"{path} has no column {some(absent, 5)}. Add it, or rename one of "
            f"{some(list(table.cells), 12)}."
        )
    given, table = table.cells, _without_totals(table, sum_by)
    counts = [_counts(table, name) for name in Counts._fields]
    hypotheses = pd.DataFrame(settings, table.cells.index)
    for name, default in settings.items():
        if header := table.find(name):
            hypotheses[name] = table.numbers(header).fillna(default)
    try:
        evidence = ps4_evidence(*counts, **dict(hypotheses), threshold=threshold)
    except ImpossibleInput as error:
        raise InputError(*(_describe(fault, table) for fault in error.faults)) from None

    results = pd.DataFrame(evidence._asdict())
    if sum_by:
        results = results.join(add_series(evidence, _variants(table, sum_by, hypotheses)))
    results = results.set_axis(table.cells.index).reindex(given.index)
    results = results.fillna({"evidence_points": 0, "strength": "none", "reason": TOTAL})
    return _make_room(given, results.columns).join(results).reset_index(drop=True)


def _counts(table: Table, name: str) -> "pd.Series[float]":
    return table.numbers(table.find(name) or name, whole=True)


def _without_totals(table: Table, sum_by: str | None) -> Table:
    """Leave out the rows that are named as totals, and those that hint at it and add up."""
    numeric = [table.find(name) for name in (*Counts._fields, "target_or", "null_or", "confidence")]
    labels = table.cells.drop(columns=list(filter(None, numeric))).apply(lambda c: c.str.lower())
    if labels.columns.empty:
        return table
    names = labels.iloc[:, 0]
    for column in labels.columns[1:]:
        names = names.where(names != "", labels[column])
    if sum_by and (header := table.find(sum_by)) in labels:
        names = labels[header].where(labels[header] != "", names)
    table = replace(table, cells=table.cells[~names.str.contains(_SAYS_TOTAL)])
    if table.cells.empty:
        raise InputError(f"{table.path} has only totals. Give a row for each variant.")

    # A row such as gnomAD's "Total" population may well be the only one of its variant.
    carriers = _counts(table, "case_carriers") + _counts(table, "control_carriers")
    names = names[carriers.index]
    hinted = labels.apply(lambda cells: cells.str.contains(_MAY_BE_TOTAL)).any(axis="columns")
    hinted = hinted[names.index] | ((names == "") & ~names.duplicated(keep=False))
    adds_up = pd.Series(False, names.index)
    for rows in carriers.groupby(names), carriers.groupby(lambda _: "the whole table"):
        adds_up |= (2 * carriers == rows.transform("sum")) & (rows.transform("size") > 2)
    return replace(table, cells=table.cells[~(hinted & adds_up)])


def _variants(table: Table, column: str, hypotheses: pd.DataFrame) -> "pd.Series[str]":
    header = table.find(column) or column
    variants = table.cells[header]
    if (unnamed := variants == "").any():
        raise InputError(table.problem(unnamed, header, "is empty. Name the variant on every row."))
    odds_ratios = hypotheses[["target_or", "null_or"]]
    differs = (odds_ratios != odds_ratios.groupby(variants).transform("first")).any(axis="columns")
    if differs.any():
        advice = "has another target_or or null_or than in its first row. Use one for all series."
        raise InputError(table.problem(differs, header, advice))
    return variants


def _make_room(given: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Put input_ before the user's columns that have one of these names."""
    for name in names.intersection(given.columns):
        free = name
        while free in given:
            free = f"input_{free}"
        given = given.rename(columns={name: free})
    return given


def _describe(fault: Fault, table: Table) -> str:
    rows = pd.Series(fault.rows, table.cells.index)
    if header := table.find(fault.argument):
        return table.problem(rows, header, fault.explanation)
    option = "--" + fault.argument.replace("_", "-")
    return f"{table.path}, line {rows.idxmax()}: {option} {fault.explanation}"
