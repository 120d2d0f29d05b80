"""Cut Snakemake's messages down to a line for each job, and the cause of each failure."""

import logging
import mmap
import sys
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent

LOG_LINES = 40


class Progress(logging.Filter):
    """A filter for Snakemake's logger, which goes by the events that logger plugins get."""

    def __init__(self, terse: bool) -> None:
        super().__init__()
        self.terse = terse
        self.started = False
        # Shared with the workers: a job may die of Ctrl-C before this process has heard it.
        self._interrupted = mmap.mmap(-1, 1)
        self.rules: dict[int, str] = {}
        """Of the jobs that have begun, by number."""
        self._finished = ""

    @property
    def interrupted(self) -> bool:
        return bool(self._interrupted[0])

    def interrupt(self, *_: object) -> None:
        """Handles Ctrl-C, which Snakemake treats as a failure like any other."""
        self._interrupted[0] = True
        raise KeyboardInterrupt

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = getattr(record, "event", None), vars(record)
        self.started |= event == LogEvent.WORKFLOW_STARTED
        if self.interrupted:
            return False
        if not self.terse or fields.get("for_everybody"):
            return True
        if event == LogEvent.JOB_INFO:
            self.rules[fields["jobid"]] = fields["rule_name"]
        elif event == LogEvent.JOB_FINISHED:
            self._finished = self.rules.get(fields["job_id"], "")
        elif event == LogEvent.PROGRESS:
            _say(f"[{fields['done']}/{fields['total']}] {self._finished}")
        elif event == LogEvent.JOB_ERROR:
            _say(_failure(fields["rule_name"], Path(fields["log"][0])))
        # All that Snakemake knows of a failed script is its exit status.
        repeats = self.rules and fields.get("exception") == "RuleException"
        return record.levelno >= logging.WARNING and event != LogEvent.JOB_ERROR and not repeats


def _failure(rule: str, log: Path) -> str:
    # A cluster job that fails before its script starts says why in the scheduler's log.
    log = next((f for f in (log, Path(f"{log}.scheduler")) if f.exists()), log)
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    cause = "\n".join(lines[-LOG_LINES:]) or (
        "It left no message. It may have been killed for its memory or time, or the disk is full."
    )
    return f"{rule} failed (log: {log.absolute()}):\n{cause}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
