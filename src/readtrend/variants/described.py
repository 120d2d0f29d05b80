"""All that the sources say of a table of sites, which is what masks choose by."""

import dataclasses
from collections.abc import Callable, Collection, Mapping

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
OVERRULING = "(overruling)"
"""The source of an effect that outranks the annotators: a shared codon's, or a group file's."""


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

    def where(
        self, wanted: Collection[tuple[str, Collection[str]]], admits: Callable[[str], bool]
    ) -> tuple[Bools, "Described"]:
        """The sites of admitted terms that have an entry with such terms and all these values.

        So `LoF: HC` and `CANONICAL: YES` hold of one transcript, whose consequence counts. Its
        scores do too: the description that is returned has no other entries of these sources.
        """
        passes, terms = np.ones(len(self.effects), dtype=bool), self.effects["terms"]
        chosen = dict(self.entries)
        for source in {self.fields[label].source for label, _ in wanted}:
            asked = [(f, words) for n, words in wanted if (f := self.fields[n]).source == source]
            entries = self.entries[source]
            fits = np.all([has_word(entries[f.column], words) for f, words in asked], axis=0)
            narrowed = worst_effects(entries[fits])["terms"].reindex(terms.index, fill_value="")
            terms = terms.mask(self.effects["source"] == source, narrowed)
            if any(field.nested for field, _ in asked):
                stated = self._stated_terms(entries)
                fits &= convert_each(stated, lambda each: not each or admits(each)).to_numpy(bool)
            chosen[source] = entries[fits]
            passes &= self.effects.index.isin(chosen[source].index)
        passes &= convert_each(terms, admits).to_numpy(bool)
        return passes, Described(self.effects, chosen, self.fields) if wanted else self

    def _stated_terms(self, entries: pd.DataFrame) -> "pd.Series[str]":
        """Those of each entry, or "" where the site's own stand in for the source's worst."""
        rank = convert_each(entries["stated"], lambda terms: severity(terms)[0])
        overruled = entries.index.isin(self.effects.index[self.effects["source"] == OVERRULING])
        return entries["stated"].mask(
            overruled & (rank == rank.groupby(level=0).transform("min")), ""
        )

    def _any(self, of_entries: "pd.Series[bool]") -> Bools:
        return self.effects.index.isin(of_entries.index[of_entries])

    def _texts(self, label: str) -> "pd.Series[str]":
        field = self.fields[label]
        return self.entries[field.source][field.column]


def of_own_gene(
    entries: pd.DataFrame, site_genes: pd.Series, genes: pd.DataFrame, shared: Collection[str]
) -> pd.DataFrame:
    """Of each site's entries, those for its gene's protein-coding transcripts.

    Failing these, the gene's others; failing those, as when it was renamed, any for no gene of the
    study, with their `terms` only as `stated`. Of another gene's only the `shared` columns count.
    A site with no entries gets an empty one.
    """
    names = gene_names(genes)
    known = names["gene"] + "\t" + names["name"]
    gene = site_genes.take(entries.index.to_numpy()).set_axis(entries.index) + "\t"
    own, in_study = np.zeros((2, len(entries)), dtype=bool)
    for column in ("symbol", "gene_id"):
        name = convert_each(entries[column], plain_gene)
        own |= among(gene + name, known)
        in_study |= among(name, names["name"])
    foreign, is_coding = in_study & ~own, entries["biotype"] == "protein_coding"
    fit = pd.Series(own * np.where(is_coding, 2, 1) - foreign, entries.index)
    entries = entries.assign(
        **{c: entries[c].mask(foreign, "") for c in entries.columns if c not in shared}
    )
    stated = entries["terms"]
    entries = entries.assign(stated=stated, terms=stated.where(own | (stated == UNCLEAR), ""))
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
