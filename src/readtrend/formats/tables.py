"""The one reader of tables as people save them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.rows import Layout, Row, layouts_of, refuse_several_worksheets, top_rows
from readtrend.formats.text import some

MISSING = frozenset(["", ".", "-", "?", "na", "n/a", "#n/a", "nan", "null", "missing", "unknown"])


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pd.DataFrame
    """All text, under the headers as they are written, and indexed by line number."""
    decimal_mark: str
    """The one that goes with the file's separator."""

    @cached_property
    def _keys(self) -> pd.Index:
        return self.cells.columns.map(header_key)

    def find(self, *names: str) -> str | None:
        """The header of the first of `names` that is there, whatever its case and spacing."""
        for name in names:
            headers = list(self.cells.columns[self._keys == header_key(name)])
            if len(headers) > 1 and name not in headers:
                raise InputError(f"{self.path}: columns {some(headers)} are alike. Rename one.")
            if headers:
                return name if name in headers else str(headers[0])
        return None

    def problem(self, wrong: "pd.Series[bool]", column: str, explanation: str) -> str:
        """A message about those cells of a column that are `wrong`."""
        lines = wrong.index[wrong]
        others = f" (likewise line {some(lines[1:])})" if len(lines) > 1 else ""
        value = self.cells.loc[lines[0], column]
        return f"{self.path}, line {lines[0]}{others}: {column} {value!r:.80} {explanation}"

    def missing(self, column: str) -> "pd.Series[bool]":
        return self.cells[column].str.lower().isin(MISSING)

    def numeric(self, column: str) -> "pd.Series[bool]":
        """Which cells are numbers in some spelling."""
        return self._spelled(column, ".").notna() | self._spelled(column, ",").notna()

    def numbers(self, column: str, *, whole: bool = False) -> "pd.Series[float]":
        """A column's numbers, NaN where missing. With `whole`, 12,500 is expected to be a count."""
        missing = self.missing(column)
        usual = self._spelled(column, self.decimal_mark)
        other = self._spelled(column, _other_mark(self.decimal_mark))
        if (usual.isna() & ~missing).any():
            if (other.notna() | missing).all():
                return other
            neither = usual.isna() & other.isna() & ~missing
            if neither.any():
                raise InputError(self.problem(neither, column, "is not a number. Correct it."))
            advice = "has another decimal mark than the rest of its column. Use only one."
            raise InputError(self.problem(usual.isna() & ~missing, column, advice))
        # 1.234 and 1,234 can each be read in two ways, unless another cell settles it.
        doubtful = usual.abs() < other.abs() if whole else usual.abs() > other.abs()
        if doubtful.any() and (other.notna() | missing).all():
            advice = "may have a decimal mark or a thousands mark. Write it as 1234 or 1.2340."
            raise InputError(self.problem(doubtful, column, advice))
        return usual

    def _spelled(self, column: str, mark: str) -> "pd.Series[float]":
        """The cells that are numbers if `mark` is the decimal mark, and NaN for the others."""
        thousands = f"[{_other_mark(mark)} '\u2019\xa0\u202f]"
        digits = rf"(\d{{1,100}}|[1-9]\d{{0,2}}({thousands}\d{{3}})+)"
        pattern = rf"[+-]?({digits}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d\d?)?"
        text = self.cells[column].str.replace("\u2212", "-")
        text = text.where(text.str.fullmatch(pattern))
        return text.str.replace(thousands, "", regex=True).str.replace(mark, ".").astype(float)


def read_table(
    path: Path, expect: Collection[str], *, header: Sequence[str] = (), max_rows: int | None = None
) -> Table:
    """Read a workbook, or text separated by tabs, commas, semicolons, bars or spaces.

    The header is the line that holds most of the names in `expect`; what is above it is skipped.
    For a format that may have no header line, give its first columns as `header`.
    """
    layouts, wanted = layouts_of(path), {header_key(name) for name in expect}
    found = {name: _find_header(layout, name, wanted) for name, layout in layouts.items()}
    name = max(found, key=lambda name: (found[name].fits, len(found[name].names)))
    if (best := found[name]).names:
        refuse_several_worksheets(path, (each for each in found if found[each].names == best.names))
        below = (row for row in layouts[name]() if row[0] > best.line)
        return _table(path, best.cells, below, name, max_rows)
    if header and " " in layouts:
        rows = [(line, cells[: len(header)]) for line, cells in layouts[" "]()]
        width = max(len(cells) for _, cells in rows)
        return _table(path, list(header[:width]), rows, " ", max_rows)
    raise InputError(f"{path}: found no header. Add a line of column names: {some(expect, 8)}.")


class _Header(NamedTuple):
    line: int
    cells: list[str]
    names: set[str]
    """Those that are wanted."""
    fits: bool
    """Whether the rows do. Split at spaces, `family id` holds a wanted name, but they do not."""


def _find_header(layout: Layout, separator: str, wanted: set[str]) -> _Header:
    rows = list(top_rows(layout)) or [(0, [])]
    line, header = max(rows, key=lambda row: len(wanted.intersection(map(header_key, row[1]))))
    names = wanted.intersection(map(header_key, header))
    widths = {len(cells) for below, cells in rows if below > line and not _is_remark(cells)}
    fits = widths == {len(header)} if separator == " " else max(widths, default=0) > 1
    return _Header(line, header, names, fits and bool(names))


def _table(
    path: Path, header: list[str], rows: Iterable[Row], separator: str, max_rows: int | None
) -> Table:
    width = len(header)
    kept: dict[int, list[str]] = {}
    for line, cells in rows:
        if _is_remark(cells) or cells == header:
            continue
        if len(kept) == max_rows:
            raise InputError(f"{path} has more rows than the limit of {max_rows:,}.")
        if any(cells[width:]) or (separator == " " and len(cells) < width):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {width} column names. Write NA "
                "in empty cells, put quotes around a cell that holds the separator, and leave out "
                "R's row names."
            )
        kept[line] = cells[:width] + [""] * (width - len(cells))
    if not kept:
        raise InputError(f"{path} has no rows below its header. Fill it in.")
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    if twice := pd.Index(names)[pd.Index(names).duplicated()].tolist():
        raise InputError(f"{path}: more than one column is named {some(twice)}. Rename one.")
    table = pd.DataFrame(list(kept.values()), index=list(kept), columns=names, dtype="str")
    blank = [name for name, given in zip(names, header, strict=True) if not given]
    table = table.drop(columns=[name for name in blank if (table[name] == "").all()])
    return Table(path, table, "," if separator == ";" else ".")


def _is_remark(cells: list[str]) -> bool:
    """An empty row or a comment, but not a row whose first cell is like #12 or #N/A."""
    first, *others = cells or [""]
    return first.split()[:1] == ["#"] or (first[:1] in ("", "#", "`") and not any(others))


def header_key(header: str) -> str:
    """What the spellings of one column's name share."""
    return re.sub(r"[\s#_.-]", "", header).lower()


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."
