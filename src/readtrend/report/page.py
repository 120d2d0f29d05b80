"""Render the report as one HTML file that needs no network."""

import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from readtrend.files import atomic
from readtrend.report.formats import FILTERS


def write_report(report_json: Path, output: Path) -> None:
    """Write the page for the data that aggregation gathered."""
    environment = Environment(
        loader=PackageLoader("readtrend.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html").render(
        json.loads(report_json.read_bytes()), static=_static, plotly=Markup(get_plotlyjs())
    )
    with atomic(output) as partial:
        partial.write_text(page, encoding="utf-8")


def _static(name: str) -> Markup:
    return Markup(files("readtrend.report").joinpath("static", name).read_text(encoding="utf-8"))
