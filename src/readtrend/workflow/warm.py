"""Run local jobs in forks of one process, which has imported what they all need.

A new interpreter for each job would make a small study take five times as long.
"""

import gc
import os
import runpy
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any, NoReturn

from snakemake import script

from readtrend.workflow.exits import INTERRUPTED
from readtrend.workflow.job import peak_megabytes

LARGEST_KEPT_MEGABYTES = 400
"""A worker that has grown beyond this ends with its job, and so gives its memory back."""


class Workers:
    """Processes that each run one call at a time. Make them before this one has threads."""

    def __init__(self) -> None:
        self._idle: list[Connection] = []
        self._orders, theirs = socket.socketpair()
        sys.stdout.flush()
        gc.freeze()  # A collection would make each fork copy all that it shares.
        gc.enable()
        self._template = os.fork()
        if not self._template:
            self._orders.close()
            _then_exit(_fork_on_order, theirs)
        theirs.close()

    def call(self, function: Callable[..., object], *arguments: object) -> int:
        """Call the function in a worker, and return its exit status."""
        try:
            worker = self._idle.pop()  # The last one used has loaded the most.
        except IndexError:
            ours, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._orders, [b"+"], [theirs.fileno()])
            worker = Connection(ours.detach())
        try:
            worker.send((Path.cwd(), function, arguments))
            status, goes_on = worker.recv()
        except (EOFError, OSError):  # Killed, as for its memory.
            status, goes_on = -signal.SIGKILL, False
        if goes_on:
            self._idle.append(worker)
        else:
            worker.close()
        return int(status)

    def close(self) -> None:
        """Wait for them all, or `time` would leave out what they cost."""
        for worker in self._idle:
            worker.close()
        self._orders.close()
        os.waitpid(self._template, 0)


@contextmanager
def warm_jobs() -> Iterator[Workers]:
    """Within this block, Snakemake hands Python scripts to workers."""
    workers, usual = Workers(), script.PythonScript

    # Snakemake has no public way to say how a script starts, so pyproject.toml caps its version.
    class WarmScript(usual):  # type: ignore[misc, valid-type]
        def execute_script(self, fname: str, edit: Any = False) -> None:
            if self.conda_env or self.container_img or self.env_modules:
                super().execute_script(fname, edit)
            elif status := workers.call(runpy.run_path, fname):
                stopped = status == INTERRUPTED
                raise KeyboardInterrupt if stopped else CalledProcessError(status, fname)

    script.PythonScript = WarmScript
    try:
        yield workers
    finally:
        script.PythonScript = usual
        workers.close()


def _fork_on_order(orders: socket.socket) -> None:
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    while received := socket.recv_fds(orders, 1, 1)[1]:
        import_module("readtrend.workflow.preload")
        if not os.fork():
            orders.close()
            signal.signal(signal.SIGINT, on_interrupt)
            _then_exit(_serve, Connection(received[0]))
        os.close(received[0])
        os.waitpid(-1, os.WNOHANG)
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _serve(caller: Connection) -> None:
    goes_on = True
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while goes_on:
            folder, function, arguments = caller.recv()
            os.chdir(folder)
            status = _status_of(function, *arguments)
            goes_on = not status and peak_megabytes() <= LARGEST_KEPT_MEGABYTES
            caller.send((status, goes_on))


def _status_of(function: Callable[..., object], *arguments: object) -> int:
    """What a process would exit with, and print, if the call were all that it did."""
    try:
        function(*arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        if isinstance(stop.code, int):
            return stop.code
        print(stop.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        with suppress(OSError):
            sys.stdout.flush()
    return 0


def _then_exit(function: Callable[..., object], *arguments: object) -> NoReturn:
    """A fork must not go on with its parent's work."""
    try:
        _status_of(function, *arguments)
    finally:
        os._exit(0)
