"""Split text and workbooks into rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from readtrend.errors import InputError
from readtrend.formats.text import MEGABYTE, read_text, some

MAX_MEGABYTES = 200
MAX_LINES_ABOVE_HEADER = 200
FORMULA_ERROR = re.compile(r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
"""What a spreadsheet leaves in a cell whose formula failed. It starts no comment."""

Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""
Layout = Callable[[], Iterator[Row]]
"""One way to read a file: at one separator, or one of its worksheets."""


def read_rows(path: Path, is_data: Callable[[list[str]], bool]) -> Iterator[Row]:
    """The rows of a file with no header, split at the separator that yields one that `is_data`."""
    layouts = layouts_of(path)
    fitting = [name for name in layouts if any(is_data(c) for _, c in top_rows(layouts[name]))]
    refuse_several_worksheets(path, fitting)
    for line, cells in layouts[[*fitting, *layouts][0]]():
        while cells and not cells[-1]:
            cells.pop()
        if cells and (not cells[0].startswith(("#", "```")) or FORMULA_ERROR.fullmatch(cells[0])):
            yield line, cells if len(cells) > 1 else cells[0].split()


def layouts_of(path: Path) -> dict[str, Layout]:
    """The ways in which the file might be read, by separator or by worksheet."""
    if zipfile.is_zipfile(path):
        return _worksheets(path)
    lines = io.StringIO(read_text(path, MAX_MEGABYTES)).readlines()
    return {separator: partial(_split, path, lines, separator) for separator in "\t;| ,"}


def refuse_several_worksheets(path: Path, fitting: Iterable[str]) -> None:
    """Of the `fitting` layouts one is read, so the rows of another worksheet would be lost."""
    if len(sheets := sorted({name for name in fitting if name.startswith("sheet ")})) > 1:
        raise InputError(
            f"{path} has such a table in {some(sheets)}. Put all rows in one worksheet, or "
            "save the right one alone."
        )


def top_rows(layout: Layout) -> Iterator[Row]:
    """The first rows, for as long as they can be read in this way."""
    with suppress(InputError):
        yield from islice(layout(), MAX_LINES_ABOVE_HEADER)


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    csv.field_size_limit(MAX_MEGABYTES * MEGABYTE)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        # A stray quote makes one cell of the rows below it.
        if reader.line_num > line and any(
            cell.partition("\n")[2].count(separator) >= max(1, len(cells) - 1) for cell in cells
        ):
            raise InputError(f"{path}, line {line}: a quote is not closed. Remove it.")
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def _worksheets(path: Path) -> dict[str, Layout]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_MEGABYTES * MEGABYTE:
                raise InputError(f"{path} unpacks to over {MAX_MEGABYTES} MB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            content = io.BytesIO(path.read_bytes())
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            return {
                f"sheet {sheet.title}": _sheet_rows(sheet).__iter__ for sheet in book.worksheets
            }
    except (KeyError, OSError, ValueError, SyntaxError, zipfile.BadZipFile):
        raise InputError(f"{path} is not an xlsx workbook. Save it as xlsx or CSV.") from None


def _sheet_rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    rows = enumerate(sheet.rows, 1)
    return [(line, [_shown(cell) for cell in cells]) for line, cells in rows if cells]


def _shown(cell: Any) -> str:
    """A cell as text. The id 007 is often stored as 7 in the format 000."""
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value).strip()
