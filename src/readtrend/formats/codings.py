"""The ways in which sample sheets spell status, sex, covariates and traits."""

from typing import Literal

import numpy as np
import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.tables import Table
from readtrend.formats.text import extension, some

MAX_CATEGORIES = 100
MOST_CODES = 5
"""A trait with no more whole numbers than this may be a scale, or codes of subtypes."""

PLINK_SUFFIXES = (".fam", ".tfam", ".ped", ".psam")
"""Only in these are -9, and a status of 0 beside 1 and 2, known to mean missing."""
_MISSING_CODES = (-9, -99, -999, -9999, 999, 9999)
_STATUS_WORDS = {
    **dict.fromkeys(["case", "cases", "affected", "yes", "y", "true"], "case"),
    **dict.fromkeys(["control", "controls", "ctrl", "unaffected", "no", "n", "false"], "control"),
}
_NO_SUBTYPE = ["control", "controls", "ctrl", "unaffected", "healthy", "none", "no", "0"]
_SEXES = {
    **dict.fromkeys(["male", "m", "man", "xy", "1"], "male"),
    **dict.fromkeys(["female", "f", "woman", "xx", "2"], "female"),
}


def read_status(table: Table, column: str) -> "pd.Series[str]":
    """Each row's status: "case", "control", or NaN."""
    codes = _codes(table, column)
    if _is_plinks(table) and (codes == "2").any():
        codes = codes.mask(codes == "0")
    used = set(codes.dropna().unique())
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
    zeros, twos = (codes == "0").sum(), (codes == "2").sum()
    if zeros > twos > 0 and not _is_plinks(table):
        advice = "may be PLINK's unknown, or a sex in the coding 0/1. Write male, female and NA."
        raise InputError(table.problem(codes == "0", column, advice))
    if zeros and not twos:
        codes = codes.mask(codes == "1")
    return codes.map(_SEXES)


def read_labels(table: Table, column: str) -> "pd.Series[str]":
    """Names of groups, NaN where blank. Each gets the commonest of its spellings."""
    labels = table.cells[column].str.normalize("NFC").str.replace(r"\s+", " ", regex=True)
    keys = labels.str.normalize("NFKC").str.casefold().str.replace(r"(\w)\.$", r"\1", regex=True)
    return _commonest(labels, keys).where(labels != "")


def read_covariate(table: Table, column: str, *, categorical: bool) -> "pd.Series":
    """Numbers, or else labels; NaN where missing."""
    if categorical or _is_words(table, column):
        return read_labels(table, column).mask(table.missing(column))
    return read_measurements(table, column)


def read_measurements(table: Table, column: str) -> "pd.Series[float]":
    """Numbers, NaN where missing. One like -9 that is far from all others is not believed."""
    numbers = table.numbers(column)
    if _is_plinks(table):
        numbers = numbers.mask(numbers == -9)
    for code in _MISSING_CODES:
        if (is_code := numbers == code).any() and not (numbers[~is_code] / code > 0.5).any():
            whose = "PLINK's" if code == -9 else "a"
            advice = f"may be {whose} code for missing. Write NA, or {code}.001 if it is a value."
            raise InputError(table.problem(is_code, column, advice))
    return numbers


def trait_kind(table: Table, column: str) -> Literal["binary", "quantitative", "subtypes"]:
    """What a column holds, unless that cannot be told."""
    codes = _codes(table, column).dropna()
    used = set(codes.unique().tolist())
    is_coded = used <= {"0", "1", "2"} and (len(used) < 3 or _is_plinks(table))
    if is_coded or used <= set(_STATUS_WORDS):
        return "binary"
    if _is_words(table, column):
        return "subtypes"
    if len(used) <= min(MOST_CODES, len(codes) - 1) and codes.str.fullmatch(r"-?\d+").all():
        raise InputError(
            f"{table.path}: the trait {column} holds only {some(sorted(used))}. If it is binary, "
            "write case, control and NA. Otherwise list it under `quantitative` too, or under "
            "`categorical` if the numbers stand for subtypes."
        )
    return "quantitative"


def read_subtypes(table: Table, column: str) -> "pd.Series[str]":
    """Each row's subtype, "control" where it says that there is none, and NaN where missing."""
    codes = _codes(table, column)
    labels = read_labels(table, column).where(codes.notna())
    labels = _commonest(labels, codes).mask(codes.isin(_NO_SUBTYPE), "control")
    if labels.nunique() > min(MAX_CATEGORIES, max(3, labels.count() / 2)):
        raise InputError(
            f"{table.path}: the trait {column} is text with {labels.nunique():,} subtypes "
            f"({some(labels.dropna().unique())}). Write it as plain numbers, or merge subtypes."
        )
    return labels


def design_columns(name: str, values: "pd.Series") -> pd.DataFrame:
    """A covariate as floats: itself, or an indicator of each category but the commonest."""
    counts = values.value_counts().sort_index()
    if len(counts) == 1 and values.count() > 1:
        raise InputError(f"The covariate {name} is the same for everybody. Remove it.")
    if pd.api.types.is_float_dtype(values):
        return values.astype(float).to_frame(f"covariate:{name}")
    if len(counts) > min(MAX_CATEGORIES, max(2, values.count() / 2)):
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


def _commonest(labels: "pd.Series[str]", keys: "pd.Series[str]") -> "pd.Series[str]":
    """Of the labels that share a key; of equally common ones, the first in the alphabet."""
    times = labels.map(labels.value_counts())
    return (
        labels.where(times == times.groupby(keys).transform("max")).groupby(keys).transform("min")
    )


def _is_plinks(table: Table) -> bool:
    return extension(table.path) in PLINK_SUFFIXES


def _is_words(table: Table, column: str) -> bool:
    return bool(2 * table.numeric(column).sum() < (~table.missing(column)).sum())


def _codes(table: Table, column: str) -> "pd.Series[str]":
    codes = table.cells[column].str.lower().str.replace(r"\.0+$|,00?$", "", regex=True)
    return codes.mask(table.missing(column) | (codes == "-9"))
