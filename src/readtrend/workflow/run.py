"""Run the workflow on a config, in the study's own output folder."""

import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

from snakemake.cli import args_to_api, parse_args, parse_config
from snakemake.exceptions import print_exception
from snakemake.logging import logger

from readtrend.files import ensure_cache_home, write_text
from readtrend.workflow.claim import claim
from readtrend.workflow.exits import INTERRUPTED
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.imports import UNUSED, defer
from readtrend.workflow.location import PROFILES, SNAKEFILE
from readtrend.workflow.planning import current_plan, last_plan_if_valid
from readtrend.workflow.progress import Progress
from readtrend.workflow.results import withdraw_outdated
from readtrend.workflow.study import read_config
from readtrend.workflow.warm import warm_jobs

ONLY_LOOKING = "dryrun", "dag", "rulegraph", "filegraph", "summary", "detailed_summary", "lint"
DEFAULT_RATE = 100, 1
"""Of the jobs that Snakemake starts, and the seconds."""


def run_workflow(config_file: Path, options: Sequence[str]) -> int:
    """Run Snakemake with its command-line `options`, and return the exit status."""
    ensure_cache_home()
    for name in UNUSED:
        defer(name)
    own = ["--snakefile", str(SNAKEFILE), "--workflow-profile", str(PROFILES / "default")]
    parser, args = _parse([*own, *options])
    sources = [*map(Path, args.configfile or []), config_file]
    config = read_config(sources, parse_config(args.config))
    files = RunFiles(config.outdir.resolve())
    claim(config, sources)

    # Cluster jobs read this copy, so the user's file may be edited while they wait.
    resolved = files.work / "config.json"
    write_text(config.model_dump_json(indent=1), resolved)
    args.configfile, args.config, args.directory = [resolved], None, files.outdir
    _schedule_on_demand(args)

    wants_detail = args.dryrun or args.verbose or args.printshellcmds or args.quiet is not None
    progress = Progress(terse=not wants_detail)
    logger.addFilter(progress)
    only_looks = any(getattr(args, option) for option in ONLY_LOOKING)
    planned = last_plan_if_valid(config) is not None
    if not planned:  # Jobs will run, for which Snakemake and the workers each import this.
        import_module("pandas")
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, progress.interrupt)
    with warm_jobs() as workers:
        # Planning imports much of what the jobs do, so it too is left to a worker.
        planned = planned or workers.call(current_plan, config, not only_looks)
        status = _snakemake(args, parser) if planned else 1

    if progress.interrupted:
        print("Interrupted. The same command carries on from here.", file=sys.stderr)
        return INTERRUPTED
    if progress.started and status and not args.dryrun:
        withdraw_outdated(files)  # In case no job got as far as to do it.
        print("The run stopped. The same command carries on from here.", file=sys.stderr)
    elif progress.started and not (args.dryrun or args.targets or args.until or args.omit_from):
        if progress.terse and not progress.rules:
            print("Nothing to be done: the results are up to date.", file=sys.stderr)
        print(f"Report: {config.outdir / 'report.html'}")
    if status and files.outdated.exists():
        print(f"The last run's results are set aside in {files.outdated}", file=sys.stderr)
    return status


def _schedule_on_demand(args: Any) -> None:
    """Have Snakemake look for jobs to start only when one ends, unless the user limits their rate.

    Under its default limit, each look sets a timer for another, and each job that ends adds to the
    timers. A long run then keeps a core busy with looking.
    """
    limit = args.max_jobs_per_timespan
    if (limit.max_jobs, limit.timespan) == DEFAULT_RATE:
        args.max_jobs_per_timespan = None
        args.scheduler_subsample = max(args.scheduler_subsample, args.jobs or args.cores)


def _snakemake(args: Any, parser: Any) -> int:
    try:
        return 0 if args_to_api(args, parser) else 1
    except Exception as error:
        print_exception(error)
        return 1


def _parse(options: list[str]) -> Any:
    """Snakemake's parser and arguments, without its remark on the profiles unless it fails."""
    try:
        with redirect_stderr(StringIO()) as said:
            return parse_args(options)
    except SystemExit:
        # The usage that comes before the complaint runs to a hundred lines.
        print(said.getvalue().rpartition("snakemake: error: ")[2], end="", file=sys.stderr)
        raise
