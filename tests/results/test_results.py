import numpy as np
import pandas as pd
import pytest
from made_up_results import MadeUpStudy, read_summary
from scipy import stats

from readtrend.pipeline.aggregate import write_igv_script

TABLES = ["genes.tsv", "variants.tsv", "ledger.tsv", "quality.tsv", "carriers.tsv"]


aggregated = MadeUpStudy.write_tables


def read(outdir, name):
    return pd.read_csv(outdir / f"{name}.tsv", sep="\t")


def eventful_study(masks=("lof", "missense", "synonymous")):
    study = MadeUpStudy(genes=20, masks=masks)
    study.plant("GENE12", p=1e-200)
    study.plant("GENE3", p=1e-200)
    study.plant_artefact("GENE7")
    study.plant_variant("GENE15")
    study.leave_untested(["GENE9"], "too few carriers")
    study.people.loc[4, "excluded"] = "status is missing"
    study.variants.loc[0, ["masks", "excluded"]] = "", "failed a filter"
    study.variants.loc[2, ["gene", "masks", "excluded"]] = "", "", "in no gene"
    return study


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return aggregated(eventful_study(), tmp_path_factory.mktemp("results"))


def test_every_gene_and_mask_has_a_row_in_order_of_p_then_name(results):
    genes = read(results, "genes")
    fixed = """gene mask chrom start end n_sites case_carriers control_carriers odds_ratio ci_lower
        ci_upper ltt_stat ltt_p skat_p cmat_p combined_p q_value status"""
    assert list(genes.columns[:18]) == fixed.split()
    assert len(genes.drop_duplicates(["gene", "mask"])) == len(genes) == 60
    assert genes["combined_p"].dropna().is_monotonic_increasing
    assert genes["gene"][:2].tolist() == ["GENE12", "GENE3"]
    assert genes["combined_p"][0] == pytest.approx(1e-200, abs=0, rel=1e-5)
    assert genes["status"][-3:].tolist() == ["too few carriers"] * 3
    assert genes[["combined_p", "q_value", "gene_p"]][-3:].isna().all(axis=None)


def test_q_values_match_scipy_within_each_mask(results):
    for _, rows in read(results, "genes").dropna(subset="combined_p").groupby("mask"):
        expected = stats.false_discovery_control(rows["combined_p"])
        np.testing.assert_allclose(rows["q_value"], expected, rtol=2e-5)


def test_gene_p_leaves_the_control_out(tmp_path):
    study = MadeUpStudy(genes=2)
    study.plant("GENE0", p=1e-30, mask="synonymous")
    study.plant("GENE0", p=0.01, mask="lof")
    study.plant("GENE0", p=0.2, mask="missense")
    genes = read(aggregated(study, tmp_path), "genes").query("gene == 'GENE0'")
    expected = stats.cauchy.sf(stats.cauchy.isf([0.01, 0.2]).mean())
    np.testing.assert_allclose(genes["gene_p"], expected, rtol=1e-5)
    findings = read_summary(tmp_path).facts["findings"]
    assert findings["significant"] == []
    assert findings["control"] == [0]


def test_a_p_value_of_zero_is_not_printed(tmp_path):
    study = MadeUpStudy(genes=1, masks=["rare"])
    study.plant("GENE0", p=0.0)
    genes = read(aggregated(study, tmp_path, shards=1), "genes")
    assert (genes.filter(regex="_p$|q_value") > 0).all(axis=None)


def test_sharding_changes_no_byte(results, tmp_path):
    other = aggregated(eventful_study(), tmp_path, shards=25)
    for name in [*TABLES, "work/facts"]:
        assert (other / name).read_bytes() == (results / name).read_bytes(), name


def test_a_mask_does_not_depend_on_the_others(results, tmp_path):
    study = eventful_study()
    study.genes = study.genes.query("mask == 'lof'")
    alone = read(aggregated(study, tmp_path), "genes")
    together = read(results, "genes").query("mask == 'lof'").reset_index(drop=True)
    pd.testing.assert_frame_equal(alone.drop(columns="gene_p"), together.drop(columns="gene_p"))


def test_top_genes_get_a_driver_and_the_artefact_gets_flags(results):
    genes = read(results, "genes").query("mask == 'lof'").set_index("gene")
    assert genes.loc["GENE3", "driver"] == "chr4:32076:A:G"
    assert genes["flags"].dropna().to_dict() == {
        "GENE7": "hard calls only; errors in one arm; reads look like an artefact"
    }


def test_carriers_are_the_people_whose_reads_show_the_variant(results):
    carriers = read(results, "carriers").query("gene == 'GENE3' and mask == 'lof'")
    assert (carriers["status"] == "case").sum() == 30
    assert (carriers["status"] == "case").equals(carriers["sample"].str[-1].astype(int) % 2 == 0)
    assert 0.45 < carriers["minor_reads"].sum() / carriers["depth"].sum() < 0.55


def test_the_reads_plot_counts_everybody_once(results):
    points = pd.DataFrame(read_summary(results).facts["gene_views"][0]["points"])
    assert points.groupby("status")["people"].sum().to_dict() == {"control": 100, "case": 99}
    assert points.query("status == 'case' and verdict == 2")["people"].sum() == 30


def test_the_ledger_accounts_for_everything(results):
    ledger = read(results, "ledger")
    assert ledger["kind"].value_counts().to_dict() == {"sample": 200, "site": 80, "gene": 20}
    assert ledger.query("fate == 'left out'").set_index("name")["reason"].to_dict() == {
        "person00004": "status is missing",
        "GENE9": "too few carriers",
        "chr1:1:A:G": "failed a filter",
        "chr17:150001:A:G": "too common for any mask",
        "chr1:1151:A:G": "in no gene",
    }
    assert ledger.set_index("name").loc["GENE3", "masks"] == "lof, missense, synonymous"
    variants = read(results, "variants")
    assert len(variants) == 80
    assert variants["excluded"].iloc[-1] == "in no gene"


def test_people_are_flagged_against_their_own_batch(tmp_path):
    study = MadeUpStudy(genes=10)
    people = study.people
    people.loc[people["batch"] == "North, case", ["mean_depth", "error_rate"]] *= [0.1, 10]
    people.loc[1, "mean_depth"] = 0
    people.loc[2, ["error_rate", "sex_from_reads"]] = 0.02, "male"
    people.loc[3, "duplicate_of"] = "person00005"
    people.loc[6, ["sex", "sex_from_reads"]] = "", "male"
    flags = read(aggregated(study, tmp_path), "quality")["flags"].dropna().to_dict()
    assert flags == {1: "low depth", 2: "high error rate; sex differs", 3: "likely duplicate"}


def test_a_batch_with_next_to_no_reads_is_flagged_but_not_a_shallow_one(tmp_path):
    study = MadeUpStudy(genes=1)
    people = study.people
    empty = people["batch"] == "North, case"
    people["mean_depth"] = np.select([empty, people["status"] == "case"], [0.05, 4], 40)
    flags = read(aggregated(study, tmp_path, shards=1), "quality").set_index("sample")["flags"]
    expected = people.loc[empty & (people["excluded"] == ""), "sample"]
    assert flags.dropna().to_dict() == dict.fromkeys(expected, "low depth")
    assert len(expected) > 2


def test_one_wrong_read_makes_no_outlier(tmp_path):
    study = MadeUpStudy(genes=1, sites=2)
    study.people.loc[2, ["error_reads", "error_rate"]] = 40, 1 / 40
    assert read(aggregated(study, tmp_path, shards=1), "quality")["flags"].isna().all()


def test_columns_keep_their_places_for_any_trait(results, tmp_path):
    study = eventful_study()
    study.make_quantitative("ldl")
    genes, variants = (read(aggregated(study, tmp_path), name) for name in ("genes", "variants"))
    assert list(genes.columns) == list(read(results, "genes").columns)
    assert genes.filter(regex="^case_|^control_|odds").isna().all(axis=None)
    assert genes.loc[0, ["carriers", "beta"]].tolist() == pytest.approx([35, np.log(8)], rel=1e-5)
    assert variants.columns[-1] == "revel.REVEL"
    assert list(read(results, "quality").columns[8:12]) == ["flags", "contamination", "pc1", "pc2"]


def test_a_significant_variant_in_no_mask_has_its_carriers_listed(results):
    carriers = read(results, "carriers").query("variant == 'chr17:150001:A:G'")
    assert carriers[["status", "genotype"]].value_counts().to_dict() == {
        ("case", "heterozygous"): 14
    }
    assert carriers["mask"].isna().all()


def test_the_threshold_of_single_variants_falls_with_their_number(tmp_path):
    study = MadeUpStudy(genes=500, masks=["rare"], sites=100, people=40)
    study.genes["combined_p"] = 0.5
    study.plant_variant("GENE1", p=1.1e-6)
    study.plant_variant("GENE2", p=0.9e-6)
    facts = read_summary(aggregated(study, tmp_path)).facts
    assert facts["sites"]["threshold"] == 0.05 / 50_000
    assert facts["significant_by_gene"] == {"GENE2": 1}


def test_igv_loads_the_carriers_at_their_variant(tmp_path):
    study = MadeUpStudy(genes=1, masks=["rare"], sites=1)
    study.set("GENE0", case_carriers=9.0, control_carriers=1.0)
    files = {name: [f"/my data/{name}.bam", f"/{name}.counts"] for name in study.people["sample"]}
    sitters = [aggregated(study, tmp_path, 1) / "work" / "sitters"]
    write_igv_script(sitters, files, "/genome.fa", tmp_path / "igv.batch")
    lines = (tmp_path / "igv.batch").read_text().splitlines()
    status = read(tmp_path, "carriers").set_index("sample")["status"]
    loaded = [line.removeprefix('load "/my data/').removesuffix('.bam"') for line in lines[3:9]]
    assert lines[:3] == ["genome /genome.fa", f"snapshotDirectory {tmp_path}/igv", "new"]
    assert status[loaded].value_counts().to_dict() == {"case": 5, "control": 1}
    assert (lines[9], lines[-1]) == ("goto chr1:1-41", "snapshot GENE0_chr1_1_A_G.png")
