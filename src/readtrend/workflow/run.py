"""Run the workflow on a config, in the study's own output folder."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

from snakemake.cli import args_to_api, parse_args, parse_config
from snakemake.exceptions import print_exception
from snakemake.logging import logger

from readtrend.files import atomic
from readtrend.workflow.location import PROFILES, SNAKEFILE
from readtrend.workflow.planning import current_plan, last_plan_if_valid
from readtrend.workflow.progress import Progress
from readtrend.workflow.study import claim, read_config
from readtrend.workflow.warm import forking_jobs, in_fork


def run_workflow(config_file: Path, options: Sequence[str]) -> bool:
    """Run Snakemake with its command-line `options`, and tell whether it succeeded."""
    own = ["--snakefile", str(SNAKEFILE), "--workflow-profile", str(PROFILES / "default")]
    parser, args = _parse([*own, *options])
    config = read_config([*(args.configfile or []), config_file], parse_config(args.config))

    # Cluster jobs read this copy, so the user's file may be edited while they wait.
    outdir = config.outdir.resolve()
    claim(outdir)
    resolved = outdir / "work" / "config.json"
    with atomic(resolved) as partial:
        partial.write_text(config.model_dump_json(indent=1))
    args.configfile, args.config, args.directory = [resolved], None, outdir

    wants_detail = args.dryrun or args.verbose or args.printshellcmds or args.quiet is not None
    progress = Progress(terse=not wants_detail)
    logger.addFilter(progress)
    with forking_jobs():
        # Planning imports much of what the jobs do, so it too is left to a fork.
        if not last_plan_if_valid(config) and in_fork(current_plan, config) != 0:
            return False
        try:
            succeeded = bool(args_to_api(args, parser))
        except Exception as error:
            print_exception(error)
            succeeded = False

    partial = args.dryrun or args.targets or args.until or args.omit_from
    if progress.started and not succeeded:
        print("The run stopped. The same command carries on from here.", file=sys.stderr)
    elif progress.started and not partial:
        print(f"Report: {config.outdir / 'report.html'}")
    return succeeded


def _parse(options: list[str]) -> Any:
    """Snakemake's parser and arguments, without its remark on the profiles unless it fails."""
    try:
        with redirect_stderr(StringIO()) as said:
            return parse_args(options)
    except SystemExit:
        # The usage that comes before the complaint runs to a hundred lines.
        print(said.getvalue().rpartition("snakemake: error: ")[2], end="", file=sys.stderr)
        raise
