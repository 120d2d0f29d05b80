"""Write tables that programs read back faithfully and that spreadsheets never run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


def write_tsv(table: pd.DataFrame, target: Path | TextIO, *, digits: int = 6) -> None:
    """Write a table with `digits` significant digits, and NA for missing."""
    with tsv_writer(target, digits) as write:
        write(table)


@contextmanager
def tsv_writer(target: Path | TextIO, digits: int = 6) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to the table. The first call gives it its header."""
    if isinstance(target, Path):
        with (
            atomic(target) as partial,
            partial.open("w", encoding="utf-8", newline="") as stream,
            tsv_writer(stream, digits) as write_part,
        ):
            yield write_part
        return
    begun = False

    def write(part: pd.DataFrame) -> None:
        nonlocal begun
        if not begun:
            target.write("\t".join(_text(pd.Series(part.columns)).to_pylist()) + "\n")
        begun = True
        for start in range(0, len(part), ROWS_AT_ONCE):
            rows = part.iloc[start : start + ROWS_AT_ONCE]
            columns = [_cells(column, digits) for _, column in rows.items()]
            lines = pc.binary_join_element_wise(
                *columns, "\t", null_handling="replace", null_replacement="NA"
            )
            target.write("\n".join([*lines.to_pylist(), ""]))

    yield write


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
    text = pa.array(column.astype("str")).cast(pa.string())
    if not pc.match_substring_regex(text.unique(), f"{FORMULA}|{DELIMITER}").true_count:
        return text
    formula = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER)
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, DELIMITER), quoted, text)


def _numbers(values: Floats, digits: int) -> pa.Array:
    """Round, so that Arrow's shortest exact text is short. Whole digits are never dropped."""
    magnitude = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1.0)
    power = np.floor(np.log10(magnitude))
    exponent = np.where((power < -4) | (power > 9), power, 0)
    half = 10.0 ** (-exponent / 2)  # in two steps, since 1e324 overflows
    scale = 10.0 ** np.maximum(digits - 1 - power + exponent, 0)
    mantissa = np.rint(values * half * half * scale) / scale + 0.0  # turns -0 into 0
    text = pa.array(mantissa, from_pandas=True).cast(pa.string())
    if not exponent.any():
        return text
    powers = pa.array(exponent.astype(np.int16), mask=exponent == 0).cast(pa.string())
    return pc.binary_join_element_wise(text.fill_null("NA"), powers, "e", null_handling="skip")
