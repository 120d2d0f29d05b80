"""The generic profiles, against stand-ins that answer as each scheduler's commands do."""

import os
import re
import subprocess

import pytest
from workflow_runs import READTREND, command, succeed

from readtrend.workflow.location import PROFILES

GONE = "exit 1"


def printing(text):
    return f"cat <<'END'\n{text}\nEND"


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
    script = [PROFILES / profile / "status.sh", "7"]
    answer = subprocess.check_output(script, env=with_commands(tmp_path, **commands), text=True)
    assert answer == f"{status}\n"


# Each stand-in for a submit command notes its options, and runs the job script at once.
SUBMIT = 'echo "$@" >{notes}; for script; do :; done; sh "$script" >/dev/null 2>&1; echo "{answer}"'


@pytest.mark.parametrize(
    ("profile", "submit", "answer", "status", "asks_for"),
    [
        ("sge", "qsub", "7", {"qstat": GONE, "qacct": "echo exit_status 0"}, r"mem_free=\d+M"),
        ("pbs", "qsub", "7.host", {"qstat": printing("job_state = F\nExit_status = 0")}, r"\d+mb"),
        (
            "lsf",
            "bsub",
            "Job <7> is submitted to queue <long2>.",
            {"bjobs": '[ "$4" = 7 ] && echo DONE || echo EXIT'},
            r"-W \d+ -M \d+MB",
        ),
    ],
)
def test_a_job_goes_through_the_scheduler(
    study, tmp_path, profile, submit, answer, status, asks_for
):
    report = study.results / "report.html"
    page = report.read_text()
    report.unlink()
    notes = tmp_path / "options"
    commands = {submit: SUBMIT.format(notes=notes, answer=answer), **status}
    options = "--profile", profile, "--seconds-between-status-checks", "1"
    succeed(READTREND, "run", study.config, *options, env=with_commands(tmp_path, **commands))
    assert re.search(asks_for, notes.read_text())
    assert report.read_text() == page


def test_a_folder_that_a_cluster_would_misquote_is_refused(finished, tmp_path):
    study = finished.copy(tmp_path / "costs $5")
    done = command(READTREND, "run", study.config, "--profile", "pbs")
    assert done.returncode == 1 and "cannot have quotes" in done.stdout
