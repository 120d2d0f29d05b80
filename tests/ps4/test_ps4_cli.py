import io
import subprocess
import sys
from argparse import ArgumentParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from readtrend.errors import InputError
from readtrend.pipeline import ps4_command as cli

EXAMPLE = ["--case-carriers=5", "--cases=10000", "--control-carriers=1", "--controls=10000"]
HEADER = "id,case_carriers,cases,control_carriers,controls"


@pytest.fixture
def ps4(capsys):
    def run(*arguments):
        parser = ArgumentParser()
        cli.add_arguments(parser)
        cli.run(parser.parse_args(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.fixture
def ps4_table(ps4, tmp_path):
    def run(text, *arguments):
        path = tmp_path / "counts.csv"
        path.write_bytes(text.encode())
        output = ps4("--table", path, *arguments)
        return pd.read_csv(io.StringIO(output), sep="\t", dtype={"id": str}, keep_default_na=False)

    return run


def test_one_variant(ps4):
    answer = dict(line.partition(" ")[::2] for line in ps4(*EXAMPLE).splitlines())
    assert float(answer["lr"]) == pytest.approx(5.29, abs=0.005)
    assert answer["strength"].strip() == "moderate"
    assert "1.48" in ps4(*EXAMPLE, "--confidence=0.95")


def test_one_variant_loads_no_heavy_library():
    script = (
        "import argparse, sys; from readtrend.pipeline import ps4_command as cli;"
        "p = argparse.ArgumentParser();"
        "cli.add_arguments(p); cli.run(p.parse_args()); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, *EXAMPLE], text=True).split()
    assert "moderate" in loaded
    assert not {"pandas", "numba", "scipy.stats"}.intersection(loaded)


def test_table_keeps_order_and_text_and_takes_settings_by_row(ps4_table):
    table = ps4_table(
        f"{HEADER},target_or,confidence,points\n"
        "007,6,10000,2,10000,4,,old\nNA,6,10000,2,10000,,,old\n=1+1,5,10000,1,10000,5,0.7,old\n",
        "--target-or=2",
    )
    assert table.id.tolist() == ["007", "NA", "'=1+1"]
    assert table.lr.round(2).tolist() == [2.92, 6.94, 2.49]
    assert table.input_points.tolist() == ["old"] * 3


def test_table_as_a_spreadsheet_saves_it(ps4_table):
    table = ps4_table(
        "\ufeffOur variants\r\n\r\nCase carriers;Cases;Control carriers;Controls;Confidence\r\n"
        "5;10 000;1;10 000;0,95\r\n;;;;\r\n"
    )
    assert table.lr.round(2).tolist() == [1.48]


def test_series_are_summed(ps4_table):
    rows = "x,5,10000,1,10000\ny,4,10000,1,10000\nx,5,10000,1,10000\n"
    table = ps4_table(f"{HEADER}\n{rows}", "--sum-by=id")
    assert table.total_evidence_points.round(2).tolist() == [4.55, 1.2, 4.55]
    assert table.total_strength.tolist() == ["strong", "supporting", "strong"]


def test_series_under_different_hypotheses_are_not_summed(ps4_table):
    with pytest.raises(InputError, match="line 3: id 'x' has another target_or"):
        ps4_table(f"{HEADER},target_or\nx,5,100,1,100,\nx,5,100,1,100,10\n", "--sum-by=id")


@pytest.mark.parametrize(
    ("row", "option", "message"),
    [
        ("b,11,10,1,10", "--null-or=1", "line 4: case_carriers '11' is more than"),
        ("b,1,10,,10", "--null-or=1", "line 4: control_carriers '' must be a whole number"),
        ("b,1,ten,1,10", "--null-or=1", "line 4: cases 'ten' is not a number"),
        ("b,1,10,1,10", "--null-or=6", "--target-or is below"),
        ("b,1,10,1,10", "--sum-by=variant", "no column .*variant"),
        (",1,10,1,10", "--sum-by=id", "line 4: id '' is empty"),
    ],
)
def test_bad_tables_name_the_line(ps4_table, row, option, message):
    with pytest.raises(InputError, match=message):
        ps4_table(f"{HEADER}\na,1,10,1,10\n\n{row}\n", option)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (EXAMPLE[:3], "Missing --controls"),
        ([*EXAMPLE, "--cases=4"], "--case-carriers 5 is more than"),
        ([*EXAMPLE, "--table=x.tsv"], "does not go with"),
        ([*EXAMPLE, "--sum-by=id"], "Give --table"),
        ([*EXAMPLE, "--plot=curve.png"], "Name it curve.html"),
    ],
)
def test_bad_options(ps4, arguments, message):
    with pytest.raises(InputError, match=message):
        ps4(*arguments)


def test_plot_is_one_offline_file(ps4, tmp_path):
    ps4(*EXAMPLE, "--plot", tmp_path / "curve.html")
    page = (tmp_path / "curve.html").read_text()
    assert "5 of 10,000 cases against 1 of 10,000 controls" in page
    assert "<script" not in page


def test_shaded_areas_give_the_likelihood_ratio(ps4, tmp_path):
    ps4(*EXAMPLE, "--plot", tmp_path / "curve.svg")
    polygons = ElementTree.parse(tmp_path / "curve.svg").findall(".//{*}polygon")
    corners = (np.loadtxt(each.get("points").split(), delimiter=",").T for each in polygons)
    null, target = (np.trapezoid(1 - down, across) for across, down in corners)
    assert target / null == pytest.approx(5.29, rel=0.01)


@pytest.mark.parametrize(
    "total", ["Total,,9,20000,2,20000", "GRAND TOTAL:,,9,,2,", ",sum,n/a,x,,", ",,9,20000,2,20000"]
)
def test_a_total_is_not_a_variant(ps4_table, total):
    rows = ["id,series,case_carriers,cases,control_carriers,controls"]
    rows += ["v,a,5,10000,1,10000", "w,b,4,10000,1,10000"]
    plain, table = (ps4_table("\n".join(lines)) for lines in (rows, [*rows, total]))
    assert table["evidence_points"].tolist() == [*plain["evidence_points"], 0]
    assert table["reason"][2] == "a total of other rows, not a variant"


def test_a_total_of_series_is_not_added_to_them(ps4_table):
    rows = ["v,a,5,10000,1,10000", "v,b,4,10000,1,10000", "v,Combined,9,20000,2,20000"]
    rows += ["w,Total,5,10000,1,10000"]
    text = "\n".join(["id,series,case_carriers,cases,control_carriers,controls", *rows])
    totals = ps4_table(text, "--sum-by", "id")["total_evidence_points"]
    assert totals[[0, 3]].astype(float).round(2).tolist() == [3.48, 2.27]


def test_a_variant_that_is_common_in_any_controls_gets_no_evidence(ps4_table):
    rows = ["a,43,51,32,49", "b,0,15,3,24", "c,60,100,10,100", "d,5,10000,1,10000", "d,9,50,6,50"]
    table = ps4_table("\n".join([HEADER, *rows]), "--sum-by", "id")
    assert table["reason"].str.contains("BA1").tolist() == [True, True, False, False, True]
    assert table["total_strength"].tolist() == ["none", "none", "very strong", "none", "none"]
