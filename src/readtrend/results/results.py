"""The tables of one trait's results, and the summary from which its report is drawn."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from readtrend.association.trend import EXOME_WIDE_P
from readtrend.files import load_table, write_table, write_text
from readtrend.results import calibration, close_look, flags
from readtrend.results.close_look import CloseLook, look_closely
from readtrend.results.genes import GENE_COLUMNS, SET_COLUMNS, describe_sets, findings, rank, reach
from readtrend.results.inputs import Inputs
from readtrend.results.ledger import Ledger
from readtrend.results.variants import Census, complete

PARTS = 20
"""The sites are gone through in at most this many."""
Looks = dict[Any, CloseLook]
"""By rank."""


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
    """Sites are too many to hold, so go through `sites` before the rest."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.census, self.fates = inputs, Census(), Ledger()
        genes = inputs.genes.reindex(columns=[*GENE_COLUMNS, "shard"])
        genes = rank(genes, "gene", inputs.controls)
        self.ranked = genes.join(flags.check_genes(genes))
        self.sets = rank(inputs.gene_sets.reindex(columns=SET_COLUMNS), "set", inputs.controls)
        self.gene_looks: Looks = {}
        self._people = close_look.as_columns(inputs.people.analysed)

    def sites(self) -> Iterator[pd.DataFrame]:
        """All sites, a few shards at a time. Those in no gene come last, whatever their shard."""
        shards, top = self.inputs.shards, close_look.choose_top(self.ranked).sort_values("shard")
        size, outside = math.ceil(len(shards) / PARTS), []
        for first in range(0, len(shards), size):
            part = range(len(shards))[first : first + size]
            sites = complete(shards.variants(part))
            self.gene_looks |= self._look_at_genes(top[top["shard"].isin(part)], sites)
            outside.append(sites[sites["gene"] == ""])
            yield self.census.count(sites[sites["gene"] != ""])
        yield self.census.count(pd.concat(outside))
        self.gene_looks = dict(sorted(self.gene_looks.items()))
        self.significant = self.census.significant()
        self.variant_looks = self._look_at_variants(self.significant)
        self.ranked = _with_drivers_and_flags(self.ranked, self.gene_looks)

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
            "exons": {gene: rows.to_dict("list") for gene, rows in exons.groupby("gene")},
            "gene_views": [
                look.describe()
                | {"rank": rank, "flags": [f for f in flags.PAGE_EXPLANATIONS if genes[f][rank]]}
                for rank, look in self.gene_looks.items()
            ],
            "variant_views": [k.describe() | {"flags": k.flags} for k in self.variant_looks],
        }
        return Summary(facts, genes[[*GENE_COLUMNS, "control"]])

    def _look_at_genes(self, top: pd.DataFrame, sites: pd.DataFrame) -> Looks:
        looks = {}
        for place, row in top.to_dict("index").items():
            detail = self.inputs.shards.gene(row["shard"], row["gene"], row["mask"])
            own = sites.iloc[sites["shard"].searchsorted(row["shard"]) + detail.rows]
            looks[place] = look_closely(row, detail, own, self._people)
        return looks

    def _look_at_variants(self, significant: pd.DataFrame) -> list[CloseLook]:
        # One locus of linked variants must not take every place.
        turn = significant.groupby("gene").cumcount().sort_values(kind="stable")
        chosen, looks = significant.loc[turn.index[: close_look.SIGNIFICANT]], Looks()
        for place, row in chosen.sort_values("shard").to_dict("index").items():
            detail = self.inputs.shards.site(row["shard"], row["row"])
            looks[place] = look_closely(row, detail, chosen.loc[[place]], self._people)
        return [looks[place] for place in sorted(looks)]


def _with_drivers_and_flags(genes: pd.DataFrame, looks: Looks) -> pd.DataFrame:
    driver = np.full(len(genes), "", dtype=object)
    checks = {flag: np.full(len(genes), genes.get(flag, False)) for flag in flags.EXPLANATIONS}
    for place, look in looks.items():
        driver[place] = look.driver
        for flag in look.flags:
            checks[flag][place] = True
    return genes.assign(**checks, driver=driver, flags=flags.join_flags(pd.DataFrame(checks)))
