"""The one way in which numerical kernels are compiled."""

import fcntl
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from readtrend.files import ensure_cache_home
from readtrend.sources import files_digest, imported_sources

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code for later processes.

    The code is kept beside the source or, if that is read-only, in the user's cache folder.
    """
    # numba sees a change to the kernel's own file, but not to kernels and constants it imports.
    sources = imported_sources(Path(function.__code__.co_filename))
    function.__qualname__ += f"_{files_digest(sources)}"
    # A call between kernels would count a reference to each array that it hands over.
    jit = numba.njit(cache=True, nogil=True, forceinline=True, error_model="numpy")
    return cast(Function, jit(function))


ensure_cache_home()
# Once glibc has seen a block this large freed, it keeps freed memory for the next arrays instead
# of returning it to the system, which can take longer than filling them.
np.empty(31 << 20, dtype=np.uint8)


@kernel
def start_numba() -> None:
    """Most of the time that a process takes to load its first kernel is numba's own start-up."""


class _OneAtATime(event.Listener):
    """Of many jobs that start at once, one compiles while the others wait and then load its work.

    numba's cache has no lock of its own, and can mix up a kernel's versions without one.
    """

    def __init__(self) -> None:
        self._depth, self._held = 0, ExitStack()

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            start_numba()  # Needs no lock.
            lock = Path(cast(Any, start_numba).stats.cache_path, "kernels.lock")
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.lockf(self._held.enter_context(lock.open("w")), fcntl.LOCK_EX)

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._held.close()


event.register("numba:compiler_lock", _OneAtATime())  # type: ignore[no-untyped-call]
