"""The `readtrend ps4` command. Libraries are imported only by the path that needs them."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from readtrend.errors import InputError

if TYPE_CHECKING:
    from readtrend.ps4.evidence import PS4Evidence

COUNTS = {
    "case_carriers": "cases who carry the variant",
    "cases": "all cases, carriers included",
    "control_carriers": "controls who carry the variant",
    "controls": "all controls, carriers included",
}
DIGITS = 12


def add_arguments(parser: ArgumentParser) -> None:
    one = parser.add_argument_group("one variant")
    for name, meaning in COUNTS.items():
        one.add_argument(_option(name), type=int, metavar="N", help=meaning)
    one.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        help="draw the likelihood and both hypotheses, as .html or .svg",
    )
    many = parser.add_argument_group("many variants")
    many.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help=f"TSV, CSV or xlsx with the columns {', '.join(COUNTS)}, and optionally target_or, "
        "null_or and confidence; prints TSV",
    )
    many.add_argument(
        "--sum-by", metavar="COLUMN", help="add up the series that name one variant in this column"
    )
    hypotheses = parser.add_argument_group("hypotheses")
    hypotheses.add_argument(
        "--target-or",
        type=float,
        default=5.0,
        metavar="OR",
        help="association means at least this odds ratio (default: 5)",
    )
    hypotheses.add_argument(
        "--null-or",
        type=float,
        default=1.0,
        metavar="OR",
        help="non-association means at most this odds ratio (default: 1)",
    )
    hypotheses.add_argument(
        "--confidence",
        type=float,
        default=0.0,
        metavar="LEVEL",
        help="dampen the evidence by a confidence interval, such as 0.95 (default: none)",
    )
    hypotheses.add_argument(
        "--threshold",
        choices=["paper", "revised"],
        default="paper",
        help="the 2024 paper's threshold, or its authors' 2026 revision (default: paper)",
    )


def run(args: Namespace) -> None:
    settings = {name: getattr(args, name) for name in ("target_or", "null_or", "confidence")}
    if args.table:
        _run_table(args, settings)
    else:
        _run_variant(args, settings)


def _run_table(args: Namespace, settings: dict[str, float]) -> None:
    if extra := [_option(name) for name in [*COUNTS, "plot"] if getattr(args, name) is not None]:
        raise InputError(f"--table does not go with {', '.join(extra)}. Give one or the other.")

    from readtrend.formats.tsv import write_tsv
    from readtrend.ps4.table import weigh_table

    table = weigh_table(args.table, settings, args.threshold, args.sum_by)
    write_tsv(table, sys.stdout.buffer, digits=DIGITS)


def _run_variant(args: Namespace, settings: dict[str, float]) -> None:
    if args.sum_by:
        raise InputError("--sum-by adds up the rows of a table. Give --table as well.")
    if absent := [_option(name) for name in COUNTS if getattr(args, name) is None]:
        raise InputError(f"Missing {', '.join(absent)}. Give all four counts, or --table FILE.")
    if args.plot and args.plot.suffix.lower() not in (".html", ".htm", ".svg"):
        raise InputError(f"--plot writes a web page or SVG. Name it {args.plot.stem}.html or .svg.")

    from readtrend.ps4.evidence import ImpossibleInput, checked, ps4_evidence

    arguments = {name: getattr(args, name) for name in [*COUNTS, *settings, "threshold"]}
    try:
        evidence = ps4_evidence(**arguments)
    except ImpossibleInput as error:
        raise InputError(
            *(
                f"{_option(f.argument)} {arguments[f.argument]} {f.explanation}"
                for f in error.faults
            )
        ) from None
    if args.plot:
        from readtrend.report.ps4_plot import write_plot

        write_plot(*checked(**arguments), args.plot)
    print(_summary(evidence))


def _summary(evidence: "PS4Evidence") -> str:
    lines = []
    for name, (value,) in evidence._asdict().items():
        text = value if isinstance(value, str) else f"{value:.6g}".replace("nan", "NA")
        lines.append(f"{name:<17}{text}".rstrip())
    return "\n".join(lines)


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
