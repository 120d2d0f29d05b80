"""All that the sources say of a table of sites, which is what masks choose by."""

import dataclasses
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Bools, Floats
from readtrend.formats.frames import among, convert_each
from readtrend.variants.entries import UNCLEAR, Field
from readtrend.variants.fields import has_word, highest_numbers
from readtrend.variants.gene_model import gene_names, plain_gene
from readtrend.variants.terms import severity

EFFECT = ["terms", "transcript", "protein_change"]


@dataclasses.dataclass(frozen=True)
class Described:
    effects: pd.DataFrame
    """A row for each site: `EFFECT`, and the `source` whose entries gave it, or None."""
    entries: Mapping[str, pd.DataFrame]
    """By source, at least one under each site's row number: see `of_own_gene`."""
    fields: Mapping[str, Field]
    """By the names that masks give them."""
    _numbers: dict[str, Floats] = dataclasses.field(default_factory=dict)

    def numbers(self, label: str) -> Floats:
        """The highest value of a field at each site; NaN if it has none."""
        if label not in self._numbers:
            texts = self._texts(label)
            self._numbers[label] = np.full(len(self.effects), np.nan)
            np.fmax.at(self._numbers[label], texts.index.to_numpy(), highest_numbers(texts))
        return self._numbers[label]

    def words(self, label: str) -> "pd.Series[str]":
        """The different values of a field at each site."""
        texts = self._texts(label)
        table = pa.table({"row": texts.index, "text": pa.array(texts, pa.string())})
        table = table.filter((texts != "").to_numpy()).group_by("row", use_threads=False)
        lists = table.aggregate([("text", "distinct")])
        joined = pd.array(pc.binary_join(lists["text_distinct"], "&"), dtype="str")
        return pd.Series(joined, lists["row"].to_numpy()).reindex(self.effects.index, fill_value="")

    def has(self, label: str, text: str) -> Bools:
        """The sites that have this value of a field, and no other."""
        return ~self._any(self._texts(label) != text)

    def unreadable(self, label: str) -> Bools:
        """The sites whose value was meant for a number, but is none: 30% or #VALUE!, say."""
        meant = self._texts(label).str.contains(r"\d|^#.*[!?]$|^[Ii]nf$")
        return self._any(meant) & np.isnan(self.numbers(label))

    def where(self, wanted: Collection[tuple[str, Collection[str]]]) -> tuple[Bools, pd.Series]:
        """The sites with an entry that has all these values, and their worst terms in such entries.

        So `LoF: HC` and `CANONICAL: YES` hold of one transcript, whose consequence counts.
        """
        passes, terms = np.ones(len(self.effects), dtype=bool), self.effects["terms"]
        for source in {self.fields[label].source for label, _ in wanted}:
            entries = self.entries[source]
            for label, words in wanted:
                if (field := self.fields[label]).source == source:
                    entries = entries[has_word(entries[field.column], words)]
            passes &= self.effects.index.isin(entries.index)
            narrowed = worst_effects(entries)["terms"].reindex(terms.index, fill_value="")
            terms = terms.mask(self.effects["source"] == source, narrowed)
        return passes, terms

    def _any(self, of_entries: "pd.Series[bool]") -> Bools:
        return self.effects.index.isin(of_entries.index[of_entries])

    def _texts(self, label: str) -> "pd.Series[str]":
        field = self.fields[label]
        return self.entries[field.source][field.column]


def of_own_gene(entries: pd.DataFrame, site_genes: pd.Series, genes: pd.DataFrame) -> pd.DataFrame:
    """Of each site's entries, those for its gene's protein-coding transcripts.

    Failing these, the gene's others; failing those, all, but without their consequences. A site
    with no entries gets an empty one.
    """
    names = gene_names(genes[among(genes["gene"], site_genes)])
    known = names["gene"] + "\t" + names["name"]
    gene = site_genes.take(entries.index.to_numpy()).set_axis(entries.index) + "\t"
    own = np.zeros(len(entries), dtype=bool)
    for column in ("symbol", "gene_id"):
        own |= among(gene + convert_each(entries[column], plain_gene), known)
    fit = pd.Series(own * np.where(entries["biotype"] == "protein_coding", 2, 1), entries.index)
    entries = entries.assign(terms=entries["terms"].where(own | (entries["terms"] == UNCLEAR), ""))
    entries = entries[(fit == fit.groupby(level=0).transform("max")).to_numpy()]
    empty = pd.DataFrame("", site_genes.index.difference(entries.index), entries.columns)
    return pd.concat([entries, empty.astype("str")])


def worst_effects(entries: pd.DataFrame) -> pd.DataFrame:
    """Of each site that has any, the worst `EFFECT`: in the canonical transcript if it has it."""
    entries = entries[~entries["terms"].isin(["", UNCLEAR])]
    ranks = {terms: n for n, terms in enumerate(sorted(entries["terms"].unique(), key=severity))}
    rank = 2 * convert_each(entries["terms"], lambda terms: ranks.get(terms, 0))
    best_first = entries.take(np.argsort(rank + (entries["canonical"] == ""), kind="stable"))
    return best_first.loc[~best_first.index.duplicated(), EFFECT]
