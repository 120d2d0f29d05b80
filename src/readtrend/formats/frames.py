"""What pandas lacks, or does too slowly for tables the size of a genome."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from readtrend.arrays import Bools


def among(names: "pd.Series[str]", *choices: "pd.Series[str]") -> Bools:
    """Like `isin`, which makes a Python object of every choice."""
    found: Bools = pd.Index(pd.concat(choices).unique()).get_indexer(pd.Index(names)) >= 0
    return found


def convert_each(values: "pd.Series[str]", convert: Callable[[str], Any]) -> "pd.Series[Any]":
    """Like `map`, but once for each different value."""
    codes, different = pd.factorize(values)
    converted = pd.Series([convert(value) for value in [*different.tolist(), ""]])
    return converted.take(codes).set_axis(values.index)


def typed_table(rows: Iterable[Sequence[object]], types: Mapping[str, Any]) -> pd.DataFrame:
    """A table whose columns have their types even if there is no row."""
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)
