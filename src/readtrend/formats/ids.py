"""People's ids: lists of them, and what spreadsheets do to them."""

from collections.abc import Collection, Iterable
from itertools import product
from pathlib import Path

from readtrend.errors import InputError
from readtrend.formats.rows import MAX_LINES_ABOVE_HEADER, Layout, layouts_of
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
    """Spreadsheets turn 007 into 7. Such people should not just drop out."""
    ids, known = set(ids), set(known)
    unmatched = {_plain(name): name for name in known - ids}
    pairs = [
        f"{name} ({unmatched[key]})"
        for name in sorted(ids - known)
        if (key := _plain(name)) in unmatched
    ]
    if pairs:
        raise InputError(
            f"{path}: these ids differ from those in {source} only in case or leading zeros: "
            f"{some(pairs)}. Spell them alike."
        )
    if ids and ids.isdisjoint(known):
        raise InputError(
            f"{path}: none of its ids ({some(sorted(ids), 3)}) is a sample of "
            f"{source} ({some(sorted(known), 3) or 'it has none'}). Use the same ids."
        )


def read_ids(path: Path, known: Collection[str]) -> set[str]:
    """The ids in a list, which may have a header and further columns, as PLINK's do.

    Without a header, the column of ids is the one that holds most of the `known` ones.
    """
    tables = list(map(_rows, layouts_of(path).values()))
    for header, rows in product(map(header_key, ID_HEADERS), tables):
        for number, cells in enumerate(rows[:MAX_LINES_ABOVE_HEADER]):
            if header in (keys := list(map(header_key, cells))):
                return _column(rows[number + 1 :], keys.index(header))
    columns = [
        _column(rows, place) for rows in tables for place in range(max(map(len, rows), default=1))
    ]
    plain = set(map(_plain, known))
    found = [frozenset(plain.intersection(map(_plain, column))) for column in columns]
    most = max(found, key=len)
    if any(len(ids) == len(most) and ids != most for ids in found):
        raise InputError(f"{path}: several columns hold ids. Write one id on each line.")
    return columns[found.index(most)]


def _rows(layout: Layout) -> list[list[str]]:
    return [cells for _, cells in layout() if any(cells)]


def _column(rows: list[list[str]], place: int) -> set[str]:
    given = (cells for cells in rows if not cells[0].startswith("#"))
    return {cells[place] for cells in given if any(cells[place : place + 1])}


def _plain(name: str) -> str:
    return name.casefold().lstrip("0")
