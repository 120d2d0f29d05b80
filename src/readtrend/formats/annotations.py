"""Consequences and scores in a VCF's INFO column: VEP's CSQ, SnpEff's ANN and bcftools' BCSQ."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from readtrend.formats.contigs import match_contigs
from readtrend.formats.intervals import IntervalIndex, spans
from readtrend.formats.vcf import Header, Record, first_records, read_header

_FIELDS = ["CSQ", "ANN", "BCSQ", "vep"]
_GENE_KEYS = ["SYMBOL", "Gene", "Gene_Name", "Gene_ID", "gene"]
_TERM_KEYS = ["Consequence", "Annotation", "consequence"]
_BIOTYPE_KEYS = ["BIOTYPE", "Transcript_BioType", "biotype"]
_SNPEFF_KEYS = "Allele|Annotation|Annotation_Impact|Gene_Name|Gene_ID|Feature_Type|Feature_ID"
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")

Entry = dict[str, str]
"""What an annotator says of one allele in one transcript."""


class Allele(NamedTuple):
    """An alternate allele as its VCF record writes it."""

    pos: int
    ref: str
    alts: list[str]
    number: int
    """1 for the first of `alts`."""
    info: str


class Annotations:
    """Reads the INFO column of one file, whose consequences are in `field`, if that is not ""."""

    def __init__(self, header: Header, field: str) -> None:
        self._header, self._field = header, field
        definition = header.info.get(field, "")
        self._from_vep = "Format: " in definition and field != "BCSQ"
        layout = re.search(r"""(?:Format: |annotations: ')'?([^"']*\|[^"']*)""", definition)
        keys = layout[1] if layout else _SNPEFF_KEYS if definition and field == "ANN" else ""
        self.keys = [key.strip(" [*]") for key in keys.split("|") if key]

    def entries(self, allele: Allele) -> list[Entry]:
        """Those that are about this allele."""
        texts = _info_value(allele.info, self._field).split(",")
        entries = [dict(zip(self.keys, text.split("|"), strict=False)) for text in texts if text]
        alt = allele.alts[allele.number - 1]
        if "ALLELE_NUM" in self.keys and len(allele.alts) > 1:
            return [entry for entry in entries if entry.get("ALLELE_NUM") == str(allele.number)]
        if "Allele" not in self.keys:
            if len(allele.alts) == 1:
                return entries
            change = f"{allele.pos}{allele.ref}>{alt}"
            return [e for e in entries if change in (e.get("dna_change") or change).split("+")]
        for spelling in _vep_spellings(allele) if self._from_vep else [alt]:
            if matching := [entry for entry in entries if entry["Allele"].upper() == spelling]:
                return matching
        return []

    def number(self, name: str, allele: Allele, entries: list[Entry]) -> float:
        """The highest value of an INFO field or else of a key of `entries`; NaN if it has none."""
        if name in self._header.info:
            texts = _info_value(allele.info, name).split(",")
            if "Number=R" in self._header.info[name]:
                texts = texts[allele.number : allele.number + 1]
            elif len(texts) == len(allele.alts):
                texts = [texts[allele.number - 1]]
        else:
            texts = [entry.get(name, "") for entry in entries]
        return max(map(float, _NUMBER.findall(" ".join(texts))), default=math.nan)


def about_gene(entries: list[Entry], names: Collection[str]) -> list[Entry]:
    """Those for a gene with any of these names: for its protein-coding transcripts, if any."""
    wanted = {_bare(name) for name in names if name}
    own = [e for e in entries if any(_bare(e[key]) in wanted for key in _GENE_KEYS if key in e)]
    return [entry for entry in own if _first(entry, _BIOTYPE_KEYS) == "protein_coding"] or own


def terms(entry: Entry) -> list[str]:
    return _first(entry, _TERM_KEYS).lstrip("*").split("&")


def annotation_field(vcf: Path, genes: pd.DataFrame, regions: pd.DataFrame) -> str:
    """The field that holds consequences, unless the first records show it names other genes."""
    header = read_header(vcf)
    field = next((name for name in _FIELDS if Annotations(header, name).keys), "")
    if not field:
        return ""
    records = first_records(vcf)[0]
    sites = pd.DataFrame(records, columns=Record._fields).astype({"pos": int, "ref": str})
    sites["chrom"] = sites["chrom"].map(match_contigs(sites["chrom"], regions["chrom"].unique()))
    inside, _ = IntervalIndex(regions).overlaps(spans(sites))
    annotations = Annotations(header, field)
    entries = [
        entry
        for record in (records[row] for row in set(inside))
        for entry in annotations.entries(
            Allele(record.pos, record.ref, record.alts, 1, record.info)
        )
    ]
    return field if not entries or about_gene(entries, [*genes["name"], *genes["gene_id"]]) else ""


def _vep_spellings(allele: Allele) -> list[str]:
    """VEP drops a first base that all alleles of an indel share, and may trim further."""
    alts = [alt for alt in allele.alts if alt != "*"]
    shared = all(alt[:1] == allele.ref[:1] for alt in alts)
    drop = int(shared and any(len(alt) != len(allele.ref) for alt in alts))
    usual = [alt[drop:] or "-" for alt in allele.alts]
    own, ref, alt = usual.pop(allele.number - 1), allele.ref, allele.alts[allele.number - 1]
    others = [alt]
    while ref and alt and ref[0] == alt[0]:
        ref, alt = ref[1:], alt[1:]
    while ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    return [own, *(spelling for spelling in [*others, alt or "-"] if spelling not in usual)]


def _info_value(info: str, name: str) -> str:
    return f";{info}".partition(f";{name}=")[2].partition(";")[0]


def _first(entry: Entry, keys: list[str]) -> str:
    return next((entry[key] for key in keys if key in entry), "")


def _bare(name: str) -> str:
    """A gene's name in capitals, and an Ensembl id without its version."""
    return (name.partition(".")[0] if name.startswith("ENS") else name).upper()
