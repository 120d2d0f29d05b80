"""End a process with a message that users can act on."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from readtrend.errors import InputError, explain

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Stop without a traceback on bad input, a failing disk, a closed pipe or Ctrl-C."""
    try:
        yield
    except BrokenPipeError:  # As after `| head`. The last flush must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (InputError, OSError) as error:
        sys.exit(explain(error))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
