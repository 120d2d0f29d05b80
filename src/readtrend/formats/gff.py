"""GTF and GFF3. They run to millions of lines, so attributes are read once per transcript."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from readtrend.errors import InputError
from readtrend.formats.frames import among
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.text import MEGABYTE, open_bytes

MAX_LINES = 20_000_000
_COLUMNS = ["chrom", "source", "type", "start", "end", "score", "strand", "phase", "attributes"]
_CODING_TYPES = ["CDS", "stop_codon"]
_OTHER_PARTS = ["UTR", "five_prime_UTR", "three_prime_UTR"]
_MAX_ANCESTORS = 4
_TAGS = {
    "decays": "nonsense_mediated_decay",
    "canonical": "MANE.Select|Ensembl_canonical",
    "cut": 'cds_start_NF|partial "true"',
}
_ALIASES = re.compile(r'(?:\b(?:gene_synonym|Alias|hgnc_id)[= ]"?)([^";]+)|GeneID:(\d+)|(HGNC:\d+)')


def read_gff(path: Path) -> pd.DataFrame:
    """The exons of a GTF or GFF3 file, in the columns that all gene files are read into."""
    parts, features, gff3 = [], [], None
    aliases: dict[str, str] = {}
    for lines in _batches(path):
        is_part = lines["type"].isin(["exon", "start_codon", *_CODING_TYPES])
        if gff3 is None and len(lines):
            gff3 = bool(lines["attributes"].head(100).str.match(r"\s*\w+=").any())
        if gff3:
            others = lines[~is_part & ~lines["type"].isin(_OTHER_PARTS)]
            others = others.assign(id=_value(others, "ID", gff3)).dropna(subset="id")
            features.append(_describe(others, gff3))
        aliases |= _aliases(lines[lines["type"] == "gene"], bool(gff3))
        if is_part.any():
            parts.append(_parts(path, lines[is_part], bool(gff3)))
    if not parts:
        raise InputError(f"{path} has no exon or CDS lines. Use a full gene annotation.")
    exons = pd.concat([exons for exons, _ in parts], ignore_index=True)
    transcripts = pd.concat([first for _, first in parts]).drop_duplicates(["chrom", "id"])
    if gff3:
        transcripts = _inherit(path, transcripts, pd.concat(features))
    ids = transcripts["id"].str.replace("^.*\t", "", regex=True)
    transcripts = transcripts.assign(
        name=transcripts["name"].fillna(transcripts["gene_id"]).fillna(ids),
        gene_id=transcripts["gene_id"].fillna(""),
        aliases=transcripts["name"].map(aliases).astype("str").fillna(""),
        transcript=range(len(transcripts)),
        transcript_id=ids.str.replace("^(transcript:|rna-)", "", regex=True),
    )
    exons = exons.merge(transcripts.drop(columns=["type", "parent"]), on=["chrom", "id"])
    exons = exons.assign(begins=_begins(exons))[~exons["start_codon"]]
    exons = exons[exons["coding"] | ~exons["transcript"].isin(exons["transcript"][exons["coding"]])]
    # A transcript that is destined for decay counts only where its gene has no other coding one.
    sound = exons["name"][exons["coding"] & ~exons["decays"]]
    return exons[~exons["decays"] | ~among(exons["name"], sound)]


def _begins(exons: pd.DataFrame) -> "pd.Series[str]":
    """A transcript's start is whole if it has a start codon, or an exon that leads up to it."""
    along = exons["start"].where(exons["strand"] != "-", -exons["end"])
    first_coding = along.where(exons["coding"]).groupby(exons["transcript"]).transform("min")
    shows_start = exons["start_codon"] | (along < first_coding)
    whole = shows_start.groupby(exons["transcript"]).transform("any")
    return exons["cut"].map({True: "cut", False: ""}).mask(whole, "whole")


def _aliases(genes: pd.DataFrame, gff3: bool) -> dict[str, str]:
    found = (map("".join, _ALIASES.findall(text)) for text in genes["attributes"].tolist())
    names = _describe(genes.assign(id=""), gff3)["name"].tolist()
    return {name: unquote(",".join(each)) for name, each in zip(names, found, strict=True)}


def _batches(path: Path) -> Iterator[pd.DataFrame]:
    def skip_remarks(row: Any) -> str:
        text = row.text.strip()
        has_columns = re.search(r"\t| \d+ +\d+ +\S+ +[-+.] ", text)
        return "error" if has_columns and not text.startswith(("#", "track ")) else "skip"

    with open_bytes(path) as stream:
        try:
            n_lines = 0
            for batch in csv.open_csv(
                stream,
                csv.ReadOptions(column_names=_COLUMNS, block_size=16 * MEGABYTE, use_threads=False),
                csv.ParseOptions(
                    delimiter="\t", quote_char=False, invalid_row_handler=skip_remarks
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(_COLUMNS, pa.large_string())),
            ):
                if (n_lines := n_lines + len(batch)) > MAX_LINES:
                    raise InputError(f"{path} has more lines than the limit of {MAX_LINES:,}.")
                lines = batch.to_pandas()
                remarks = lines["chrom"].str.startswith("#")
                yield lines[~remarks] if remarks.any() else lines
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{path}: {error!s:.200}. GTF and GFF3 are UTF-8 text with nine tab-separated "
                "columns. Is the file whole?"
            ) from None


def _parts(path: Path, lines: pd.DataFrame, gff3: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Exons and coding parts, and what the first of them says about each transcript."""
    ids = _value(lines, "Parent" if gff3 else "transcript_id", gff3)
    if ids.isna().any():
        ids = ids.fillna(_value(lines, "ID" if gff3 else "gene_id", gff3))
    if not gff3:  # RefSeq gives many genes an unknown_transcript_1.
        ids = _value(lines, "gene_id", gff3).fillna("") + "\t" + ids
    start, end = (
        lines[side].where(lines[side].str.fullmatch("[0-9]{1,10}"), "0").astype("int64[pyarrow]")
        for side in ("start", "end")
    )
    if (wrong := ids.isna() | (start < 1) | (end < start) | (end > MAX_POSITION)).any():
        line = " ".join(lines[wrong].iloc[0])
        raise InputError(f"{path}: '{line:.120}' lacks a valid start and end, or a transcript.")
    lines = lines.assign(
        id=ids,
        start=start.astype(int) - 1,
        end=end.astype(int),
        coding=lines["type"].isin(_CODING_TYPES),
        start_codon=lines["type"] == "start_codon",
        phase=(lines["phase"] == "1") + 2 * (lines["phase"] == "2"),
    )
    if gff3 and ids.str.contains(",", regex=False).any():
        lines = lines.assign(id=ids.str.split(",")).explode("id", ignore_index=True)
    exons = lines[["chrom", "id", "strand", "start", "end", "coding", "start_codon", "phase"]]
    return exons, _describe(lines.drop_duplicates(["chrom", "id"]), gff3, own_name=False)


def _describe(lines: pd.DataFrame, gff3: bool, *, own_name: bool = True) -> pd.DataFrame:
    name = _value(lines, "gene_name", gff3)
    for key in ["gene", *(["Name"] if own_name else []), "locus_tag"]:
        name = name.fillna(_value(lines[name.isna()], key, gff3))
    has = lines["attributes"].str.contains
    tags = {tag: has(pattern) for tag, pattern in _TAGS.items()}
    tags["cut"] |= has("start_range=").where(lines["strand"] != "-", has("end_range="))  # RefSeq
    return lines[["chrom", "id", "type"]].assign(
        name=name,
        gene_id=_value(lines, "gene_id", gff3),
        parent=_value(lines, "Parent", gff3) if own_name else None,
        **tags,
    )


def _inherit(path: Path, transcripts: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """In GFF3 the gene is the topmost ancestor of a transcript."""
    genes = features[features["type"] == "gene"].drop(columns=list(_TAGS))
    genes = genes.drop_duplicates()  # a gene may come in parts
    if (twice := genes.duplicated(["chrom", "id"])).any():
        raise InputError(
            f"{path}: several genes have the ID {genes['id'][twice].iloc[0]}, so their exons "
            "cannot be told apart. GFF3 needs unique IDs: use a current release of the file."
        )
    features = features.drop_duplicates(["chrom", "id"])
    transcripts = transcripts.reset_index(drop=True)
    ancestors = transcripts[["chrom", "id"]]
    for _ in range(_MAX_ANCESTORS):
        found = ancestors.merge(features, how="left", on=["chrom", "id"])
        is_gene = found["type"].notna() & found["parent"].isna()
        transcripts = transcripts.assign(
            name=found["name"].where(is_gene).fillna(transcripts["name"]),
            gene_id=found["gene_id"].fillna(found["id"]).where(is_gene, transcripts["gene_id"]),
            **{tag: transcripts[tag] | (found[tag].eq(True) & ~is_gene) for tag in _TAGS},
        )
        ancestors = found[["chrom"]].assign(id=found["parent"])
    names = transcripts["name"].map(unquote, na_action="ignore")
    return transcripts.assign(name=names.astype("str"))


def _value(lines: pd.DataFrame, key: str, gff3: bool) -> "pd.Series[str]":
    """One attribute of each line, NaN where it is absent or empty."""
    rest = "=(?P<value>[^;]*[^; ])" if gff3 else ' +"*(?P<value>[^";]*)'
    found = pc.extract_regex(pa.array(lines["attributes"]), f'(?:^"?|;) *{key}{rest}')
    values = pd.Series(pd.array(pc.struct_field(found, "value"), dtype="str"), index=lines.index)
    return values.where(values != "")
