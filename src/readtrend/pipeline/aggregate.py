"""The stage that turns the shards' results into the tables that users read."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from readtrend.counts.header import is_store
from readtrend.files import load_table, write_table, write_text
from readtrend.formats.tsv import tsv_writer, write_tsv
from readtrend.results.close_look import CARRIER_COLUMNS
from readtrend.results.genes import GENE_COLUMNS, SET_COLUMNS
from readtrend.results.igv import igv_script, sitters
from readtrend.results.inputs import Inputs
from readtrend.results.ledger import Ledger
from readtrend.results.people import RELATIVE_COLUMNS, People
from readtrend.results.results import Results

_write, _writer = partial(write_tsv, blank="NA"), partial(tsv_writer, blank="NA")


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
    with _writer(outputs.variants) as variants, _writer(outputs.ledger) as ledger:
        results = Results(inputs, variants, ledger)
    _write(results.ranked[GENE_COLUMNS], outputs.genes)
    carriers = results.carriers()
    _write(carriers[CARRIER_COLUMNS], outputs.carriers)
    if outputs.gene_sets:
        _write(results.sets[SET_COLUMNS], outputs.gene_sets)
    results.summary().write(outputs.facts, outputs.ranked)
    write_table(sitters(carriers), outputs.sitters)


def write_igv_script(
    of_traits: list[Path], alignments: dict[str, list[str]], reference: Path | None, output: Path
) -> None:
    """Its pictures go in a folder beside it."""
    viewable = {
        sample: [path for path in paths if not is_store(Path(path))]
        for sample, paths in alignments.items()
    }
    carriers = pd.concat(map(load_table, of_traits), ignore_index=True)
    script = igv_script(carriers, viewable, str(reference), output.absolute().with_suffix(""))
    write_text(script, output)


def write_people(people: People, quality: Path, relatives: Path, ledger: Path | None) -> None:
    """Write the tables that belong to no trait. Without status, the ledger is one of them."""
    _write(people.quality_table(), quality)
    _write(people.relatives[RELATIVE_COLUMNS], relatives)
    if ledger:
        _write(Ledger().of_people(people.everybody), ledger)
