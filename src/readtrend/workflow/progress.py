"""Cut Snakemake's messages down to a line for each job, and the cause of each failure."""

import logging
import sys
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent

LOG_LINES = 40


class Progress(logging.Filter):
    """A filter for Snakemake's logger. It lets all through until jobs begin to run."""

    def __init__(self, terse: bool) -> None:
        super().__init__()
        self.terse = terse
        self.started = False
        self._finished = ""

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = getattr(record, "event", None), vars(record)
        self.started |= event == LogEvent.WORKFLOW_STARTED
        if not self.terse:
            return True
        if not self.started:
            return not str(record.msg).startswith("Assuming unrestricted")
        if event == LogEvent.JOB_FINISHED:
            self._finished = record.msg.rpartition("Rule: ")[2].rstrip(")")
        elif event == LogEvent.PROGRESS:
            _say(f"[{fields['done']}/{fields['total']}] {self._finished}")
        elif event == LogEvent.JOB_ERROR:
            _say(_failure(fields["rule_name"], Path(fields["log"][0])))
        elif str(record.msg).startswith(("Nothing to be done", "Trying to restart", "Terminating")):
            return True
        # All that Snakemake knows of a failed script is its exit status.
        repeats = event == LogEvent.JOB_ERROR or "CalledProcessError" in str(record.msg)
        return record.levelno >= logging.WARNING and not repeats


def _failure(rule: str, log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    cause = "\n".join(lines[-LOG_LINES:]) or (
        "It left no message. It may have been killed for its memory or time, or the disk is full."
    )
    return f"{rule} failed (log: {log.absolute()}):\n{cause}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
