import gzip

import openpyxl
import pytest

from readtrend.errors import InputError
from readtrend.formats import rows
from readtrend.formats.ids import read_ids
from readtrend.formats.tables import read_table

CLEAN = "id\tn\n007\t1.5\nNA\t20\nZoë\t3\n"


def read(tmp_path, content):
    (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "table", ["id", "n"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\t", ",").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\t", ";").replace(".", ",").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        CLEAN.replace("\t", "   "),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\t", " ").replace("id n", "id\tn"),
        "\ufeff" + CLEAN.replace("NA", "\ufeffid\tn\nNA"),
        "My study, by id\n\n" + CLEAN.replace("\n", "\t\t\n\t\t\n"),
        '# saved today\n"#ID", " N "\n"007", 1.5\n# checked\nNA,20\nZoë,3',
    ],
)
def test_saved_forms_give_one_table(tmp_path, content):
    table = read(tmp_path, content)
    assert table.cells[table.find("id")].tolist() == ["007", "NA", "Zoë"]
    assert table.numbers(table.find("n")).tolist() == [1.5, 20, 3]


@pytest.mark.parametrize("separator", "\t,;")
def test_a_space_in_a_columns_name_is_no_separator(tmp_path, separator):
    (tmp_path / "table").write_text("sample|n|family id \nA|1|x y z\n".replace("|", separator))
    table = read_table(tmp_path / "table", ["sample", "id", "n"])
    assert table.cells.to_dict("records") == [{"sample": "A", "n": "1", "family id": "x y z"}]


def test_workbook_keeps_ids_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Title"], [], ["ID", "N"], [7, 1.5], ["NA", 20]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    cells = read_table(tmp_path / "book.xlsx", ["id"]).cells
    assert cells.to_dict("index") == {4: {"ID": "007", "N": "1.5"}, 5: {"ID": "NA", "N": "20"}}


def test_rows_in_a_second_worksheet_are_not_dropped(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for sheet, sample in (book.active, "A"), (book.create_sheet("later"), "B"):
        sheet.append(["id", "n"] if sample == "A" else ["ID", "N", "note"])
        sheet.append([sample, 1])
    book.save(path)
    with pytest.raises(InputError, match="in sheet Sheet, sheet later"):
        read_table(path, ["id"])
    with pytest.raises(InputError, match="in one worksheet"):
        read_ids(path, ["A", "B"])
    with pytest.raises(InputError, match="in one worksheet"):
        list(rows.read_rows(path, lambda cells: len(cells) > 1))


@pytest.mark.parametrize(
    ("separator", "cells", "whole", "expected"),
    [
        ("\t", ["\u22120.5", "2"], False, [-0.5, 2]),
        ("\t", ["1.234", "2"], False, [1.234, 2]),
        (";", ["1,234", "2"], False, [1.234, 2]),
        ("\t", ["1,234", "0,5"], False, [1.234, 0.5]),
        ("\t", ["1,234.5", "1 000"], False, [1234.5, 1000]),
        ("\t", ["12,500", "3"], True, [12500, 3]),
        (";", ["12.500", "3"], True, [12500, 3]),
        ("\t", ["1,234", "2"], False, "line 2: n '1,234' may have a decimal mark or a thousands"),
        ("\t", ["12.500", "3"], True, "may have a decimal mark"),
        ("\t", ["1.5", "2,5"], False, "line 3: n '2,5' has another decimal mark"),
        ("\t", ["1", "inf"], False, "line 3: n 'inf' is not a number"),
    ],
)
def test_numbers_are_read_one_way_or_refused(tmp_path, separator, cells, whole, expected):
    table = read(tmp_path, f"id{separator}n\n" + "".join(f"x{separator}{c}\n" for c in cells))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table.numbers("n", whole=whole)
    else:
        assert table.numbers("n", whole=whole).tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no header"),
        ("id,n\n", "no rows"),
        ("id,n\na,1,5\n", "line 2: 3 cells under 2"),
        ("id n x\na 1\n", "line 2: 2 cells under 3"),
        ('id,n\na,"1\nb,2\nc,3', "line 2: a quote is not closed"),
        ('id,n\na,"1\nb,2\nc,"3\nd,4\n', "line 2: a quote is not closed"),
        ("id,n,n\na,1,2\n", "more than one column"),
        (bytes(range(256)) + bytes(8), "not a text file"),
    ],
)
def test_broken_tables_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_rows_past_the_limit_are_refused(tmp_path):
    (tmp_path / "table").write_text(CLEAN)
    assert len(read_table(tmp_path / "table", ["id"], max_rows=3).cells) == 3
    with pytest.raises(InputError, match="more rows than the limit of 2"):
        read_table(tmp_path / "table", ["id"], max_rows=2)


def test_the_size_limit_applies_to_the_unpacked_text(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(tmp_path, gzip.compress(b"id\n" * 10**6, mtime=0))
