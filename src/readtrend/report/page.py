"""Render a report as one HTML file that needs no network, and its figures as files."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from readtrend.arrays import MARKS
from readtrend.files import ensure_cache_home, write_text
from readtrend.report import figures, gene_figures
from readtrend.report.formats import FILTERS, TEST_NAMES, address, contradicting, known
from readtrend.report.table import gene_table
from readtrend.results.calibration import ENOUGH_CARRIERS
from readtrend.results.flags import PAGE_EXPLANATIONS
from readtrend.results.results import Summary
from readtrend.sources import files_digest


def write_report(summary: Summary, page: Path, figure_folder: Path, traits_page: str = "") -> None:
    """Write one trait's page, and the figures that a paper would show."""
    facts, genes = summary
    looks = {look["rank"]: look for look in facts["gene_views"]}
    rows: dict[Any, Any] = genes.iloc[list(looks)].to_dict("index")
    views = {rank: _gene_view(rows[rank], look, facts) for rank, look in looks.items()}
    singles = [_variant_view(view) for view in facts["variant_views"]]
    parts, ancestry = of_genes(facts, genes, singles), figures.ancestry(facts["people"]["ancestry"])
    along = [views[rank]["along"] for rank in facts["findings"]["significant"] if rank in views]
    figure_folder.mkdir(parents=True, exist_ok=True)
    for figure in filter(None, [parts["manhattan"], ancestry, *parts["qq"].values(), *along]):
        write_text(figure.svg(), figure_folder / figure.file_name)
    parts |= {"views": views, "singles": singles, "ancestry": ancestry, "traits_page": traits_page}
    write_page("report.html", page, **facts, **parts)


def of_genes(
    facts: dict[str, Any], genes: pd.DataFrame, singles: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    """What the pages of a study and of a meta-analysis both show of the ranked genes."""
    found, threshold = facts["findings"], facts["exome_wide"]
    gene, mask = genes["gene"].array, genes["mask"].array
    return {
        "genes": genes,
        "found": {
            name: [{"rank": rank, "gene": gene[rank], "mask": mask[rank]} for rank in ranks]
            for name, ranks in found.items()
        },
        "table": gene_table(genes, threshold, facts["trait"]["binary"]),
        "manhattan": figures.manhattan(genes, threshold, found["hard_calls_only"], singles),
        "qq": {
            name: figures.qq(genes[mask == name], name, _tests_to_plot(tests))
            for name, tests in facts["calibration"].items()
            if tests["combined_p"]["genes"]
        },
    }


def write_page(template: str, output: Path, **data: Any) -> None:
    """Fill in a template, which may extend page.html and use the macros of `parts`."""
    write_text(_environment().get_template(template).render(data), output)


@cache
def _environment() -> Environment:
    # Jinja sees a change to a template, but not to the settings below.
    compiled = ensure_cache_home() / "readtrend" / f"templates-{files_digest([Path(__file__)])}"
    compiled.mkdir(parents=True, exist_ok=True)
    environment = Environment(
        bytecode_cache=FileSystemBytecodeCache(str(compiled)),
        loader=PackageLoader("readtrend.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.tests.update(known=known, contradicting=contradicting)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        static=_static,
        address=address,
        figures=figures,
        gene_figures=gene_figures,
        PRINT=FILTERS,
        TESTS=TEST_NAMES,
        MARKS=MARKS,
        FLAGS=PAGE_EXPLANATIONS,
        ENOUGH_CARRIERS=ENOUGH_CARRIERS,
    )
    environment.globals["parts"] = environment.get_template("parts.html").module
    return environment


def _gene_view(row: dict[str, Any], view: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    """A close look, with its row of the table of genes and the figure of its variants."""
    name, link = f"{row['gene']}, {row['mask']}", address(gene=row["gene"], mask=row["mask"])
    exons, binary = facts["exons"].get(row["gene"]), facts["trait"]["binary"]
    along = exons and gene_figures.along_gene(view["variants"], exons, name, binary)
    return row | view | {"name": name, "address": link, "along": along}


def _variant_view(view: dict[str, Any]) -> dict[str, Any]:
    site: dict[str, Any] = view["variants"][0]
    return site | view | {"name": site["variant"], "address": address(variant=site["variant"])}


def _tests_to_plot(tests: dict[str, Any]) -> list[str]:
    """Seven curves would hide each other."""
    always = "combined_p", "hard_call_p"
    return [
        t for t, result in tests.items() if result["inflated"] or (t in always and result["genes"])
    ]


def _static(name: str) -> Markup:
    return Markup(files("readtrend.report").joinpath("static", name).read_text(encoding="utf-8"))
