"""Run local jobs in forks of one process, which has imported what they all need.

A new interpreter for each job would make a small study take several times as long.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from snakemake import script

from readtrend.workflow.job import peak_megabytes

Fork = multiprocessing.get_context("fork").Process
LARGEST_KEPT_MEGABYTES = 400
"""A worker that keeps more than this after a job ends, and so gives it back."""


class Workers:
    """Processes that each run one call at a time. Make them before this one has threads."""

    def __init__(self) -> None:
        self._idle: list[Connection] = []
        self._orders, theirs = socket.socketpair()
        gc.freeze()  # A collection would make each fork copy all that it shares.
        gc.enable()
        self._template = Fork(target=self._fork_on_order, args=[theirs])
        self._template.start()
        theirs.close()

    def call(self, function: Callable[..., object], *arguments: object) -> bool:
        """Whether the call succeeds. A worker ends with one that fails, and prints why."""
        try:
            worker = self._idle.pop()  # The last one used has loaded the most.
        except IndexError:
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._orders, [b"+"], [theirs.fileno()])
            worker = Connection(ours.detach())
        goes_on = False
        try:
            worker.send((Path.cwd(), function, arguments))
            goes_on = worker.recv()
        except (EOFError, OSError):
            return False
        finally:
            self._idle.append(worker) if goes_on else worker.close()
        return True

    def close(self) -> None:
        """Wait for them all, or `time` would leave out what they cost."""
        for worker in self._idle:
            worker.close()
        self._orders.close()
        self._template.join()

    def _fork_on_order(self, orders: socket.socket) -> None:
        self._orders.close()
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        while received := socket.recv_fds(orders, 1, 1)[1]:
            import_module("readtrend.workflow.preload")
            with Connection(received[0]) as caller:
                Fork(target=_serve, args=[caller, orders, on_interrupt]).start()


@contextmanager
def warm_jobs() -> Iterator[Workers]:
    """Within this block, Snakemake hands Python scripts to workers."""
    workers, usual = Workers(), script.PythonScript

    # Snakemake has no public way to say how a script starts, so pyproject.toml caps its version.
    class WarmScript(usual):  # type: ignore[misc, valid-type]
        def execute_script(self, fname: str, edit: Any = False) -> None:
            if self.conda_env or self.container_img or self.env_modules:
                super().execute_script(fname, edit)
            elif not workers.call(runpy.run_path, fname):
                raise CalledProcessError(1, fname)

    script.PythonScript = WarmScript
    try:
        yield workers
    finally:
        script.PythonScript = usual
        workers.close()


def _serve(caller: Connection, orders: socket.socket, on_interrupt: Any) -> None:
    orders.close()
    signal.signal(signal.SIGINT, on_interrupt)
    goes_on = True
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while goes_on:
            folder, function, arguments = caller.recv()
            os.chdir(folder)
            function(*arguments)
            caller.send(goes_on := _is_small())


def _is_small() -> bool:
    """After a large job, give back what it has freed, and have Linux start the peak anew."""
    if peak_megabytes() > LARGEST_KEPT_MEGABYTES:
        import_module("pyarrow").default_memory_pool().release_unused()
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
    return peak_megabytes() <= LARGEST_KEPT_MEGABYTES
