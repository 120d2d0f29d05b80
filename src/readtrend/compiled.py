"""The one way in which numerical kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code for later processes."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
