"""A run replaces only what a run wrote, and leaves no old result to pass for a new one."""

import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from workflow_runs import READTREND, TABLES, command

from readtrend.errors import InputError
from readtrend.ownership import RECORDS, OwnFiles
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.results import note_outdated, withdraw_outdated


@pytest.mark.parametrize(
    "names",
    [
        ["genes.tsv", "quality.tsv", "provenance/run.json", "posteriors.vcf.gz.tbi"],
        ["work/config.json", "logs/report.log"],
    ],
)
def test_the_users_own_files_are_named_and_left_alone(new_study, names):
    files = [new_study.folder / name for name in names]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    new_study.configure(outdir=".")
    for _ in range(2):  # Trying once must not make them the run's.
        said = new_study.refused()
        assert all(f"{file} was not written by readtrend" in said for file in files)
        assert all(file.read_text() == "mine" for file in files)


def test_results_may_lie_among_other_files(new_study, finished):
    (new_study.folder / "logs").mkdir()
    (new_study.folder / "logs/mine.log").write_text("mine")
    new_study.configure(outdir=".")
    new_study.run()
    assert (new_study.folder / "genes.tsv").read_text() == finished.outputs()["genes.tsv"]
    assert (new_study.folder / "logs/mine.log").read_text() == "mine"


def test_an_edited_result_is_the_users(study):
    table = study.results / "genes.tsv"
    table.write_text(notes := table.read_text() + "my notes\n")
    assert "genes.tsv was changed" in study.refused("--forceall")
    assert table.read_text() == notes


def test_a_result_that_is_read_stays_with_its_index(study):
    files = sorted(study.results.glob("posteriors.vcf.gz*"))
    before = [file.read_bytes() for file in files]
    study.configure(allele_depths="results/posteriors.vcf.gz")
    assert "posteriors.vcf.gz is an input" in study.refused()
    study.configure(export_vcf=False)
    study.run()
    assert [file.read_bytes() for file in files] == before and len(files) == 2


def test_the_recorded_config_is_not_replaced_by_a_run_that_reads_it(study):
    study.run()
    done = command(READTREND, "run", study.results / "provenance/config.yaml")
    assert done.returncode == 1 and "config.yaml is an input" in done.stdout


def damage_within(bam):
    data = bytearray(bam.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 100] = bytes(100)
    bam.write_bytes(data)


@pytest.mark.parametrize("damage", [damage_within, lambda bam: bam.write_text("no BAM")])
def test_a_failed_rerun_sets_the_old_results_aside(study, finished, damage):
    sheet, spare = study.sheet(), study.folder / "bams/spare.bam"
    damage(spare)
    study.write_sheet([*sheet, sheet[0] | {"sample": "spare", "alignment": "bams/spare.bam"}])
    study.attempt("--dag")
    assert study.outputs() == finished.outputs()
    assert "work/outdated" in study.refused()
    for name in *TABLES, "report.html":
        assert not (study.results / name).exists()
        assert (study.results / "work/outdated" / name).read_text() == finished.outputs()[name]

    study.write_sheet(sheet)
    assert study.run().outputs() == finished.outputs()
    assert not (study.results / "work/outdated").exists()


def test_a_job_that_sets_results_aside_spares_those_of_one_that_starts_with_it(
    tmp_path, monkeypatch
):
    files, (first, second) = RunFiles(tmp_path), (tmp_path / "a.tsv", tmp_path / "b.tsv")

    def job(output, text):
        withdraw_outdated(files)
        with OwnFiles(tmp_path).writing([output]):
            output.write_text(text)

    def move_late(path, aside):
        if path == first:
            first.unlink()  # As Snakemake does before it starts a third job.
            wait([pool.submit(job, second, "new")], timeout=0.3)
        path.rename(aside)

    job(first, "old"), job(second, "old")
    note_outdated(files, inputs=[], current=[])
    monkeypatch.setattr(shutil, "move", move_late)
    with ThreadPoolExecutor() as pool:
        withdraw_outdated(files)
    assert (second.read_text(), (files.outdated / "b.tsv").read_text()) == ("new", "old")


def test_results_that_are_no_longer_asked_for_go(study):
    study.configure(export_vcf=False)
    study.run("--dry-run")
    assert len(list(study.results.glob("posteriors*"))) == 2
    study.run()
    assert not list(study.results.glob("posteriors*"))


def test_results_of_the_first_release_are_known_without_a_record(study, finished):
    shutil.rmtree(study.results / RECORDS)
    for later in set(study.results.iterdir()):
        if later.name not in (*TABLES, "report.html", "provenance") and "poster" not in later.name:
            shutil.rmtree(later) if later.is_dir() else later.unlink()
    assert study.run().outputs() == finished.outputs()


def test_what_a_killed_writer_left_is_ours_but_a_link_or_an_added_file_is_not(tmp_path):
    own, table, folder = OwnFiles(tmp_path), tmp_path / "table", tmp_path / "figures"
    with own.writing([table, folder]):
        table.write_text("half")
        folder.mkdir()
        own.refuse_others([table, folder])
    (folder / "mine.svg").touch()
    table.rename(tmp_path / "kept")
    table.symlink_to("kept")
    with pytest.raises(InputError) as refusal:
        own.refuse_others([table, folder, tmp_path / "new"])
    assert len(refusal.value.problems) == 2
