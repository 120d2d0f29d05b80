"""Names that a shell, a spreadsheet or a browser would run, through the whole workflow."""

import re

import pysam
import pytest
from markupsafe import escape
from workflow_runs import Study, read_rows

GENES = ["=1+1", "<b>it's</b>", "$(touch${IFS}ran)"]
SAMPLES = ['=T("a")', "@sum; touch ran", "../<i>x</i>", "`touch ran`{sample}"]
MASKS = ['=A1&"<u>x</u>"', "a'; touch ran; '{mask}"]


def as_typed(cell):
    """A spreadsheet takes a cell for text if it starts with an apostrophe."""
    assert not cell.startswith(("=", "@"))
    return cell.removeprefix("'")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.simulate(tmp_path_factory.mktemp("names"))
    genes = study.folder / "genes.gtf"
    genes.write_text(re.sub(r"GENE0*(\d)", lambda old: GENES[int(old[1]) - 1], genes.read_text()))
    rows = study.sheet()
    for row, name in zip(rows, SAMPLES, strict=False):
        row["sample"] = name
    study.write_sheet(row | {"batch": "=<s>batch</s>"} for row in rows)
    study.configure(masks={name: {"max_maf": 0.5} for name in MASKS})
    return study.run()


def test_names_stay_text_in_tables_and_commands(study):
    def column(table, name):
        return {as_typed(row[name]) for row in read_rows(study.results / f"{table}.tsv")}

    for table in "genes", "carriers":
        assert column(table, "gene") == set(GENES)
        assert column(table, "mask") == set(MASKS)
    assert column("variants", "gene") == set(GENES)
    assert column("variants", "masks") == {", ".join(MASKS)}
    assert column("quality", "batch") == {"=<s>batch</s>, case", "=<s>batch</s>, control"}
    assert column("quality", "sample") > set(SAMPLES)
    assert column("ledger", "name") > {*SAMPLES, *GENES}
    with pysam.VariantFile(str(study.results / "posteriors.vcf.gz")) as vcf:
        assert set(vcf.header.samples) == column("quality", "sample")
    assert list(study.folder.rglob("ran")) == []


def test_names_stay_text_in_the_page(study):
    page = (study.results / "report.html").read_text(encoding="utf-8")
    assert GENES[1] not in page
    for name in MASKS[0], "=<s>batch</s>":
        assert name not in page
        assert str(escape(name)) in page
