"""The one way in which numerical kernels are compiled."""

import fcntl
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from readtrend.sources import files_digest, imported_sources

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code for later processes.

    The code is kept beside the source or, if that is read-only, in the user's cache folder. Of
    many jobs that start at once, one compiles while the others wait and then load its work.
    """
    # numba sees a change to the kernel's own file, but not to kernels and constants it imports.
    sources = imported_sources(Path(function.__code__.co_filename))
    function.__qualname__ += f"_{files_digest(sources)}"
    dispatcher: Any = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set.
        return function
    load_or_compile = dispatcher.compile
    lock = Path(dispatcher.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")

    def one_job_at_a_time(signature: Any) -> Any:
        dispatcher.targetctx.refresh()  # The slow part of loading, which needs no lock.
        with ExitStack() as held:
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.lockf(held.enter_context(lock.open("w")), fcntl.LOCK_EX)
            return load_or_compile(signature)

    dispatcher.compile = one_job_at_a_time
    return cast(Function, dispatcher)
