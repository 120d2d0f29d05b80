"""The made-up studies in ../shared/cases give what their expected.txt says."""

import shutil

import pandas as pd
import pytest
from workflow_runs import Study

from readtrend.errors import InputError
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.study.check import check


@pytest.fixture
def case(shared_data, tmp_path):
    """Copy the folder of this name."""
    return lambda name: Study(shutil.copytree(shared_data.parent / "cases" / name, tmp_path / name))


def variants_of(study):
    """Run the study, and return its variants by position:ref:alt."""
    table = pd.read_csv(study.run().results / "variants.tsv", sep="\t").fillna({"masks": ""})
    names = table["pos"].astype(str) + ":" + table["ref"] + ":" + table["alt"]
    return table.assign(masks=table["masks"].str.split(", ")).set_index(names)


def in_mask(variants, mask):
    return {name for name, masks in variants["masks"].items() if mask in masks}


def genes_of(study):
    return pd.read_csv(study.results / "genes.tsv", sep="\t").set_index(["gene", "mask"])


@pytest.mark.parametrize(
    ("name", "line"), [("covariate-id-column", "Covariates: PC1"), ("headerless-ped", "Sex: ")]
)
def test_sheets(case, name, line):
    summary = check(load_config(case(name).config))
    assert "People: 30 cases and 30 controls\n" in summary
    assert line in summary


@pytest.mark.parametrize(
    ("name", "config", "cause"),
    [
        ("merged-then-split", "config.yaml", "single-sample VCFs"),
        ("merged-then-split", "unsplit.yaml", "single-sample VCFs"),
        ("ref-calls-without-depth", "config.yaml", "0/0 with neither AD nor DP"),
        ("frequency-field", "config.yaml", "INFO.*CSQ"),
    ],
)
def test_refusals(case, name, config, cause):
    with pytest.raises(InputError, match=cause):
        check(load_config(case(name).folder / config))


def test_frequency_field(case):
    study = case("frequency-field")
    study.configure(masks={"exac": {"max_maf": 0.01, "frequency": "ExAC_MAF"}})
    assert in_mask(variants_of(study), "exac") == {"200:A:T"}


def test_chromosome_23(case):
    site = variants_of(case("chromosome-23")).query("gene == 'GX'")
    assert site["case_carriers"].tolist() == pytest.approx([2], abs=0.01)


def test_local_alleles(case):
    site = variants_of(case("local-alleles")).loc["100:A:G"]
    assert [site["case_carriers"], site["case_depth"]] == pytest.approx([2, 30], abs=0.01)


def test_no_proper_pairs(case):
    study = case("no-proper-pairs")
    with pytest.raises(AssertionError, match="improper pairs"):
        study.run()


def test_no_ref_carriers(case):
    genes = genes_of(case("no-ref-carriers").run())
    carriers = (genes["case_carriers"] + genes["control_carriers"])["G1"].fillna(0)
    assert carriers[["lof_missense", "synonymous"]].tolist() == pytest.approx([0, 4], abs=0.01)


def test_regenie_ids_and_labels(case):
    variants = variants_of(case("regenie-ids-and-labels"))
    assert sorted(variants["gene"]) == ["G1", "G1", "G1", "G2", "GX", "GX"]
    assert "210:A:G" in in_mask(variants, "lof_missense")


def test_three_people(case):
    site = variants_of(case("three-people")).loc["100:A:G"]
    assert site["control_carriers"] == pytest.approx(1, abs=0.01)


def test_translation_exceptions(case):
    variants = variants_of(case("translation-exceptions"))
    assert variants.set_index("pos")["consequence"].str.removesuffix("_variant").to_dict() == {
        **dict.fromkeys([118, 339, 502], "missense"),
        117: "stop_gained",
        338: "synonymous",
        703: "start_lost",
    }


def test_ucsc_exon_frames(case):
    assert list(variants_of(case("ucsc-exon-frames"))["consequence"]) == ["synonymous_variant"] * 4


def test_vep_escapes_and_minimal(case):
    variants = variants_of(case("vep-escapes-and-minimal"))
    assert not in_mask(variants, "damaging")
    lof = in_mask(variants, "lof")
    assert "400:CA:C" in lof
    assert lof <= {"300:CA:C", "400:CA:C"}
    assert "300:CA:C" in lof or pd.notna(variants.loc["300:CA:C", "excluded"])


def test_vep_then_split(case):
    variants = variants_of(case("vep-then-split"))
    assert variants.loc["616:CT:C", "consequence"] == "frameshift_variant"
    assert "616:CT:C" in in_mask(variants, "lof")
    assert in_mask(variants, "gn") & {"616:C:CT", "265:ACAG:A"} == {"265:ACAG:A"}
