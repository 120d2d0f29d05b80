"""From allele depths to the page, through the whole workflow."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from workflow_runs import Study

PEOPLE = [f"p{n:02}" for n in range(50)]
FOUNDER = "1:1005:C:T"
HEADER = """\
##fileformat=VCFv4.2
##contig=<ID=1>
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|SYMBOL">
##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Depths">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT"""


def write_study(folder, columns, **settings):
    """Six genes of rare variants. 14 of the first 25 people, and no other, carry a stop-gain."""
    rng = np.random.default_rng(1)
    records = []
    for gene, place in np.ndindex(6, 8):
        founder = (gene, place) == (1, 5)
        carrier = np.arange(50) < 14 if founder else np.arange(50) == rng.integers(50)
        depth = rng.poisson(30, 50)
        alt = rng.binomial(depth, np.where(carrier, 0.5, 0.002))
        info = f"CSQ=T|{'stop_gained' if founder else 'missense_variant'}|G{gene}"
        depths = (f"{d - a},{a}" for d, a in zip(depth, alt, strict=True))
        records.append(
            f"1 {1000 * gene + place + (gene == 0)} . C T . PASS {info} AD {' '.join(depths)}"
        )
    *meta, names = HEADER.splitlines()
    rows = [line.replace(" ", "\t") for line in [" ".join([names, *PEOPLE]), *records]]
    (folder / "calls.vcf").write_text("\n".join([*meta, *rows, ""]))
    (folder / "genes.bed").write_text(
        "".join(f"1\t{max(1000 * n - 1, 0)}\t{1000 * n + 99}\tG{n}\n" for n in range(6))
    )
    (folder / "sets.gmt").write_text("first\t-\tG0\tG1\tG2\nlast\t-\tG3\tG4\tG5\n")
    pd.DataFrame({"sample": PEOPLE, **columns}).to_csv(folder / "s.tsv", sep="\t", index=False)
    study = Study(folder)
    study.config.write_text("samples: s.tsv\ngenes: genes.bed\nallele_depths: calls.vcf\n")
    study.configure(**settings)
    return study.run().results


def read(path):
    return pd.read_csv(path, sep="\t")


def words(page, selector):
    found = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select_one(selector)
    return " ".join(found.get_text().split())


def test_a_founder_allele_is_the_headline(tmp_path):
    results = write_study(tmp_path, {"status": ["case"] * 25 + ["control"] * 25})
    page = results / "report.html"
    assert words(page, "h1") == "A stop gained variant in G1 is significant"
    assert "14 of 25 cases and 0 of 25 controls carry it" in words(page, ".card")
    assert "rests on one variant" not in words(page, ".card")
    assert (
        read(results / "carriers.tsv").query("variant == @FOUNDER")["sample"].tolist()
        == PEOPLE[:14]
    )
    (site,) = read(results / "variants.tsv").query("pos == 1005").itertuples()
    assert site.beta > 2 * site.standard_error > 0
    assert site.excluded == "too common for any mask"


def test_a_study_without_status_has_a_report_for_each_trait(tmp_path):
    ldl = np.random.default_rng(2).normal(3, 0.5, 50) + 4 * (np.arange(50) < 14)
    traits = {"ldl": [*ldl[:-1], np.nan], "tall": ["yes", "no"] * 25}
    results = write_study(tmp_path, traits, traits=list(traits), gene_sets="sets.gmt")
    assert words(results / "report.html", "h1") == "1 of 2 traits has a significant gene or variant"
    assert words(results / "traits/tall/report.html", ".facts b") == "25 cases, 25 controls"
    assert "14 of 49 people carry it" in words(results / "traits/ldl/report.html", ".card")
    (site,) = read(results / "traits/ldl/variants.tsv").query("pos == 1005").itertuples()
    assert site.ci_lower < site.beta < site.ci_upper
    assert site.beta == pytest.approx(4, abs=0.5)
    assert set(read(results / "traits/ldl/gene_sets.tsv")["set"]) == {"first", "last"}
    assert "2 of 2 sets could be tested" in words(results / "traits/ldl/report.html", "#sets")
    assert read(results / "quality.tsv")["sample"].tolist() == PEOPLE
    left_out = (
        read(results / "traits/ldl/ledger.tsv").query("kind == 'sample'").dropna(subset="reason")
    )
    assert left_out[["name", "reason"]].to_numpy().tolist() == [["p49", "ldl is missing"]]
