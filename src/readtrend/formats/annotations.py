"""What a file says of alleles: columns or INFO fields, and annotators' entries by transcript."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.errors import InputError
from readtrend.formats.vcf import Header

_NESTED = ["CSQ", "ANN", "BCSQ", "vep"]
"""The fields of VEP, SnpEff, bcftools and gnomAD, which go before any other, such as SpliceAI's."""
_SNPEFF_KEYS = "Allele|Annotation|Annotation_Impact|Gene_Name|Gene_ID|Feature_Type|Feature_ID"
_ROLES = {
    "allele": ["Allele", "ALLELE"],
    "number": ["ALLELE_NUM"],
    "dna_change": ["dna_change"],
    "terms": ["Consequence", "Annotation", "consequence"],
    "symbol": ["SYMBOL", "Gene_Name", "gene"],
    "gene_id": ["Gene", "Gene_ID"],
    "biotype": ["BIOTYPE", "Transcript_BioType", "biotype"],
    "canonical": ["CANONICAL", "MANE_SELECT"],
    "transcript": ["Feature", "Feature_ID", "transcript"],
    "protein_change": ["HGVSp", "HGVS.p", "amino_acid_change"],
}
ROLES = list(_ROLES)


@dataclass(frozen=True)
class Layout:
    fields: dict[str, str] = field(default_factory=dict)
    """The columns of a table, or the INFO fields of a VCF with their definitions."""
    nested: str = ""
    """The INFO field that has an entry for each allele and transcript, or ""."""
    keys: list[str] = field(default_factory=list)
    """Of those entries."""

    @classmethod
    def of_vcf(cls, header: Header) -> Self:
        for name in [*_NESTED, *header.info]:
            if keys := keys_of(name, header.info.get(name, "")):
                return cls(header.info, name, keys)
        return cls(header.info)

    @property
    def from_vep(self) -> bool:
        return self.nested != "BCSQ" and "Format: " in self.fields.get(self.nested, "")

    def has(self, name: str, nested: bool) -> bool:
        return name in (self.keys if nested else self.fields)

    def key_for(self, role: str) -> str:
        """The key that plays one of `ROLES` here, or ""."""
        return next((key for key in _ROLES[role] if key in self.keys), "")


def keys_of(name: str, definition: str) -> list[str]:
    """The keys of an INFO field's entries, if its definition says that it has any."""
    found = re.search(r"""(?:Format: |annotations: ')'?([^"']*\|[^"']*)""", definition)
    keys = found[1] if found else _SNPEFF_KEYS if definition and name == "ANN" else ""
    return [key.strip(" [*]") for key in keys.split("|")] if keys else []


def info_values(info: "pd.Series[str]", name: str) -> "pd.Series[str]":
    """One field of each INFO column: "" where it is absent, and "true" for a flag."""
    key, flag = f";{name}=", f";{name};"

    def value(text: str) -> str:
        start = text.find(key) + len(key)
        return text[start : text.find(";", start)] if start >= len(key) else "true" * (flag in text)

    return pd.Series([value(f";{text};") for text in info.tolist()], info.index, dtype="str")


def split_entries(texts: "pd.Series[str]", layout: Layout, keys: Iterable[str]) -> pd.DataFrame:
    """A row for each entry of a nested field, under its text's index, with `ROLES` and `keys`."""
    listed = pc.split_pattern(pa.array(texts, pa.large_string()), ",")
    entries = pc.list_flatten(listed)
    # A piece with no bar follows a stray comma in gnomAD, or is bcftools' pointer to a record.
    bars = pc.count_substring(entries, "|").to_numpy()
    index = texts.index[pc.list_parent_indices(listed).to_numpy()[bars > 0]]
    names = {role: layout.key_for(role) for role in ROLES} | {f"key:{key}": key for key in keys}
    written = _keys_written(layout, 1 + int(np.median(bars[bars > 0])) if bars.any() else 0)
    places = {key: written.index(key) for key in names.values() if key}
    width = max(places.values(), default=0) + 1
    # Some annotators end an entry early.
    padding, nothing = (pa.scalar(text, pa.large_string()) for text in ("|" * width, ""))
    padded = pc.binary_join_element_wise(entries.filter(bars > 0), padding, nothing)
    cells = pc.split_pattern(padded, "|", max_splits=width)
    columns = {
        name: pd.array(pc.list_element(cells, places[key]), dtype="str") if key else ""
        for name, key in names.items()
    }
    return pd.DataFrame(columns, index)


def _keys_written(layout: Layout, n_values: int) -> list[str]:
    """gnomAD 4.0 has empty values of SIFT and PolyPhen that its header does not name."""
    keys, surplus = layout.keys, n_values - len(layout.keys)
    if surplus <= 0 or not layout.from_vep:
        return keys
    if surplus != 2 or "SIFT" in keys or "DOMAINS" not in keys:
        raise InputError(
            f"The entries of INFO/{layout.nested} have {n_values} values, but the VCF's header "
            f"names {len(keys)}, so they cannot be told apart. Annotate the file again."
        )
    return [*keys[: keys.index("DOMAINS")], "SIFT", "PolyPhen", *keys[keys.index("DOMAINS") :]]
