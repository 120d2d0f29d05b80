"""Read a gene file, whichever kind it is, into one table of exons."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.builds import build_named_in, build_of
from readtrend.formats.gff import read_gff
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.rows import read_rows
from readtrend.formats.text import MEGABYTE, open_bytes

UNNAMED = "(unnamed regions)"
EXON_COLUMNS = {
    "name": "str",
    "gene_id": "str",
    "transcript": "int64",
    "chrom": "str",
    "strand": "str",
    "start": "int64",
    "end": "int64",
    "coding": "bool",
    "phase": "int64",
}
"""A coding transcript has rows for its coding parts only, the stop codon included."""

Exon = tuple[str, str, int, str, str, int, int, bool, int]

_GFF_LINE = re.compile(r"^[^#\t][^\t]*\t[^\t]*\t[^\t]+\t\d+\t\d+\t[^\t]*\t[-+.?]\t[.012]\t", re.M)
_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Dec)|\d{4}-\d\d-\d\d 00:00:00")
_STATED_LENGTH = re.compile(
    r"^(?:##sequence-region\s+(\S+)\s+1\s+|(\S+)\t\S+\t(?:chromosome|region)\t1\t)(\d+)", re.M
)


@dataclass(frozen=True)
class GeneFile:
    exons: pd.DataFrame
    build: str
    """The genome build that the file says it is for, or ""."""


def read_gene_file(path: Path) -> GeneFile:
    with open_bytes(path) as stream:
        top = stream.read(MEGABYTE).decode(errors="replace").lstrip("\ufeff")
    if top.startswith(("@HD", "@SQ")):
        raise InputError(
            f"{path} is a Picard interval list. Convert it to BED (IntervalListToBed), "
            "with gene names in column 4."
        )
    if top.startswith(("##fileformat=VCF", ">")):
        raise InputError(f"{path} is a VCF or FASTA file. `genes` takes BED, GTF, GFF3 or refFlat.")
    exons = read_gff(path) if _GFF_LINE.search(top) else _read_columns(path)
    lengths = {one or other: int(size) for one, other, size in _STATED_LENGTH.findall(top)}
    header = "".join(re.findall(r"^(?:#|track).*", top, re.M))
    build = build_of(lengths) or build_named_in(header)
    return GeneFile(exons[list(EXON_COLUMNS)].astype(EXON_COLUMNS), build)


def _read_columns(path: Path) -> pd.DataFrame:
    """BED and refFlat."""
    exons: list[Exon] = []
    for line, cells in read_rows(path, lambda cells: _is_refflat(cells) or _is_bed(cells)):
        is_title = not exons and not any(cell[:1].isdecimal() for cell in cells[1:3])
        if cells[0].split(" ")[0] in ("track", "browser") or (is_title and not _is_refflat(cells)):
            continue
        try:
            exons += _refflat(line, cells) if _is_refflat(cells) else _bed(line, cells)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not exons:
        raise InputError(
            f"{path} holds no genes. It should be GTF, GFF3, refFlat, or BED with the columns "
            "contig, start, end and gene name."
        )
    return pd.DataFrame(exons, columns=list(EXON_COLUMNS))


def _is_bed(cells: list[str]) -> bool:
    return len(cells) >= 3 and cells[1].isdecimal() and cells[2].isdecimal()


def _is_refflat(cells: list[str]) -> bool:
    return len(cells) >= 11 and cells[3] in ("+", "-") and cells[4].isdecimal()


def _bed(line: int, cells: list[str]) -> list[Exon]:
    if len(cells) < 3 or not cells[0]:
        raise ValueError("a BED line needs a contig, a start, an end and a gene name.")
    start, end = _interval(cells[1], cells[2])
    if len(cells) < 4 or cells[3] in ("", "+"):
        raise ValueError("there is no gene name in column 4. Add names, or use a GTF file.")
    if not cells[3].isprintable() or _DATE.fullmatch(cells[3]):
        raise ValueError(f"{cells[3]!r:.40} is no gene name. Has a spreadsheet changed it?")
    names = [UNNAMED] if cells[3] in (".", "-") else map(str.strip, cells[3].split(","))
    blocks = [(start, end)]
    if len(cells) >= 12 and cells[5] in ("+", "-") and cells[9].isdecimal():
        sizes, offsets = _positions(cells[10]), _positions(cells[11])
        blocks = [(start + at, start + at + size) for at, size in zip(offsets, sizes, strict=False)]
    return [
        (name, "", line, cells[0], ".", *block, False, 0)
        for name in filter(None, names)
        for block in blocks
    ]


def _refflat(line: int, cells: list[str]) -> list[Exon]:
    # UCSC's refGene has the same layout, but starts with a bin number and names the gene later.
    name = cells[12] if len(cells) > 12 and cells[0].isdecimal() else cells[0]
    starts, ends = _positions(cells[9]), _positions(cells[10])
    if not len(starts) == len(ends) == _position(cells[8]):
        raise ValueError("the lists of exon starts and ends do not match the exon count.")
    blocks = list(zip(starts, ends, strict=True))
    first, last = map(_position, cells[6:8])
    coding = [(max(start, first), min(end, last)) for start, end in blocks]
    coding = [(start, end) for start, end in coding if start < end]
    return [
        (name or UNNAMED, "", line, cells[2], cells[3], *block, bool(coding), 0)
        for block in coding or blocks
    ]


def _interval(start: str, end: str) -> tuple[int, int]:
    if _position(start) >= _position(end):
        raise ValueError(f"the end {end} is not after the start {start}. BED starts count from 0.")
    return int(start), int(end)


def _positions(cell: str) -> list[int]:
    return [_position(text) for text in cell.rstrip(",").split(",")]


def _position(text: str) -> int:
    if not text.isdecimal() or len(text) > 10 or int(text) > MAX_POSITION:
        raise ValueError(f"'{text:.40}' is not a position. Write it in plain digits.")
    return int(text)
