"""Write tables that programs read back faithfully and that spreadsheets never run."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Floats
from readtrend.files import atomic

ROWS_AT_ONCE = 50_000
DELIMITER = '[\t\n\r"]'
FORMULA = r"^\s*[=+\-@]"
SIGNED_NUMBER = r"^[+-](\d*[.,]?\d*([eE][+-]?\d+)?)$"
"""Also matches a lone sign, such as a strand."""


def write_tsv(
    table: pd.DataFrame | Iterable[pd.DataFrame], target: Path | TextIO, *, digits: int = 6
) -> None:
    """Write a table, whole or in parts, with `digits` significant digits and NA for missing."""
    if isinstance(target, Path):
        with atomic(target) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
            write_tsv(table, stream, digits=digits)
        return
    for number, part in enumerate([table] if isinstance(table, pd.DataFrame) else table):
        if number == 0:
            target.write("\t".join(_text(pd.Series(part.columns)).to_pylist()) + "\n")
        for start in range(0, len(part), ROWS_AT_ONCE):
            rows = part.iloc[start : start + ROWS_AT_ONCE]
            columns = [_cells(column, digits).fill_null("NA") for _, column in rows.items()]
            lines = pc.binary_join_element_wise(*columns, "\t")
            target.write("\n".join(lines.to_pylist()) + "\n")


def blank_as_missing(table: pd.DataFrame) -> pd.DataFrame:
    """Have absent text written as NA, so that no cell is empty."""
    return table.replace("", None)


def _cells(column: pd.Series, digits: int) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        return _numbers(column.to_numpy(np.float64, na_value=np.nan), digits)
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column).cast(pa.string())
    return _text(column)


def _text(column: pd.Series) -> pa.Array:
    """Put an apostrophe before a would-be formula, and quotes around a would-be delimiter."""
    codes, distinct = column.factorize()
    text = pa.array(distinct.astype("string")).cast(pa.string())
    formula = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER)
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    text = pc.if_else(pc.match_substring_regex(text, DELIMITER), quoted, text)
    return text.take(pa.array(codes, mask=codes < 0))


def _numbers(values: Floats, digits: int) -> pa.Array:
    """Round, so that Arrow's shortest exact text is short. Whole digits are never dropped."""
    magnitude = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1.0)
    power = np.floor(np.log10(magnitude))
    exponent = np.where((power < -4) | (power > 9), power, 0)
    half = 10.0 ** (-exponent / 2)  # in two steps, since 1e324 overflows
    scale = 10.0 ** np.maximum(digits - 1 - power + exponent, 0)
    mantissa = np.rint(values * half * half * scale) / scale + 0.0  # turns -0 into 0
    return pc.binary_join_element_wise(
        pa.array(mantissa, from_pandas=True).cast(pa.string()).fill_null("NA"),
        pa.array(exponent.astype(np.int16), mask=exponent == 0).cast(pa.string()),
        "e",
        null_handling="skip",
    )
