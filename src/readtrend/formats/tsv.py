"""Write tables that programs read back faithfully and that spreadsheets never run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Floats
from readtrend.files import atomic

ROWS_AT_ONCE = 20_000
MISSING_AS_NA = pc.JoinOptions("replace", "NA")
DELIMITER = '[\t\n\r"]'
FORMULA = r"^\s*[=+\-@]"
SIGNED_NUMBER = r"^[+-](\d*[.,]?\d*([eE][+-]?\d+)?)$"
"""Also matches a lone sign, such as a strand."""
POWERS = np.arange(-324, 309)
EXPONENTS = np.where((POWERS < -4) | (POWERS > 9), POWERS, 0)
"""With which a number of each power of ten is written."""
SUFFIXES = pa.array([f"e{exponent}" if exponent else "" for exponent in EXPONENTS])


def write_tsv(
    table: pd.DataFrame, target: Path | BinaryIO, digits: int = 6, blank: str = ""
) -> None:
    """Write a table with `digits` significant digits, NA for missing, and `blank` for no text."""
    with tsv_writer(target, digits, blank) as write:
        write(table)


@contextmanager
def tsv_writer(
    target: Path | BinaryIO, digits: int = 6, blank: str = ""
) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to the table. The first call gives it its header."""
    begun = False

    def write_joined(parts: pa.Array, between: str) -> None:
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(parts)], parts), between)
        stream.writelines([joined[0].as_buffer(), b"\n"])

    def write(part: pd.DataFrame) -> None:
        nonlocal begun
        if not begun:
            write_joined(_text(pa.array(list(part.columns))), "\t")
        begun, table = True, pa.table([pa.array(c) for _, c in part.items()], list(part.columns))
        for rows in table.combine_chunks().to_batches(ROWS_AT_ONCE) if len(part) else []:
            columns = (_cells(column, digits, blank) for column in rows.columns)
            write_joined(pc.binary_join_element_wise(*columns, "\t", options=MISSING_AS_NA), "\n")

    with ExitStack() as stack:
        if isinstance(target, Path):
            partial = stack.enter_context(atomic(target))
            target = stack.enter_context(partial.open("wb"))
        stream = target
        yield write


def _cells(column: pa.Array, digits: int, blank: str) -> pa.Array:
    if pa.types.is_floating(column.type):
        return _numbers(column.to_numpy(zero_copy_only=False).astype(float, copy=False), digits)
    text = column.cast(pa.string())
    return text if pa.types.is_integer(column.type) else _text(text, blank)


def _text(text: pa.Array, blank: str = "") -> pa.Array:
    """Put an apostrophe before a would-be formula, and quotes around a would-be delimiter."""
    encoded = text.dictionary_encode()
    words = encoded.dictionary
    if pc.match_substring_regex(words, f"{FORMULA}|{DELIMITER}").true_count:
        signed, number = (pc.match_substring_regex(words, p) for p in (FORMULA, SIGNED_NUMBER))
        marked = pc.binary_join_element_wise("'", words, "")
        words = pc.if_else(pc.and_not(signed, number), marked, words)
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(words, '"', '""'), '"', "")
        words = pc.if_else(pc.match_substring_regex(words, DELIMITER), quoted, words)
    elif not pc.equal(words, "").true_count:
        return text
    return pc.if_else(pc.equal(words, ""), blank, words).take(encoded.indices)


def _numbers(values: Floats, digits: int) -> pa.Array:
    """Round, so that Arrow's shortest exact text is short. Whole digits are never dropped."""
    magnitude = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1.0)
    place = np.floor(np.log10(magnitude)).astype(np.intp) - POWERS[0]
    half = (10.0 ** (-EXPONENTS / 2))[place]  # in two steps, since 1e324 overflows
    scale = (10.0 ** np.maximum(digits - 1 - POWERS + EXPONENTS, 0))[place]
    mantissa = np.rint(values * half * half * scale) / scale + 0.0  # turns -0 into 0
    text = pa.array(mantissa, mask=np.isnan(values)).cast(pa.string())
    return (
        text if (half == 1).all() else pc.binary_join_element_wise(text, SUFFIXES.take(place), "")
    )
