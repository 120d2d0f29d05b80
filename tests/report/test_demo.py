"""The demo's results, as the report and docs/outputs.md describe them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
import pytest
from browser import opened
from playwright.sync_api import expect
from workflow_runs import READTREND, command, succeed

from readtrend.association.trend import EXOME_WIDE_P
from readtrend.simulate.demo import ARTEFACT, PLANTED

DOCS = (Path(__file__).resolve().parents[2] / "docs" / "outputs.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    said = succeed(READTREND, "demo", "my demo", "--config", "export_vcf=true", cwd=folder)
    assert said.endswith(f"Report: {folder}/my demo/results/report.html\n")
    return folder / "my demo" / "results"


def read(results, table):
    return pd.read_csv(results / f"{table}.tsv", sep="\t")


def run_example(language, interpreter, results, folder):
    for file in results.iterdir():
        (folder / file.name).symlink_to(file)
    (code,) = re.findall(f"```{language}\n(.*?)```", DOCS, re.DOTALL)
    return succeed(*interpreter, input=code, cwd=folder)


def needs(*programs):
    absent = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(absent), reason=f"not on PATH: {', '.join(absent)}")


def test_only_hard_calls_fall_for_the_artefact(results):
    genes = read(results, "genes")
    assert set(genes.loc[genes["gene_p"] < EXOME_WIDE_P, "gene"]) == set(PLANTED)
    assert set(genes.loc[genes["hard_call_p"] < EXOME_WIDE_P, "gene"]) == {*PLANTED, ARTEFACT}
    assert (genes.loc[genes["gene"] == ARTEFACT, "gene_p"] > 0.01).all()


def test_the_first_screen_tells_the_planted_genes_from_the_artefact(browser, results):
    with opened(browser, results / "report.html") as page:
        expect(page.locator(".facts")).to_contain_text("P-values look calibrated")
        for gene, verdict in {
            **dict.fromkeys(PLANTED, "Associated"),
            ARTEFACT: "Likely artefact",
        }.items():
            card = page.locator(".card", has_text=gene)
            expect(card.locator(".badge")).to_have_text(verdict)
            expect(card.locator(".evidence")).to_be_in_viewport(ratio=1)
        labels = page.locator("[data-figure=manhattan] text").all_text_contents()
        assert set(labels) > {*PLANTED, ARTEFACT}


def test_the_report_names_no_person_and_no_path(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    private = [*read(results, "quality")["sample"], "my demo", "samples.tsv", "genome.fa", ".bam"]
    assert [word for word in private if word in page] == []


@pytest.mark.parametrize(
    "table", ["genes", "variants", "carriers", "quality", "relatives", "ledger"]
)
def test_every_column_is_documented(results, table):
    section = DOCS.split(f"## {table}.tsv\n")[1].split("\n## ")[0]
    names = read(results, table).columns.str.replace(r"^(ps4|dropped)_.*", r"\1_*", regex=True)
    assert [name for name in names if f"`{name}`" not in section] == []


def test_the_vcf_agrees_with_the_tables(results):
    people, variants, carriers = (read(results, t) for t in ("quality", "variants", "carriers"))
    case = (people["status"] == "case").to_numpy()
    with pysam.VariantFile(str(results / "posteriors.vcf.gz")) as vcf:
        assert list(vcf.header.samples) == people["sample"].tolist()
        assert sum(1 for _ in vcf) == len(variants)
        for site in variants[::3].itertuples():
            nearby = vcf.fetch(site.chrom, site.pos - 1, site.pos)
            (record,) = (r for r in nearby if (r.pos, *r.alleles) == (site.pos, site.ref, site.alt))
            gp, ds = (np.array([p[key] for p in record.samples.values()]) for key in ("GP", "DS"))
            np.testing.assert_allclose(gp.sum(axis=1), 1, atol=2e-4)
            np.testing.assert_allclose(ds.ravel(), gp @ [0, 1, 2], atol=3e-4)
            assert gp[case, 1:].sum() == pytest.approx(site.case_carriers, abs=0.05)
            name = f"{site.chrom}:{site.pos}:{site.ref}:{site.alt}"
            for carrier in carriers[carriers["variant"] == name].itertuples():
                assert record.samples[carrier.sample]["AD"][1] == carrier.minor_reads


@needs("plink2")
def test_plink2_reads_the_dosages(results, tmp_path):
    run_example("sh", ["sh", "-e"], results, tmp_path)
    tests = pd.read_csv(tmp_path / "single.status.glm.logistic.hybrid", sep="\t")
    variants = read(results, "variants")
    both = tests.merge(variants, left_on=["POS", "REF", "ALT"], right_on=["pos", "ref", "alt"])
    lopsided = both.query("gene in @PLANTED and case_carriers > control_carriers + 1.5")
    assert len(tests) == len(variants)
    assert (tests["OBS_CT"] == len(read(results, "quality"))).all()
    assert len(lopsided) > 5
    assert (lopsided["OR"] > 1).all()


@needs("Rscript", "bcftools")
def test_r_finds_a_planted_gene(results, tmp_path):
    if command("Rscript", "-e", "library(SKAT)").returncode:
        pytest.skip("R lacks the SKAT package")
    p = run_example("r", ["Rscript", "-"], results, tmp_path).split()[-1]
    assert 0 < float(p) < 0.01
