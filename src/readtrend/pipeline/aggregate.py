"""The stage that turns the shards' results into the tables that users read."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from readtrend.files import atomic, write_table
from readtrend.formats.tsv import blank_as_missing, write_tsv
from readtrend.results.igv import igv_script, sitters
from readtrend.results.inputs import Inputs
from readtrend.results.ledger import Ledger
from readtrend.results.people import RELATIVE_COLUMNS, People
from readtrend.results.results import Results


class Outputs(NamedTuple):
    """The files of one trait."""

    genes: Path
    variants: Path
    ledger: Path
    carriers: Path
    gene_sets: Path | None
    sitters: Path
    facts: Path
    ranked: Path


def aggregate(inputs: Inputs, outputs: Outputs) -> None:
    """Write one trait's tables, and the summary for its report."""
    results = Results(inputs)
    _write(results.variants(), outputs.variants)
    _write(results.ledger(), outputs.ledger)
    _write([results.genes()], outputs.genes)
    _write(results.carriers(), outputs.carriers)
    if outputs.gene_sets:
        _write([results.gene_sets()], outputs.gene_sets)
    results.summary().write(outputs.facts, outputs.ranked)
    write_table(sitters(results.looks), outputs.sitters)


def write_igv_script(
    of_traits: list[Path], alignments: dict[str, list[str]], reference: Path | None, output: Path
) -> None:
    """Its pictures go in a folder beside it."""
    viewable = {
        sample: [path for path in paths if not path.endswith(".counts")]
        for sample, paths in alignments.items()
    }
    carriers = pd.concat(map(pd.read_parquet, of_traits), ignore_index=True)
    script = igv_script(carriers, viewable, str(reference), output.absolute().with_suffix(""))
    with atomic(output) as partial:
        partial.write_text(script, encoding="utf-8")


def write_people(people: People, quality: Path, relatives: Path, ledger: Path | None) -> None:
    """Write the tables that belong to no trait. Without status, the ledger is one of them."""
    _write([people.quality_table()], quality)
    _write([people.relatives[RELATIVE_COLUMNS]], relatives)
    if ledger:
        _write([Ledger().of_people(people.everybody)], ledger)


def _write(parts: Iterable[pd.DataFrame], path: Path) -> None:
    write_tsv(map(blank_as_missing, parts), path)
