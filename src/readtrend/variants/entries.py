"""What a file says of each allele, as a table of entries: one for each transcript, or just one."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.formats.annotations import Layout, info_values, split_entries
from readtrend.formats.contigs import match_contigs
from readtrend.formats.frames import among, convert_each
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.vcf import first_records, read_header
from readtrend.variants.alleles import is_sequence
from readtrend.variants.gene_model import gene_names, plain_gene
from readtrend.variants.owners import Entry, Written, own_entries
from readtrend.variants.terms import worst_first

UNCLEAR = "(allele unclear)"
"""Stands for a value that the file may have, but which cannot be told from another allele's."""
UNCOVERED = "(contig not in the file)"
"""Stands for a frequency on a contig of which the file knows nothing."""
ABOUT = ["symbol", "gene_id", "biotype", "canonical", "terms", "transcript", "protein_change"]
"""The text columns that entries have beside the fields."""
RECORD = ["vcf_pos", "vcf_ref", "vcf_alts", "allele", "info"]

_FAMILY_REACH = 100
"""How far apart normalisation may have moved the alleles of one record."""
_BY_ALLELE = re.compile(r"([ACGT]+|-):([-+.\deE]+)")


class Field(NamedTuple):
    source: str
    """The name of an annotation file, or "" for the study's VCF."""
    name: str
    nested: bool
    """Whether it is a key of the entries by transcript."""

    @property
    def column(self) -> str:
        return f"{'key' if self.nested else 'field'}:{self.name}"


def read_entries(
    records: pd.DataFrame, layout: Layout, fields: Collection[Field], by_transcript: bool
) -> pd.DataFrame:
    """At least one row under each record's index: `ABOUT`, and the fields as text or "".

    `records` has a row for each allele, with `RECORD`, and a `group` that holds its neighbours.
    Those of a table have the fields' own columns, and perhaps a `gene`, in place of `info`.
    """
    keys = [field.name for field in fields if field.nested]
    table = pd.DataFrame(index=records.index)
    if keys or by_transcript:
        table = _nested(records.reset_index(drop=True), layout, keys)
        table.index = records.index[table.index]
    for field in fields:
        if not field.nested:
            table[field.column] = _values(records, field, layout.fields[field.name])
    if "gene" in records:
        symbols = convert_each(records["gene"], lambda text: sorted({*re.split("[;,] ?", text)}))
        table = table.join(symbols.explode().astype("str").rename("symbol"))
    return table.reindex(columns=[*ABOUT, *(field.column for field in fields)], fill_value="")


def annotation_field(vcfs: Sequence[Path], genes: pd.DataFrame, regions: pd.DataFrame) -> str:
    """The field that holds consequences, unless the first records show it names other genes."""
    layout = Layout.of_vcf(read_header(*vcfs))
    if not layout.key_for("terms"):
        return ""
    records = ((each.chrom, each.pos, each.ref, each.info) for each in first_records(*vcfs)[0])
    sites = pd.DataFrame(records, columns=["chrom", "pos", "ref", "info"])
    sites = sites.astype({"pos": int, "ref": str, "info": str})
    sites["chrom"] = sites["chrom"].map(match_contigs(sites["chrom"], regions["chrom"].unique()))
    inside, _ = IntervalIndex(regions).overlaps(spans(sites))
    entries = split_entries(info_values(sites["info"].take(inside), layout.nested), layout, [])
    named = convert_each(pd.concat([entries["symbol"], entries["gene_id"]]), plain_gene)
    return layout.nested if entries.empty or among(named, gene_names(genes)["name"]).any() else ""


def _values(records: pd.DataFrame, field: Field, definition: str) -> "pd.Series[str]":
    """Each allele's own value in a column or an INFO field."""
    lead, per_allele = int("Number=R" in definition), bool(re.search("Number=[AR]", definition))

    def own(text: str, alts: str, allele: int) -> str:
        values = text.split(",")
        if len(values) == lead + alts.count(",") + 1:
            return values[lead + allele - 1]
        return UNCLEAR if per_allele and text.strip(".,") else text

    is_column = field.column in records
    values = records[field.column] if is_column else info_values(records["info"], field.name)
    listed = values.str.contains(",", regex=False) | records["vcf_alts"].str.contains(",")
    values = _where(listed, values, own, records["vcf_alts"], records["allele"])
    return _unescaped(values)


def _nested(records: pd.DataFrame, layout: Layout, keys: list[str]) -> pd.DataFrame:
    texts = info_values(records["info"], layout.nested)
    entries = split_entries(texts, layout, keys)
    entries["allele"] = entries["allele"].str.upper()
    own = entries.take(_own_rows(records.assign(text=texts), entries, layout.from_vep))
    ref = records["vcf_ref"].reindex(own.index)
    for column in own.columns[own.columns.str.startswith("key:")]:
        by_allele = own[column].str.match(_BY_ALLELE.pattern)
        own[column] = _where(by_allele, _unescaped(own[column]), _for_allele, own["allele"], ref)
    own["terms"] = convert_each(own["terms"], worst_first)
    own["protein_change"] = _unescaped(own["protein_change"].str.replace("^.*:", "", regex=True))
    table = pd.concat([own, pd.DataFrame("", records.index.difference(own.index), own.columns)])
    unclear = table.index.isin(entries.index.difference(own.index))
    table.loc[unclear, ["terms", *(f"key:{key}" for key in keys)]] = UNCLEAR
    return table.sort_index(kind="stable")


def _own_rows(records: pd.DataFrame, entries: pd.DataFrame, from_vep: bool) -> Ints:
    """The places among `entries` of those that are about the allele that they stand under."""
    of = entries.index.to_numpy()
    alts = records["vcf_alts"].take(of).array
    change = records["vcf_pos"].astype(str) + records["vcf_ref"] + ">" + records["vcf_alts"]
    names_it = (entries["allele"] == alts) | (entries["dna_change"] == change.take(of).array)
    doubtful = (records["vcf_ref"].str.len() + records["vcf_alts"].str.len() > 2).to_numpy(
        copy=True
    )
    doubtful[of[~names_it]] = True

    places = np.flatnonzero(doubtful[of])
    listed = defaultdict(list)
    columns = (entries[role].take(places).tolist() for role in Entry._fields[1:])
    for record, *entry in zip(of[places].tolist(), places.tolist(), *columns, strict=True):
        listed[record].append(Entry(*entry))
    written = {}
    families: dict[tuple[object, ...], list[Written]] = defaultdict(list)
    hard = records[["group", "text", *RECORD[:4]]].take(list(listed))
    for record, group, text, pos, ref, joined, number in hard.itertuples():
        alts = tuple(joined.split(","))
        # An annotator writes the same for one substitution as for another, but hardly for two.
        is_split = len(alts) == 1 < len({each[1:4] for each in listed[record]} - {("", "", "")})
        family = families[group, text, None if is_split else pos]
        family += [Written(pos, ref, alt, alts) for alt in alts if is_sequence(alt)]
        written[record] = Written(pos, ref, alts[number - 1], alts), family
    kept = []
    for record, (own, family) in written.items():
        near = {each for each in family if abs(each.pos - own.pos) <= _FAMILY_REACH}
        kept += [entry.row for entry in own_entries(own, near | {own}, listed[record], from_vep)]
    return np.sort(np.append(np.flatnonzero(~doubtful[of]), np.array(kept, dtype=int)))


def _for_allele(text: str, allele: str, ref: str) -> str:
    """Old VEP gives frequencies as C:0.05&T:0.001, and for REF where that is the minor allele."""
    values = defaultdict(list)
    for base, value in _BY_ALLELE.findall(text):
        values[base].append(value)
    if allele not in values and ref in values:
        return f"{1 - float(values[ref][0]):.6g}"
    return "&".join(values[allele])


def _unescaped(values: "pd.Series[str]") -> "pd.Series[str]":
    values = values.str.replace("\\x", "%", regex=False)  # ANNOVAR's \x3b
    return _where(values.str.contains("%", regex=False), values, unquote).replace(".", "")


def _where(
    chosen: "pd.Series[bool]", values: "pd.Series[str]", new: Callable[..., str], *more: pd.Series
) -> "pd.Series[str]":
    """Replace the few chosen values by a function of them and of further columns."""
    rows = np.flatnonzero(chosen)
    if len(rows):
        values = values.copy()
        replaced = map(new, *(each.take(rows).tolist() for each in (values, *more)))
        values.iloc[rows] = pd.Series(list(replaced), values.index[rows], dtype="str")
    return values
