"""The ways in which sample sheets spell status, sex and covariates."""

import numpy as np
import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.tables import Table
from readtrend.formats.text import some

MAX_CATEGORIES = 100

_PLINK_SUFFIXES = (".fam", ".ped", ".psam")
"""Only in these is a status of 0, beside 1 and 2, known to mean missing."""
_STATUS_WORDS = {
    **dict.fromkeys(["case", "cases", "affected", "yes", "true"], "case"),
    **dict.fromkeys(["control", "controls", "ctrl", "unaffected", "no", "false"], "control"),
}
_SEXES = {
    **dict.fromkeys(["male", "m", "man", "xy", "1"], "male"),
    **dict.fromkeys(["female", "f", "woman", "xx", "2"], "female"),
}


def read_status(table: Table, column: str) -> "pd.Series[str]":
    """Each row's status: "case", "control", or NaN."""
    codes = _codes(table, column)
    if table.path.suffix.lower() in _PLINK_SUFFIXES and (codes == "2").any():
        codes = codes.mask(codes == "0")
    used = set(codes.dropna())
    if used & set(_STATUS_WORDS):
        meanings = _STATUS_WORDS
    elif "2" in used:
        meanings = {"1": "control", "2": "case"}
    else:
        meanings = {"0": "control", "1": "case"}
    if used == {"0", "1", "2"}:
        advice = "mixes the codings 0/1 and 1/2. Write case, control, or NA for PLINK's 0."
        raise InputError(table.problem(codes == "0", column, advice))
    if used == {"1"}:
        raise InputError(
            f"{table.path}: every {column} is 1, which is a case in 0/1 and a control in 1/2. "
            "A study needs both: write case and control."
        )
    unknown = codes.notna() & ~codes.isin(meanings)
    if unknown.any():
        advice = "is not a status. Use one of case/control, affected/unaffected, 0/1 or 1/2."
        raise InputError(table.problem(unknown, column, advice))
    return codes.map(meanings)


def read_sex(table: Table, column: str) -> "pd.Series[str]":
    """Each row's sex: "male", "female", or NaN. Nothing says which is which in a 0/1 column."""
    codes = _codes(table, column)
    return codes.map({} if set(codes.dropna()) == {"0", "1"} else _SEXES)


def read_labels(table: Table, column: str) -> "pd.Series[str]":
    """Names of groups, NaN where blank. Those that differ only in case get one spelling."""
    labels = table.cells[column]
    return labels.groupby(labels.str.casefold()).transform("min").where(labels != "")


def read_covariate(table: Table, column: str, *, categorical: bool) -> "pd.Series":
    """Numbers, or else labels; NaN where missing."""
    given = ~table.missing(column)
    if categorical or 2 * table.numeric(column).sum() < given.sum():
        return read_labels(table, column).where(given)
    numbers = table.numbers(column)
    if set(numbers[numbers < 0]) == {-9}:
        advice = "may be PLINK's code for missing. Write NA, or -9.001 if it is a value."
        raise InputError(table.problem(numbers == -9, column, advice))
    return numbers


def design_columns(name: str, values: "pd.Series", analysed: "pd.Series[bool]") -> pd.DataFrame:
    """A covariate as floats: itself, or an indicator of each category but the commonest."""
    counts = values[analysed].value_counts().sort_index()
    if len(counts) == 1 and analysed.sum() > 1:
        raise InputError(f"The covariate {name} is the same for everybody. Remove it.")
    if pd.api.types.is_float_dtype(values):
        return values.astype(float).to_frame(f"covariate:{name}")
    if len(counts) > min(MAX_CATEGORIES, max(2, analysed.sum() / 2)):
        raise InputError(
            f"The covariate {name} is text with {len(counts):,} categories ({some(counts.index)}), "
            "too many to adjust for. Write it as plain numbers, or merge categories."
        )
    return pd.DataFrame(
        {
            f"covariate:{name}={level}": np.where(values.isna(), np.nan, values == level)
            for level in counts.index.difference(counts.nlargest(1).index)
        },
        index=values.index,
    )


def _codes(table: Table, column: str) -> "pd.Series[str]":
    codes = table.cells[column].str.lower().str.replace(r"[.,]0+$", "", regex=True)
    return codes.mask(table.missing(column) | (codes == "-9"))
