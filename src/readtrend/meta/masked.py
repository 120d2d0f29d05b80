"""The scores of one trait in some genes, matched to the alleles and cut into masks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.association.recessive import RECESSIVE_NOISE
from readtrend.meta.carriers import Carriers, find_carriers
from readtrend.meta.gene import Gene, Samples
from readtrend.meta.match import Alleles, SharedTrait, numbered
from readtrend.meta.summary import Study
from readtrend.variants.annotated import MaskFacts


class Masked(NamedTuple):
    """The genes under one mask."""

    n_sites: Ints
    conditioned_on: "pd.Series[str]"
    carriers: Carriers
    samples: Samples

    def gene(self, number: int) -> Gene:
        return Gene(*self.carriers.of_gene(number), self.samples)


class TraitScores:
    """Here a table's `study` counts among those that have the trait."""

    def __init__(
        self, studies: Sequence[Study], trait: SharedTrait, rows: Ints, alleles: Alleles
    ) -> None:
        self._studies, self._trait, self._rows, self._alleles = studies, trait, rows, alleles
        self._samples, self._recessive = Samples.of(trait), self._table("recessive")
        study = pd.Index(trait).get_indexer(pd.Index(alleles.listed["study"]))
        self._listed = listed = alleles.listed.assign(study=study)[study >= 0]
        places = pd.MultiIndex.from_frame(listed[["study", "number", "site"]])

        def find(table: pd.DataFrame, site: str) -> pd.Index:
            wanted = pd.MultiIndex.from_frame(table[["study", "number", site]])
            return listed.index[places.get_indexer(wanted)]

        scores, pairs = self._table("scores"), self._table("pairs")
        scores = scores.set_axis(find(scores, "site")).join(listed[["allele", "sign"]])
        self._scores = _with_carriers_of_minor_allele(scores, self._samples)
        self._pairs = pairs.assign(site=find(pairs, "site"), other=find(pairs, "other"))

    def masked(self, name: str, mask: MaskFacts) -> Masked:
        """A recessive mask has one score for each study and gene, and no alleles."""
        genes, samples = range(len(self._rows)), self._samples
        if mask.inheritance == "recessive":
            samples = samples._replace(noise=RECESSIVE_NOISE)
            scores = self._recessive[self._recessive["mask"] == name].assign(allele=-1, sign=1)
            pairs, sites = self._pairs[:0], scores.groupby("number")["n_sites"].max()
        else:
            member = self._alleles.members(name, mask, self._studies)
            scores, pairs = self._scores[member[self._scores.index]], self._pairs
            sites = self._listed[member[self._listed.index]].groupby("number")["allele"].nunique()
        known = scores[scores["conditioned_on"] != ""].drop_duplicates(["number", "conditioned_on"])
        return Masked(
            sites.reindex(genes, fill_value=0).to_numpy(),
            known.groupby("number")["conditioned_on"].agg("; ".join).reindex(genes, fill_value=""),
            find_carriers(scores, pairs, len(genes)),
            samples,
        )

    def _table(self, kind: str) -> pd.DataFrame:
        tables = (
            numbered(self._studies[k], f"{facts.name}/{kind}", self._rows[:, k]).assign(study=own)
            for own, (k, facts) in enumerate(self._trait.items())
        )
        return pd.concat(tables, ignore_index=True)


def _with_carriers_of_minor_allele(scores: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """Where a study counted the carriers of the other allele, Hardy and Weinberg give these."""
    columns, arms = ["control_carriers", "case_carriers"], samples.arms[scores["study"]]
    carriers = scores[columns].to_numpy(float)
    others = arms * (1 - (1 - np.sqrt((1 - carriers / arms.clip(1)).clip(0))) ** 2)
    turned = np.where(scores[["sign"]] < 0, others, carriers)
    return scores.assign(**dict(zip(columns, turned.T, strict=True)))
