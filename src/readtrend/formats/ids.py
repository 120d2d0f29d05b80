"""People's ids: lists of them, and what spreadsheets do to them."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from readtrend.errors import InputError
from readtrend.formats.rows import (
    MAX_LINES_ABOVE_HEADER,
    Row,
    layouts_of,
    refuse_several_worksheets,
)
from readtrend.formats.tables import Table, header_key
from readtrend.formats.text import some

ID_HEADERS = ["sample", "sample_id", "IID", "IND_ID", "id", "sample_name"]

_UNUSABLE = {
    "^$": "is empty. Give the row an id, or delete it.",
    r"[\x00-\x1f]": "holds a line break or tab. Remove it.",
    # Rounding would make one person of several.
    r"^\d[.,]\d+E\+\d+$": "was rounded by a spreadsheet. Enter the ids again, as text.",
}


def refuse_unusable(table: Table, column: str) -> None:
    for pattern, advice in _UNUSABLE.items():
        if (unusable := table.cells[column].str.contains(pattern)).any():
            raise InputError(table.problem(unusable, column, advice))


def refuse_mangled(ids: Iterable[str], path: Path, known: Iterable[str], source: Path) -> None:
    """Spreadsheets turn 007 into 7, and R A-1 into A.1. Such people should not just drop out."""
    ids, known = set(ids), set(known)
    unmatched = {_plain(name): name for name in known - ids}
    pairs = [
        f"{name} ({unmatched[key]})"
        for name in sorted(ids - known)
        if (key := _plain(name)) in unmatched
    ]
    if pairs:
        raise InputError(
            f"{path}: these ids differ from those in {source} only in case, punctuation or "
            f"leading zeros: {some(pairs)}. Spell them alike."
        )
    if ids and ids.isdisjoint(known):
        raise InputError(
            f"{path}: none of its ids ({some(sorted(ids), 3)}) is a sample of "
            f"{source} ({some(sorted(known), 3) or 'it has none'}). Use the same ids."
        )


def read_ids(path: Path, known: Collection[str]) -> set[str]:
    """The ids in a list, which may have a title, a header and further columns, as PLINK's do.

    Without a header, the column of ids is the one that holds most of the `known` ones.
    """
    plain = set(map(_plain, known))

    def known_among(cells: Iterable[str]) -> set[str]:
        return plain.intersection(map(_plain, cells))

    tables = {name: [row for row in way() if any(row[1])] for name, way in layouts_of(path).items()}
    with_ids = [(n, name) for name in tables for n, cells in tables[name] if known_among(cells)]
    refuse_several_worksheets(path, (name for _, name in with_ids))
    first_line = min((line for line, _ in with_ids), default=MAX_LINES_ABOVE_HEADER)
    headed = ([*_headed(header_key(each), tables.values(), first_line)] for each in ID_HEADERS)
    columns = next(filter(None, headed), None) or [
        (rows, place)
        for rows in tables.values()
        for place in range(max((len(cells) for _, cells in rows), default=1))
    ]
    found = [known_among(_column(*column)) for column in columns]
    rows, place = columns[found.index(most := max(found, key=len))]
    # The column before may hold families, which are often named after a member.
    families = known_among(_column(rows, place - 1) if place else [])
    if not all(ids <= most | families for ids in found):
        raise InputError(f"{path}: several columns hold ids. Write one id on each line.")
    return _column(rows, place)


def _headed(key: str, tables: Iterable[list[Row]], above: int) -> Iterator[tuple[list[Row], int]]:
    """The rows under a header, and its place. The same word in a title has nothing under it."""
    for rows in tables:
        for number, (line, cells) in enumerate(rows[:MAX_LINES_ABOVE_HEADER], 1):
            if line < above and key in (keys := list(map(header_key, cells))):
                below, place = rows[number:], keys.index(key)
                if not below or _column(below, place):
                    yield below, place


def _column(rows: list[Row], place: int) -> set[str]:
    given = (cells for _, cells in rows if not cells[0].startswith(("#", "```")))
    return {cells[place] for cells in given if any(cells[place : place + 1])}


def _plain(name: str) -> str:
    return re.sub(r"[^\w#]+", "_", name.casefold()).strip("_").lstrip("0")
