"""The generic profiles, against stand-ins that answer as each scheduler's commands do."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from workflow_runs import READTREND, succeed

from readtrend.workflow.location import PROFILES
from readtrend.workflow.profiles import profile_options

GONE = "exit 1"
ATTEMPT = "=====\njobnumber 7\nfailed {}\nexit_status {}\n"
DONE = "echo exit_status 0 || echo exit_status 1"
RESCHEDULED = ATTEMPT.format("25 : rescheduling", 99)


def printing(text):
    return f"cat <<'END'\n{text}\nEND"


def complaining(text):
    return f"echo '{text}' >&2; exit 1"


def ask_status(profile, folder, commands):
    script, environment = PROFILES / profile / "status.sh", with_commands(folder, **commands)
    return subprocess.check_output([script, "7"], env=environment, cwd=folder, text=True).strip()


def with_commands(folder, **commands):
    """An environment whose PATH starts with these shell scripts."""
    for name, body in commands.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("profile", "commands", "status"),
    [
        ("sge", {"qstat": printing("job_number: 7")}, "running"),
        ("sge", {"qstat": printing("error reason 1: can't chdir")}, "failed"),
        ("sge", {"qstat": GONE, "qacct": GONE}, "running"),
        ("sge", {"qstat": GONE, "qacct": printing("failed 0\nexit_status 0")}, "success"),
        ("sge", {"qstat": GONE, "qacct": printing("failed 0\nexit_status 137")}, "failed"),
        ("sge", {"qstat": GONE, "qacct": printing("failed 37 : h_rt\nexit_status 0")}, "failed"),
        ("sge", {"qstat": GONE, "qacct": printing(RESCHEDULED)}, "running"),
        ("sge", {"qstat": GONE, "qacct": printing(RESCHEDULED + ATTEMPT.format(0, 0))}, "success"),
        ("sge", {"qstat": GONE, "qacct": printing(RESCHEDULED + ATTEMPT.format(0, 1))}, "failed"),
        ("pbs", {"qstat": complaining("qstat: Unknown Job Id 7.host")}, "failed"),
        ("pbs", {"qstat": complaining("qstat: cannot connect to server host")}, "running"),
        ("lsf", {"bjobs": complaining("Job <7> is not found")}, "failed"),
        ("lsf", {"bjobs": complaining("LSF is down. Please wait ...")}, "running"),
        ("pbs", {"qstat": printing("    job_state = Q")}, "running"),
        ("pbs", {"qstat": printing("    job_state = F\n    Exit_status = 0")}, "success"),
        ("pbs", {"qstat": printing("    job_state = F\n    Exit_status = -29")}, "failed"),
        ("pbs", {"qstat": printing("    job_state = F")}, "failed"),
        ("lsf", {"bjobs": printing("PEND")}, "running"),
        ("lsf", {"bjobs": printing("DONE")}, "success"),
        ("lsf", {"bjobs": printing("EXIT")}, "failed"),
    ],
)
def test_status_of_a_job(tmp_path, profile, commands, status):
    assert ask_status(profile, tmp_path, commands) == status


@pytest.mark.parametrize(
    ("complaint", "last"),
    [("Following jobs do not exist: 7", "failed"), ("error: unable to contact qmaster", "running")],
)
def test_grid_engine_is_given_time_to_account_for_a_job_but_not_for_ever(tmp_path, complaint, last):
    commands = {"qstat": complaining(complaint), "qacct": GONE}
    assert [ask_status("sge", tmp_path, commands) for _ in range(20)] == [*["running"] * 19, last]


@pytest.mark.parametrize(("sacct", "asked"), [("exit 0", "sacct"), (GONE, "squeue")])
def test_slurm_is_asked_through_its_accounts_if_it_has_any(tmp_path, monkeypatch, sacct, asked):
    (tmp_path / "snakemake_executor_plugin_slurm.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", with_commands(tmp_path, sacct=sacct)["PATH"])
    usual = yaml.safe_load((PROFILES / "slurm/config.yaml").read_text())["slurm-status-command"]
    options = dict(option.split("=") for option in profile_options("slurm"))
    assert options.get("--slurm-status-command", usual) == asked


# Each stand-in for a submit command notes its options, and runs the job script at once. As in
# Grid Engine, the job does not start if its log cannot be opened.
SUBMIT = """echo "$@" >{notes}
for word; do [ "$script" = -o ] && log=$word; script=$word; done
sh "$script" >"$log" 2>&1
echo '{answer}'
"""


@pytest.mark.parametrize(
    ("profile", "submit", "answer", "status", "asks_for"),
    [
        (
            "sge",
            "qsub",
            "2 slots left\n7",
            {"qstat": GONE, "qacct": f"[ $2 = 7 ] && {DONE}"},
            r"mem_free=\d+M",
        ),
        ("pbs", "qsub", "7.host", {"qstat": printing("job_state = F\nExit_status = 0")}, r"\d+mb"),
        (
            "lsf",
            "bsub",
            "Memory reservation is (MB): 1024\nJob <7> is submitted to queue <long2>.",
            {"bjobs": '[ "$4" = 7 ] && echo DONE || echo EXIT'},
            r"-W \d+ -M \d+MB",
        ),
    ],
)
def test_a_job_goes_through_the_scheduler(
    study, tmp_path, profile, submit, answer, status, asks_for
):
    target = "work/shards/00000/traits/status/ps4.parquet"
    made_locally = (study.results / target).read_bytes()
    (study.results / target).unlink()
    shutil.rmtree(study.results / "logs")
    notes = tmp_path / "options"
    commands = {submit: SUBMIT.format(notes=notes, answer=answer), **status}
    options = [target, f"--profile={profile}", "--seconds-between-status-checks=1"]
    options += ["--retries=0", "--latency-wait=1"]
    succeed(READTREND, "run", study.config, *options, env=with_commands(tmp_path, **commands))
    assert re.search(asks_for, notes.read_text())
    assert (study.results / target).read_bytes() == made_locally


def test_a_folder_that_a_cluster_would_misquote_is_refused(finished, tmp_path):
    study = finished.copy(tmp_path / "costs $5")
    assert "cannot have quotes" in study.refused("--profile", "pbs")
