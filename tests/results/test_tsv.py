import csv
import io
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readtrend.formats import tsv
from readtrend.formats.tsv import write_tsv


def written(table, **options):
    stream = io.BytesIO()
    write_tsv(table, stream, **options)
    return list(csv.reader(io.StringIO(stream.getvalue().decode(), newline=""), delimiter="\t"))


def cells(values, **options):
    return [row[0] for row in written(pd.DataFrame({"x": values, "y": 0}), **options)[1:]]


def test_numbers_are_short_and_never_underflow():
    values = [0.0, -0.0, 1.0, -2.5, 1 / 3, 1234567.0, 2.5e-6, 1e-300, 5e-324, 3e40, -np.inf, np.nan]
    expected = "0 0 1 -2.5 0.333333 1234567 2.5e-6 1e-300 4.94066e-324 3e40 -inf NA"
    assert cells(values) == expected.split()


@pytest.mark.parametrize("digits", [6, 12])
def test_numbers_agree_with_printf(digits):
    rng = np.random.default_rng(1)
    values = rng.normal(size=5000) * 10.0 ** rng.integers(-300, 300, 5000)
    values = np.concatenate([values, rng.normal(size=5000), [sys.float_info.min]])
    expected = [float(f"{value:.{digits}g}") for value in values]
    found = [float(cell) for cell in cells(values, digits=digits)]
    np.testing.assert_allclose(found, expected, rtol=10.0 ** (1 - digits))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", '=T("a\tb")'])
def test_formulas_become_text_in_cells_and_header(text):
    assert written(pd.DataFrame({text: [text]})) == [["'" + text]] * 2


def test_ordinary_text_is_unchanged():
    texts = ["007", "NA", "HLA-A", "-3", "-1.5e-3", "-0,5", "+", "-", "Müller", "", "a=b", "<b>"]
    assert cells(texts) == texts


def test_no_text_may_be_written_as_missing():
    assert cells(["a", "", None, "=b"], blank="NA") == ["a", "NA", "NA", "'=b"]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.text("ab\t\n\r\"' ,;\\é", max_size=6), min_size=1, max_size=5))
def test_delimiters_survive_a_round_trip(texts):
    assert cells(texts) == texts


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [("Int64", 3, "3"), ("boolean", True, "true"), ("category", "a", "a"), (object, "a", "a")],
)
def test_missing_is_na_in_every_type(dtype, value, text):
    assert cells(pd.Series([value, None], dtype=dtype)) == [text, "NA"]
    assert cells(pd.Series([None], dtype=dtype)) == ["NA"]


def test_parts_share_one_header(tmp_path, monkeypatch):
    monkeypatch.setattr(tsv, "ROWS_AT_ONCE", 2)
    table = pd.DataFrame({"n": range(5), "name": list("abcde")})
    with tsv.tsv_writer(tmp_path / "t.tsv") as write:
        for part in table[:0], table[:3], pd.concat([table[3:4], table[4:]]):
            write(part)
    assert (tmp_path / "t.tsv").read_text() == table.to_csv(sep="\t", index=False)
