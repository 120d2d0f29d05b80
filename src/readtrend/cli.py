"""The `readtrend` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from readtrend.errors import InputError
from readtrend.pipeline import ps4_command as ps4
from readtrend.workflow.exits import plain_errors
from readtrend.workflow.profiles import CLUSTERS, profile_options

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    args, others = parser.parse_known_args(argv)
    if others and args.command not in (_demo, _run):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    args.snakemake_options = others
    os.environ.update(ONE_THREAD)  # Before numpy is imported. Jobs are what runs in parallel.
    with plain_errors():
        args.command(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="readtrend",
        description="Case-control association tests for exomes, straight from the reads.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: object, purpose: str) -> argparse.ArgumentParser:
        # An abbreviation could swallow one of Snakemake's options.
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        sub.set_defaults(command=command)
        return sub

    demo = add("demo", _demo, "simulate a small study with BAM files, and run it")
    init = add("init", _init, "write a config and a sample sheet to fill in")
    check = add("check", _check, "report every problem in a study's inputs")
    run = add("run", _run, "check a study and run it, or carry on where it stopped")
    count = add("count", _count, "count everybody's reads into files that any study can use")
    meta = add("meta", _meta, "combine the summaries of several studies")
    ps4.add_arguments(add("ps4", ps4.run, "weigh case-control counts as ACMG/AMP PS4 evidence"))
    for sub in demo, init:
        sub.add_argument("directory", type=Path, metavar="DIR", help="folder for the study")
    for sub in check, run, count:
        sub.add_argument("config", type=Path, metavar="CONFIG", help="the study's YAML file")
    for sub, purpose in (count, "folder for the files"), (meta, "folder for the results"):
        sub.add_argument("--to", type=Path, required=True, metavar="DIR", help=purpose)
    count.add_argument(
        "-c", "--cores", type=_positive, metavar="N", help="cores to use (default: all)"
    )
    meta.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a run's study.summary (export_summary)"
    )
    for sub in demo, run:
        sub.add_argument("-c", "--cores", metavar="N", help="cores to use here (default: all)")
        sub.add_argument(
            "--profile",
            action="append",
            default=[],
            metavar="NAME",
            help=f"{', '.join(CLUSTERS)}, or a Snakemake profile of your own",
        )
        sub.epilog = "Further options, such as --dry-run, come last and go to Snakemake."
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"readtrend {version('readtrend')}")
        parser.exit()


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def _demo(args: argparse.Namespace) -> None:
    from readtrend.workflow.demo import ensure_demo_study

    args.config = ensure_demo_study(args.directory)
    _run(args)


def _init(args: argparse.Namespace) -> None:
    from readtrend.pipeline.config.docs import config_template, sheet_template

    config, sheet = args.directory / "config.yaml", args.directory / "samples.tsv"
    if taken := [path for path in (config, sheet) if path.exists()]:
        raise InputError(*(f"{path} exists. Move it, or choose another folder." for path in taken))
    args.directory.mkdir(parents=True, exist_ok=True)
    config.write_text(config_template())
    sheet.write_text(sheet_template())
    print(f"Fill in {config} and {sheet}, then pass the first to `readtrend run`.")


def _check(args: argparse.Namespace) -> None:
    from readtrend.pipeline.config.loading import load_config
    from readtrend.pipeline.study.check import check

    print(check(load_config(args.config)))


def _count(args: argparse.Namespace) -> None:
    from readtrend.pipeline.count_command import count_into

    count_into(args.config, args.to, args.cores)


def _meta(args: argparse.Namespace) -> None:
    from readtrend.pipeline.meta_command import combine_into

    combine_into(args.files, args.to)


def _run(args: argparse.Namespace) -> None:
    options = [option for name in args.profile for option in profile_options(name)]
    if args.cores:
        options.append(f"--cores={args.cores}")

    gc.disable()  # Until the workers start: none of what is imported is garbage.
    from readtrend.workflow.run import run_workflow

    status = run_workflow(args.config, [*options, *args.snakemake_options])
    gc.freeze()  # Or leaving takes as long as a small study's jobs.
    if status:
        sys.exit(status)
