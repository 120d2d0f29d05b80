"""Start local jobs as forks of one process, which has imported what they all need.

A new interpreter costs each job a second or two, more than a small study's jobs spend on work.
A fork is still a process of its own, with its own memory, log and exit status.
"""

import multiprocessing
import os
import runpy
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import connection, forkserver
from subprocess import CalledProcessError
from typing import Any

from snakemake import script

LONGEST_TMPDIR = 70
"""The server's socket lies in the temporary folder, and its path may have 104 bytes."""
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# Starting a process polls the others, and of two threads that poll one, the second is told 255.
_POLLING = threading.Lock()


def in_fork(function: Callable[..., object], *arguments: object) -> int | None:
    """Call the function in a new fork, and return that one's exit status."""
    process = multiprocessing.get_context("forkserver").Process(target=function, args=arguments)
    with _POLLING:
        process.start()
    connection.wait([process.sentinel])
    with _POLLING:
        return process.exitcode


@contextmanager
def forking_jobs() -> Iterator[None]:
    """Within this block, Snakemake runs Python scripts in forks. The first starts the server."""
    if len(os.fsencode(tempfile.gettempdir())) > LONGEST_TMPDIR:
        tempfile.tempdir = "/tmp"
    # The safe path keeps the server from importing a user's `random.py` in the current folder.
    os.environ.update(ONE_THREAD, PYTHONSAFEPATH="1")
    forkserver.set_forkserver_preload(["readtrend.workflow.preload"])
    usual, script.PythonScript = script.PythonScript, _ForkedScript
    try:
        yield
    finally:
        script.PythonScript = usual
        # Unless it is waited for, `time` leaves out all that the jobs cost.
        forkserver._forkserver._stop()  # type: ignore[attr-defined]


class _ForkedScript(script.PythonScript):  # type: ignore[misc]
    def execute_script(self, fname: str, edit: Any = False) -> None:
        if self.conda_env or self.container_img or self.env_modules:
            super().execute_script(fname, edit)
        elif status := in_fork(runpy.run_path, fname):
            raise CalledProcessError(status, fname)
