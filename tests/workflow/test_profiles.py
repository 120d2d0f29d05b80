"""The generic profiles, against stand-ins that answer as each scheduler's commands do."""

import os
import subprocess

import pytest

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
    command = [PROFILES / profile / "status.sh", "7"]
    answer = subprocess.check_output(command, env=with_commands(tmp_path, **commands), text=True)
    assert answer == f"{status}\n"
