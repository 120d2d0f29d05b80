"""From allele depths, through `export_summary`, to the tables and the page of `readtrend meta`."""

import json
import shutil
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from browser import opened
from bs4 import BeautifulSoup
from workflow_runs import Study

from readtrend.errors import InputError
from readtrend.pipeline.meta_command import combine_into

PEOPLE, GENES, SITES = 80, 5, 8
MASKS = {"rare": {"max_maf": 0.05}, "both": {"max_maf": 0.2, "inheritance": "recessive"}}


def run_study(folder, seed, contig, **settings):
    """Every site of G1 has three carriers among the cases, who also have a high `ldl`."""
    rng, case = np.random.default_rng(seed), np.arange(PEOPLE) < PEOPLE // 2
    names = [f"person{seed}x{n:02}" for n in range(PEOPLE)]
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    lines, ldl = ["##fileformat=VCFv4.2", "\t".join(header + names)], rng.normal(3, 0.5, PEOPLE)
    for gene, place in np.ndindex(GENES, SITES):
        genotype = np.zeros(PEOPLE)
        carriers = rng.choice(PEOPLE // 2 if gene == 1 else PEOPLE, 3 if gene == 1 else 2, False)
        genotype[carriers] = 2 if gene == 2 else 1
        ldl[carriers] = rng.normal(4, 0.5, 3) if gene == 1 else ldl[carriers]
        depth = rng.poisson(30, PEOPLE)
        alt = rng.binomial(depth, (genotype / 2).clip(0.002, 0.998))
        site = f"{contig} {1000 * gene + place + 1} . C T . PASS . AD".split()
        lines.append("\t".join(site + [f"{d - a},{a}" for d, a in zip(depth, alt, strict=True)]))
    folder.mkdir()
    (folder / "calls.vcf").write_text("\n".join([*lines, ""]))
    bed = (f"{contig}\t{1000 * n}\t{1000 * n + 99}\tG{n}\n" for n in range(GENES + 1))
    (folder / "genes.bed").write_text("".join(bed))
    sheet = {"sample": names, "status": case.astype(int), "ldl": ldl, "tall": ["yes", "no"] * 40}
    pd.DataFrame(sheet).to_csv(folder / "s.tsv", sep="\t", index=False)
    study = Study(folder)
    study.config.write_text("samples: s.tsv\ngenes: genes.bed\nallele_depths: calls.vcf\n")
    study.configure(export_summary=True, masks=MASKS, **settings)
    return study.run().results / "study.summary"


@pytest.fixture(scope="module")
def summaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    return [
        run_study(folder / "leeds", 1, "1", traits=["ldl"]),
        run_study(folder / "oslo", 2, "chr1", traits=["ldl", "tall"], genes_per_job=5),
    ]


def genes(folder):
    return pd.read_csv(folder / "genes.tsv", sep="\t").set_index(["gene", "mask"]).sort_index()


def test_two_studies_give_a_hit_with_a_forest_plot(summaries, tmp_path, capsys):
    combine_into(summaries, tmp_path)
    table = genes(tmp_path)
    hit, own = table.loc["G1", "rare"], [genes(path.parent).loc["G1", "rare"] for path in summaries]
    assert hit["ltt_p"] < min(each["ltt_p"] for each in own) / 1000
    assert (hit["n_sites"], hit["n_studies"], hit["chrom"]) == (SITES, 2, 1)
    assert hit["case_carriers"] == pytest.approx(
        sum(each["case_carriers"] for each in own), rel=0.1
    )
    assert hit["heterogeneity_p"] > 0.05
    assert table.loc[("G2", "both"), "n_studies"] == 2
    assert table.loc[(f"G{GENES}", "rare"), "status"] == "no sites in the mask"

    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert "G1 passes the exome-wide threshold" in page.h1.get_text()
    forest = page.select_one('[data-figure="forest-G1-rare"]')
    assert [text.get_text() for text in forest.select("text")][-3:] == [
        "leeds",
        "oslo",
        "All studies",
    ]
    assert "Heterogeneity between the studies" in forest.parent.get_text()
    assert "tall of oslo was left out: no other study has it" in capsys.readouterr().out

    ldl = genes(tmp_path / "traits" / "ldl").loc["G1", "rare"]
    assert 0 < ldl["ci_lower"] < ldl["beta"] < ldl["ci_upper"] < 1.5
    assert page.select_one('a[href="traits/ldl/report.html"]')


@pytest.mark.parametrize("trait", ["", "traits/ldl"])
def test_one_study_gives_its_own_results(summaries, tmp_path, trait):
    combine_into(summaries[1:], tmp_path)
    found, own = genes(tmp_path / trait), genes(summaries[1].parent / trait)
    # In G2, a study's own LTT counts a homozygote once.
    found, own = (table.drop([("G2", "rare")]) for table in (found, own))
    assert found["n_sites"].equals(own["n_sites"])
    for test in "ltt_p", "skat_p", "skato_p", "acatv_p":
        np.testing.assert_allclose(np.log(found[test]), np.log(own[test]), rtol=0.15, atol=0.1)


def test_a_genes_view_has_its_studies_and_variants(browser, summaries, tmp_path):
    combine_into(summaries, tmp_path)
    with opened(browser, tmp_path / "report.html", address="#gene=G1") as page:
        view = page.locator("#gene-view").inner_text()
    assert all(words in view for words in ["Significant.", "Heterogeneity", "oslo", "1:1001:C:T"])


def test_a_summary_holds_no_person(summaries):
    with ZipFile(summaries[0]) as archive:
        record = archive.read("study.json").decode()
        tables = [pd.read_parquet(archive.open(name)) for name in archive.namelist()[1:]]
    assert json.loads(record)["version"] == 1
    assert not any("person" in text for text in [record, *(table.to_csv() for table in tables)])
    assert str(summaries[0].parent.parent) not in record
    assert PEOPLE not in [size for table in tables for size in table.shape]


def test_a_copy_is_refused(summaries, tmp_path):
    copy = shutil.copy(summaries[0], tmp_path / "copy.summary")
    with pytest.raises(InputError, match=r"leeds.* and .*copy.summary are the same study"):
        combine_into([*summaries, copy], tmp_path / "all")
    assert not (tmp_path / "all").exists()


def test_nobody_elses_results_are_replaced(summaries, tmp_path):
    with pytest.raises(InputError, match="holds the results of a run"):
        combine_into(summaries, summaries[0].parent)
    (tmp_path / "genes.tsv").write_text("mine")
    with pytest.raises(InputError, match="was not written by readtrend"):
        combine_into(summaries, tmp_path)
    assert (tmp_path / "genes.tsv").read_text() == "mine"


def test_the_results_of_a_trait_that_is_gone_are_removed(summaries, tmp_path):
    combine_into(summaries[1:], tmp_path)
    assert (tmp_path / "traits/tall/genes.tsv").exists()
    combine_into(summaries, tmp_path)
    assert not (tmp_path / "traits/tall/genes.tsv").exists()
