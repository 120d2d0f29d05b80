"""The demo's results, as the report and docs/outputs.md describe them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from readtrend.simulate.demo import ARTEFACT, PLANTED, write_demo_study

DOCS = (Path(__file__).resolve().parents[2] / "docs" / "outputs.md").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def demo_results(tmp_path_factory):
    config = write_demo_study(tmp_path_factory.mktemp("demo"))
    config.write_text(config.read_text() + "export_vcf: true\n")
    subprocess.run([Path(sys.executable).with_name("readtrend"), "run", config], check=True)
    return config.with_name("results")


def run_example(language, command, needs, results, folder):
    for program in needs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    for file in results.iterdir():
        (folder / file.name).symlink_to(file)
    (code,) = re.findall(f"```{language}\n(.*?)```", DOCS, re.DOTALL)
    done = subprocess.run(command, input=code, cwd=folder, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_first_screen_tells_the_planted_genes_from_the_artefact(demo_results):
    page = (demo_results / "report.html").read_text(encoding="utf-8")
    cards = re.findall(
        r'<article class="card .*?<button.*?>(.*?)<.*?"badge">(.*?)<', page, re.DOTALL
    )
    assert dict(cards) == {**dict.fromkeys(PLANTED, "Associated"), ARTEFACT: "Likely artefact"}
    assert "P-values look calibrated" in page
    people = pd.read_csv(demo_results / "quality.tsv", sep="\t")["sample"]
    assert not re.search("|".join([*people, re.escape(str(demo_results.parent))]), page)


@pytest.mark.parametrize("table", ["genes", "variants", "carriers", "quality", "ledger"])
def test_every_column_is_documented(demo_results, table):
    section = DOCS.split(f"## {table}.tsv\n")[1].split("\n## ")[0]
    columns = pd.read_csv(demo_results / f"{table}.tsv", sep="\t", nrows=0).columns
    names = columns.str.replace(r"^ps4_.*", "ps4_*", regex=True)
    assert [name for name in names if f"`{name}`" not in section] == []


def test_plink2_reads_the_dosages(demo_results, tmp_path):
    run_example("sh", ["sh", "-e"], ["plink2"], demo_results, tmp_path)
    tests = pd.read_csv(tmp_path / "single.status.glm.logistic.hybrid", sep="\t")
    variants = pd.read_csv(demo_results / "variants.tsv", sep="\t")
    both = tests.merge(variants, left_on=["POS", "REF", "ALT"], right_on=["pos", "ref", "alt"])
    lopsided = both.query("gene in @PLANTED and case_carriers > control_carriers + 1.5")
    assert len(tests) == len(variants)
    assert (tests["OBS_CT"] == len(pd.read_csv(demo_results / "quality.tsv", sep="\t"))).all()
    assert len(lopsided) > 5
    assert (lopsided["OR"] > 1).all()


def test_r_finds_a_planted_gene(demo_results, tmp_path):
    p = run_example("r", ["Rscript", "-"], ["Rscript", "bcftools"], demo_results, tmp_path)
    assert 0 < float(p) < 0.01
