"""After any change or mishap, the same command gives what a fresh run does, for the least work."""

import os
import resource
import shutil
import signal
import subprocess
import time
import tomllib
from contextlib import contextmanager

import psutil
import pysam
import pytest
from workflow_runs import READTREND, command

from readtrend.workflow.location import ROOT

EVERYBODY = {f"{arm}{number}" for arm in ("case", "control") for number in range(1, 7)}
REPORTING = {"aggregate", "report", "record_run"}
FITTING = REPORTING | {"fit_ltt", "compute_posteriors", "join_vcf", "run_skat_cmat"}


def change_mask(study):
    study.configure(masks={"all": {"max_maf": 0.1}})


def add_covariate(study):
    study.configure(covariates=["age"])


def change_status(study):
    first, *rest = study.sheet()
    study.write_sheet([first | {"status": "control"}, *rest])


def list_sites(study):
    study.configure(sites="sites.vcf")


def add_sample(study):
    spare = {"sample": "added", "status": "case", "alignment": "bams/spare.bam", "age": 50}
    study.write_sheet([*study.sheet(), spare])


def drop_sample(study):
    study.write_sheet(study.sheet()[1:])


def replace_alignment_by_an_older_file(study):
    bam = study.folder / "bams/case2.bam"
    (study.folder / "bams/other.bam").replace(bam)
    os.utime(bam, (1e9, 1e9))
    pysam.index(str(bam))


def change_read_filter(study):
    study.configure(reads={"min_base_quality": 35})


def stop_exporting(study):
    study.configure(export_vcf=False)


@pytest.mark.parametrize(
    ("change", "counted"),
    [
        (change_mask, set()),
        (add_covariate, set()),
        (change_status, set()),
        (list_sites, set()),
        (drop_sample, set()),
        (stop_exporting, set()),
        (add_sample, {"added"}),
        (replace_alignment_by_an_older_file, {"case2"}),
        (change_read_filter, EVERYBODY),
    ],
)
def test_a_change_gives_a_fresh_result_and_counts_only_what_it_must(
    study, tmp_path, change, counted
):
    before = study.outputs()
    change(study)
    shutil.rmtree(study.results / ".snakemake")  # As people do. It must not hide the change.
    after = study.run().outputs()
    assert study.samples_counted() == counted
    assert after != before
    assert after == study.copy(tmp_path / "fresh", results=False).run().outputs()


def test_a_moved_study_is_not_run_again(study):
    assert study.run().rules_run() == {"record_run"}
    assert study.run().rules_run() == set()


def test_a_covariate_leaves_sites_and_matrices_alone(study):
    add_covariate(study)
    assert study.run().rules_run() == FITTING | {"estimate_read_model"}


def test_a_dry_run_of_a_change_costs_nothing_once_it_is_undone(study):
    config = study.config.read_text()
    change_read_filter(study)
    study.run("--dry-run")
    study.config.write_text(config)
    assert study.run().samples_counted() == set()


def test_deleted_work_is_redone_once_a_change_needs_it(study, tmp_path):
    next(study.results.glob("work/counts/*/*/*.arrow")).unlink()
    shutil.rmtree(study.results / "work/shards")
    change_mask(study)
    after = study.run().outputs()
    assert len(study.samples_counted()) == 1
    assert after == study.copy(tmp_path / "fresh", results=False).run().outputs()


@pytest.fixture
def reinstalled(tmp_path):
    """A copy of readtrend as pip lays it out, in which all scripts are newer than any result."""
    copy = shutil.copytree(ROOT / "src", tmp_path / "install")
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    for source, place in build["targets"]["wheel"]["force-include"].items():
        (copy / place).parent.mkdir(exist_ok=True)
        subprocess.run(["cp", "-R", ROOT / source, copy / place], check=True)
    return copy


def run_from(install, study, *options):
    shutil.rmtree(study.results / "logs", ignore_errors=True)
    environment = os.environ | {"PYTHONPATH": str(install)}
    done = command(READTREND, "run", study.config, *options, env=environment)
    assert done.returncode == 0, done.stdout
    return done.stdout


def upgrade(install, file):
    with (install / "readtrend" / file).open("a") as source:
        source.write("\n")


def test_an_upgrade_redoes_the_stage_that_it_changes_and_no_other(study, finished, reinstalled):
    upgrade(reinstalled, "pipeline/run_skat_cmat.py")
    run_from(reinstalled, study)
    assert study.rules_run() == REPORTING | {"run_skat_cmat"}
    assert study.outputs() == finished.outputs()


def test_an_upgrade_of_counting_counts_again(study, finished, reinstalled):
    upgrade(reinstalled, "counts/count.py")
    run_from(reinstalled, study, "--until", "gather_counts")
    assert study.samples_counted() == EVERYBODY


@contextmanager
def stuck_in_assembly(study):
    """A real run and the process of its job, which waits to read the cohort from a pipe."""
    cohort = study.results / "work/plan/cohort.parquet"
    kept = cohort.rename(study.folder / "cohort")
    os.mkfifo(cohort)
    shutil.rmtree(study.results / "logs")
    for needed in "genes.tsv", "work/shards/00000/matrices.arrow":
        (study.results / needed).unlink()
    arguments = [READTREND, "run", study.config, "--cores", "1"]
    run = psutil.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        # Tests that were started in the background inherit a deaf ear for Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not any(study.results.glob("logs/assemble_matrices/*.log")):
        assert run.poll() is None, run.communicate()[0]
        time.sleep(0.05)
    yield run, run.children(recursive=True)[-1]
    kept.replace(cohort)


@pytest.mark.parametrize(
    "mishap",
    [
        pytest.param(lambda run, job: job.kill(), id="job killed"),
        pytest.param(lambda run, job: os.killpg(run.pid, signal.SIGINT), id="interrupted"),
        pytest.param(lambda run, job: os.killpg(run.pid, signal.SIGKILL), id="run killed"),
    ],
)
def test_the_same_command_finishes_after_a_mishap(study, finished, mishap):
    with stuck_in_assembly(study) as (run, job):
        mishap(run, job)
        said = run.communicate()[0].decode()
    half_written = study.results / f"work/shards/00000/.{job.pid}.matrices.arrow"
    assert run.returncode != 0 and "Traceback" not in said and "Report:" not in said
    half_written.write_text("cut short")

    assert study.run().outputs() == finished.outputs()
    assert study.samples_counted() == set()
    assert not half_written.exists()


def test_the_same_command_finishes_after_the_disk_fills(study, finished):
    def fill_disk():
        size = (finished.results / "report.html").stat().st_size
        resource.setrlimit(resource.RLIMIT_FSIZE, (size // 2, size // 2))

    done = command(READTREND, "run", study.config, "--forcerun", "report", preexec_fn=fill_disk)
    assert done.returncode == 1 and "File too large" in done.stdout
    assert "Traceback" not in done.stdout
    assert not list(study.results.glob("*report.html"))
    assert study.run().outputs() == finished.outputs()
