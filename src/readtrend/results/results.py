"""The tables of one trait's results, and the summary from which its report is drawn."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.association.tables import Columns
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.files import load_table, write_table, write_text
from readtrend.results import calibration, close_look, flags
from readtrend.results.close_look import CloseLook, look_closely
from readtrend.results.genes import GENE_COLUMNS, SET_COLUMNS, describe_sets, findings, rank, reach
from readtrend.results.inputs import Inputs
from readtrend.results.ledger import Ledger
from readtrend.results.variants import Census, complete, variant_table

PARTS = 20
"""The sites are gone through in at most this many."""
Looks = dict[Any, CloseLook]
"""By rank."""
Write = Callable[[pd.DataFrame], None]
"""Adds rows to a table."""


class Summary(NamedTuple):
    """All that a report shows. Reports are shared, so no person or path may enter here."""

    facts: dict[str, Any]
    genes: pd.DataFrame
    """The facts refer to its rows by their rank."""

    def write(self, facts: Path, genes: Path) -> None:
        write_text(json.dumps(self.facts, default=np.generic.item), facts)
        write_table(self.genes, genes)

    @classmethod
    def read(cls, facts: Path, genes: Path) -> "Summary":
        return cls(json.loads(facts.read_bytes()), load_table(genes))


class Results:
    """Sites are too many to hold, so their table and the ledger are written as they pass."""

    def __init__(self, inputs: Inputs, write_variants: Write, write_ledger: Write) -> None:
        self.inputs, self.census, self.fates = inputs, Census(), Ledger()
        self._people = close_look.as_columns(inputs.people.analysed[close_look.PERSON])
        genes = inputs.genes.reindex(columns=[*GENE_COLUMNS, "shard"])
        genes = rank(genes, "gene", inputs.controls)
        genes = genes.join(flags.check_genes(genes))
        write_ledger(self.fates.of_people(inputs.people.everybody))
        write_ledger(self.fates.of_genes(genes))

        def enter(sites: pd.DataFrame) -> None:
            self.census.count(sites)
            write_variants(variant_table(sites))
            write_ledger(self.fates.of_sites(sites))

        top, looks, outside = close_look.choose_top(genes), Looks(), []
        shards = range(len(inputs.shards))
        size = math.ceil(len(shards) / PARTS)
        for part in (shards[first : first + size] for first in shards[::size]):
            sites = complete(inputs.shards.variants(part))
            looks |= self._look_at_genes(top[top["shard"].isin(part)], sites)
            enter(sites[sites["gene"] != ""])
            outside.append(sites[sites["gene"] == ""])
        enter(pd.concat(outside))

        self.gene_looks = dict(sorted(looks.items()))
        self.significant = self.census.significant()
        self.variant_looks = self._look_at_variants(self.significant)
        self.ranked = _with_drivers_and_flags(genes, self.gene_looks)
        self.sets = rank(inputs.gene_sets.reindex(columns=SET_COLUMNS), "set", inputs.controls)

    def carriers(self) -> pd.DataFrame:
        looks = [*self.gene_looks.values(), *self.variant_looks]
        if not looks:
            return pd.DataFrame(columns=[*close_look.CARRIER_COLUMNS, "place", "likely"])
        names = looks[0].carriers
        return pd.DataFrame({n: np.concatenate([k.carriers[n] for k in looks]) for n in names})

    def summary(self) -> Summary:
        inputs, genes = self.inputs, self.ranked.copy(deep=False)
        suspects = genes.loc[genes["control"] & (genes["combined_p"] < flags.NOTABLE_P), "gene"]
        genes[flags.CONTROL_TOO] = ~genes["control"] & genes["gene"].isin(suspects)
        masks = calibration.calibrate(genes)
        exons = inputs.exons[inputs.exons["gene"].isin(genes["gene"][list(self.gene_looks)])]
        of_exons = close_look.as_columns(exons)
        facts = {
            "trait": inputs.trait,
            "settings": inputs.settings,
            "masks": inputs.masks,
            "people": inputs.people.describe(),
            "exome_wide": EXOME_WIDE_P,
            "findings": findings(genes, genes[flags.HARD_CALLS_ONLY]),
            "verdict": calibration.verdict(masks),
            "calibration": masks,
            "reach": {mask: reach(rows) for mask, rows in genes.groupby("mask")},
            "genes_in_reach": reach(genes[~genes["control"]]),
            "fates": self.fates.describe(),
            "sites": self.census.describe(),
            "significant_by_gene": self.significant["gene"].value_counts(sort=False).to_dict(),
            "sets": describe_sets(self.sets),
            "exons": {
                gene: {name: values[rows].tolist() for name, values in of_exons.items()}
                for gene, rows in sorted(exons.groupby("gene").indices.items())
            },
            "gene_views": [
                look.describe()
                | {"rank": rank, "flags": [f for f in flags.PAGE_EXPLANATIONS if genes[f][rank]]}
                for rank, look in self.gene_looks.items()
            ],
            "variant_views": [k.describe() | {"flags": k.flags} for k in self.variant_looks],
        }
        return Summary(facts, genes[[*GENE_COLUMNS, "control"]])

    def _look_at_genes(self, top: pd.DataFrame, sites: pd.DataFrame) -> Looks:
        rows, looks = np.flatnonzero(sites["gene"].isin(top["gene"].unique())), {}
        columns = close_look.as_columns(sites.iloc[rows])
        # In the order of the files, so that no shard is opened twice.
        for place, row in top.sort_values(["shard", "chrom", "start"]).to_dict("index").items():
            detail = self.inputs.shards.gene(row["shard"], row["gene"], row["mask"])
            own = rows.searchsorted(sites["shard"].searchsorted(row["shard"]) + detail.rows)
            looks[place] = look_closely(row, detail, _rows(columns, own), self._people)
        return looks

    def _look_at_variants(self, significant: pd.DataFrame) -> list[CloseLook]:
        # One locus of linked variants must not take every place.
        turn = significant.groupby("gene").cumcount().sort_values(kind="stable")
        chosen, looks = significant.loc[turn.index[: close_look.SIGNIFICANT]], Looks()
        chosen = chosen.sort_values(["shard", "row"], ascending=False)  # The last is still open.
        columns = close_look.as_columns(chosen)
        for n, (place, row) in enumerate(chosen.to_dict("index").items()):
            detail = self.inputs.shards.site(row["shard"], row["row"])
            looks[place] = look_closely(row, detail, _rows(columns, [n]), self._people)
        return [looks[place] for place in sorted(looks)]


def _rows(table: Columns, rows: Ints | list[int]) -> Columns:
    return {name: values[rows] for name, values in table.items()}


def _with_drivers_and_flags(genes: pd.DataFrame, looks: Looks) -> pd.DataFrame:
    driver = np.full(len(genes), "", dtype=object)
    checks = {flag: np.full(len(genes), genes.get(flag, False)) for flag in flags.EXPLANATIONS}
    for place, look in looks.items():
        driver[place] = look.driver
        for flag in look.flags:
            checks[flag][place] = True
    return genes.assign(**checks, driver=driver, flags=flags.join_flags(pd.DataFrame(checks)))
