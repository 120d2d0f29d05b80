"""After any change or mishap, the same command gives what a fresh run does, for the least work."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import tomllib

import pysam
import pytest
from workflow_runs import READTREND, command

from readtrend.workflow.location import ROOT

EVERYBODY = {f"{arm}{number}" for arm in ("case", "control") for number in range(1, 7)}
UP_TO_EVIDENCE = {"count_reads", "gather_counts", "select_sites", "assemble_matrices"}
UP_TO_EVIDENCE |= {"find_people", "estimate_read_model", "compute_posteriors"}
STALL = """
import os, sys, time
def stall(event, arguments):
    if event == "os.rename" and str(arguments[1]) == "report.html":
        os.symlink(str(os.getpid()), os.path.join(os.path.dirname(__file__), "stalled"))
        for _ in range(6000):  # A signal that comes just before a sleep does not cut it short.
            time.sleep(0.1)
sys.addaudithook(stall)
"""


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


def date_ahead(folder):
    ahead = time.time() + 600
    for file in folder.rglob("*"):
        os.utime(file, (ahead, ahead))


def run_without_clock_or_records(study):
    date_ahead(study.results)
    shutil.rmtree(study.results / ".snakemake")
    return study.run()


@pytest.mark.parametrize(
    ("change", "counted"),
    [
        (change_status, set()),
        (drop_sample, set()),
        (add_sample, {"added"}),
        (replace_alignment_by_an_older_file, {"case2"}),
        (change_read_filter, EVERYBODY),
    ],
)
def test_a_change_gives_a_fresh_result_and_counts_only_what_it_must(study, change, counted):
    before = study.outputs()
    change(study)
    after = run_without_clock_or_records(study).outputs()
    assert study.samples_counted() == counted
    assert before != after == study.fresh_outputs()


@pytest.mark.parametrize("change", [change_mask, add_covariate])
def test_a_new_question_repeats_nothing_before_the_evidence(study, change):
    before = study.outputs()
    change(study)
    after = run_without_clock_or_records(study).outputs()
    assert not study.rules_run() & UP_TO_EVIDENCE
    assert before != after == study.fresh_outputs()


def test_a_further_trait_repeats_nothing_for_the_others_and_leaves_nothing_behind(study, finished):
    study.configure(traits=["ldl"])
    first = (study.run().results / "traits/ldl/genes.tsv").stat()
    study.configure(traits=["height", "ldl"])
    logs = [
        str(log.relative_to(study.results)) for log in study.run().results.rglob("logs/**/*.log")
    ]
    shared = {"logs/compare_traits.log", "logs/script_igv.log", "logs/record_run.log"}
    assert {log for log in logs if "height" not in log} <= shared < set(logs)
    assert (study.results / "traits/ldl/genes.tsv").stat().st_ino == first.st_ino

    study.configure(traits=[])
    assert study.run().outputs() == finished.outputs()
    assert not list(study.results.glob("traits*"))


def test_a_trait_may_have_the_name_of_a_file_in_a_shard(study):
    study.write_sheet(row | {"evidence": row["ldl"]} for row in study.sheet())
    study.configure(traits=["evidence"])
    assert (study.run().results / "traits/evidence/genes.tsv").exists()


def test_a_list_of_sites_goes_with_its_key(study, finished):
    config = study.config.read_text()
    list_sites(study)
    assert study.run().outputs() != finished.outputs()
    study.config.write_text(config)
    assert run_without_clock_or_records(study).outputs() == finished.outputs()


def test_a_study_copied_without_its_dates_is_not_run_again(study):
    date_ahead(study.folder)
    assert run_without_clock_or_records(study).rules_run() == {"script_igv", "record_run"}
    assert str(study.folder / "bams") in (study.results / "igv.batch").read_text()
    assert study.run().rules_run() == set()


def test_a_dry_run_names_the_files_and_jobs_and_costs_nothing_once_undone(study, finished):
    config = study.config.read_text()
    change_read_filter(study)
    said = study.attempt("--dry-run").stdout
    assert all(name in said for name in ("case1.bam", "genome.fa", "samples.tsv", "genes.gtf"))
    assert set(re.findall(r"rule (\w+):", said)) - {"default"} == finished.rules_run()
    assert study.outputs() == finished.outputs()
    study.config.write_text(config)
    assert study.run().rules_run() <= {"script_igv", "record_run"}


def test_deleted_work_is_redone_once_a_change_needs_it(study):
    next(study.results.glob("work/counts/**/*.counts")).unlink()
    shutil.rmtree(study.results / "work/shards")
    change_mask(study)
    after = study.run().outputs()
    assert len(study.samples_counted()) == 1
    assert after == study.fresh_outputs()


@pytest.mark.parametrize("pattern", ["**/*", "shards/**/*", "plan/inputs/**/*"])
def test_damaged_work_is_made_again(study, finished, pattern):
    damaged = {}
    for file in (study.results / "work").glob(pattern):
        if file.is_file() and (data := bytearray(file.read_bytes())):
            data[len(data) // 2] ^= 1
            damaged[file], status = data, file.stat()
            file.write_bytes(data)
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    (study.results / "genes.tsv").unlink()
    assert study.run().outputs() == finished.outputs()
    left = [file for file, data in damaged.items() if file.exists() and file.read_bytes() == data]
    assert {file.suffix for file in left} <= {".counts"}  # A store has bytes that hold nothing.


@pytest.fixture
def reinstalled(tmp_path):
    """A copy of readtrend as pip lays it out, in which all scripts are newer than any result."""
    passing = shutil.ignore_patterns("*.pyc.*", "*.tmp.*")  # Other tests are filling the caches.
    copy = shutil.copytree(ROOT / "src", tmp_path / "install", ignore=passing)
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


def test_an_upgrade_redoes_the_stage_that_it_changes_and_none_before(study, finished, reinstalled):
    with (reinstalled / "readtrend/bundled/scripts/run_skat_cmat.py").open("a") as source:
        source.write("\n")
    run_from(reinstalled, study)
    assert "run_skat_cmat" in study.rules_run() and not study.rules_run() & UP_TO_EVIDENCE
    assert study.outputs() == finished.outputs()


def stuck_in_a_job(study):
    """A real run and the process of its job, which stalls before the report is in its place."""
    (study.results / "report.html").unlink()
    shutil.rmtree(study.results / "logs")
    (study.folder / "sitecustomize.py").write_text(STALL)
    run = subprocess.Popen(
        [READTREND, "run", study.config, "--cores", "1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(study.folder), str(ROOT / "src")])},
        start_new_session=True,
        # Tests that were started in the background inherit a deaf ear for Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (stalled := study.folder / "stalled").is_symlink():
        assert run.poll() is None, run.communicate()[0]
        time.sleep(0.05)
    assert any(study.results.glob(".partial-report.html/*"))
    return run, int(stalled.readlink().name)


@pytest.mark.parametrize(
    ("mishap", "status", "told"),
    [
        (lambda run, job: os.kill(job, signal.SIGKILL), 1, "report failed"),
        (lambda run, job: os.killpg(run.pid, signal.SIGINT), 130, "Interrupted."),
        (lambda run, job: os.kill(job, signal.SIGINT), 130, "Interrupted."),
        (lambda run, job: os.killpg(run.pid, signal.SIGKILL), -9, ""),
    ],
    ids=["job killed", "interrupted", "job interrupted first", "run killed"],
)
def test_the_same_command_finishes_after_a_mishap(study, finished, mishap, status, told):
    run, job = stuck_in_a_job(study)
    mishap(run, job)
    said = run.communicate()[0].decode()
    assert run.returncode == status and told in said
    assert "Traceback" not in said and "Report:" not in said and ("failed" in said) == (status == 1)
    with (study.results / "work/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # A killed job holds it until it has died.

    assert study.run().outputs() == finished.outputs()
    assert study.rules_run() - {"script_igv"} == {"report", "record_run"}
    assert not list(study.results.glob(".partial-*"))


def test_the_same_command_finishes_after_the_disk_fills(study, finished):
    def fill_disk():
        size = (finished.results / "report.html").stat().st_size
        resource.setrlimit(resource.RLIMIT_FSIZE, (size // 2, size // 2))

    done = command(READTREND, "run", study.config, "--forcerun", "report", preexec_fn=fill_disk)
    assert done.returncode == 1 and "File too large" in done.stdout
    assert "Traceback" not in done.stdout
    assert not list(study.results.glob("*report.html"))
    assert study.run().outputs() == finished.outputs()
