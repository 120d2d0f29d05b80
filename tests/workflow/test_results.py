"""Whole runs, judged by the values that they give."""

import json
from importlib.metadata import version

import pytest
import yaml
from workflow_runs import READTREND, Study, read_rows, succeed

from readtrend.errors import InputError
from readtrend.pipeline.study.traits import Trait
from readtrend.pipeline.trait_shard import TraitModel
from readtrend.workflow.study import read_config


def test_the_ten_people_of_the_paper_give_its_statistic(tmp_path):
    alt, depth = [0, 1, 2, 2, 0, 1, 0, 0, 3, 2], [4, 4, 4, 3, 3, 3, 4, 4, 3, 3]
    names = [f"person{number}" for number in range(10)]
    reads = [f"{total - variant},{variant}" for variant, total in zip(alt, depth, strict=True)]
    lines = [
        ["##fileformat=VCFv4.2"],
        ['##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads">'],
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names],
        ["1", "100", ".", "A", "G", ".", ".", ".", "AD", *reads],
    ]
    (tmp_path / "reads.vcf").write_text("".join("\t".join(line) + "\n" for line in lines))
    (tmp_path / "genes.bed").write_text("1\t50\t150\tLOCUS\n")
    study = Study(tmp_path)
    study.write_sheet(
        {"sample": name, "status": "case" if name < "person6" else "control"} for name in names
    )
    study.config.write_text("samples: samples.tsv\ngenes: genes.bed\nallele_depths: reads.vcf\n")
    study.configure(model="published", masks={"all": {"max_maf": 0.5}})

    (gene,) = read_rows(study.run().results / "genes.tsv")
    assert float(gene["ltt_stat"]) == pytest.approx(1.265, abs=5e-4)
    assert float(gene["ltt_p"]) == pytest.approx(0.261, abs=5e-4)


def test_the_order_of_samples_changes_nothing(new_study, finished):
    new_study.write_sheet(new_study.sheet()[::-1])
    assert new_study.run().outputs() == finished.outputs()


def test_shards_and_cores_change_nothing(study, finished):
    succeed(READTREND, "run", study.config, "--cores", "2", "--config", "genes_per_job=2")
    assert len(list(study.results.glob("work/shards/*"))) == 2
    assert study.outputs() == finished.outputs()


def test_the_shards_of_an_earlier_run_do_not_stay(study):
    (study.results / "work/shards/00009-1").mkdir()
    study.configure(ps4={"target_or": 4})
    assert [path.name for path in study.run().results.glob("work/shards/*")] == ["00000"]


def test_a_trait_whose_cases_were_all_left_out_is_named(study):
    work = study.results / "work"
    trait = Trait.read(work / "plan/inputs/traits/status.parquet")
    trait.people["value"] = trait.people["value"].where(lambda value: value == 0)
    trait.write(file := study.folder / "trait.parquet")
    with pytest.raises(InputError, match="nobody to compare for status"):
        TraitModel(
            read_config([study.config], {}), file, work / "people.parquet", work / "read_model"
        )


def test_other_masks_change_nothing(study, finished):
    def own_results(run):
        rows = [row for row in read_rows(run.results / "genes.tsv") if row["mask"] == "all"]
        across_masks = {"q_value": "", "gene_p": ""}
        return sorted(list((row | across_masks).items()) for row in rows)

    study.configure(masks={"a rare one": {"max_maf": 0.05}, "all": {"max_maf": 0.5}})
    assert own_results(study.run()) == own_results(finished)
    assert [row["status"] for row in read_rows(finished.results / "genes.tsv")] == ["ok"] * 3


def test_the_record_of_a_run_reproduces_it(finished, tmp_path):
    record = json.loads((finished.results / "provenance/run.json").read_text())
    assert record["versions"]["pysam"] == version("pysam")
    assert len(record["inputs"]) == 12 + 3
    config = yaml.safe_load((finished.results / "provenance/config.yaml").read_text())
    assert config["reads"]["min_mapping_quality"] == config["reads"]["min_base_quality"] == 20

    again = Study(tmp_path)
    again.config.write_text(yaml.safe_dump(config | {"outdir": "results"}))
    assert again.run().outputs() == finished.outputs()


def test_real_people_labelled_at_random_show_no_association(shared_data, tmp_path):
    data = shared_data / "1kg-chr20"
    bams = sorted(data.rglob("*.bam"))
    people = sorted({bam.name.split(".")[0] for bam in bams})
    status = {sample: ["case", "control"][number % 2] for number, sample in enumerate(people)}
    study = Study(tmp_path)
    study.write_sheet(
        {"sample": sample, "status": status[sample], "alignment": bam}
        for bam in bams
        for sample in [bam.name.split(".")[0]]
    )
    starts = range(20_000_000, 20_120_000, 5000)
    (tmp_path / "windows.bed").write_text("".join(f"20\t{s}\t{s + 5000}\tw{s}\n" for s in starts))
    study.config.write_text("samples: samples.tsv\ngenes: windows.bed\n")
    study.configure(reference=str(data / "20.fa.gz"))

    genes = read_rows(study.run().results / "genes.tsv")
    assert len(study.samples_counted()) == 59
    assert [row["status"] for row in genes] == ["ok"] * 24
    assert min(float(row["combined_p"]) for row in genes) > 0.05 / 24
    called = {row["pos"] for row in read_rows(study.results / "variants.tsv")}
    assert len(called) > 400
