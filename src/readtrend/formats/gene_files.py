"""Read a gene file, whichever kind it is, into one table of exons."""

import re
from pathlib import Path
from typing import NamedTuple, get_type_hints

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.builds import VCF_STARTS
from readtrend.formats.gff import read_gff
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.rows import FORMULA_ERROR, read_rows
from readtrend.formats.text import read_top

UNNAMED = "(unnamed regions)"


class Exon(NamedTuple):
    """A coding transcript has one for each of its coding parts only, the stop codon included."""

    name: str
    transcript: int
    chrom: str
    start: int
    end: int
    strand: str = "."
    coding: bool = False
    transcript_id: str = ""
    begins: str = ""
    """Is "whole" if the first codon is the start codon, "cut" if that is missing, or unstated."""
    phase: int = 0
    gene_id: str = ""
    aliases: str = ""
    """The gene's further names and ids, separated by commas."""
    canonical: bool = False


EXON_COLUMNS = get_type_hints(Exon)
_GFF_LINE = re.compile(r"^[^#\t][^\t]*\t[^\t]*\t[^\t]+\t\d+\t\d+\t[^\t]*\t[-+.?]\t[.012]\t", re.M)
_POSITION_OR_NA = re.compile(r"\d|(#N/A|NA|NaN)$", re.IGNORECASE)
_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Dec)|(Mar|Sep|Oct|Dec)-\d\d|\d{4}-\d\d-\d\d 00:00:00")


def read_gene_file(path: Path) -> pd.DataFrame:
    """A row for each `Exon`."""
    top = read_top(path)
    if top.startswith((*VCF_STARTS, ">")):
        raise InputError(f"{path} is a VCF or FASTA file. `genes` takes BED, GTF, GFF3 or refFlat.")
    if _GFF_LINE.search(top):
        exons = read_gff(path)
    elif (exons := pd.DataFrame(_parse(path, named=True), columns=Exon._fields)).empty:
        raise InputError(
            f"{path} holds no genes. It should be GTF, GFF3, refFlat, or BED with the columns "
            "contig, start, end and gene name."
        )
    return exons[list(EXON_COLUMNS)].replace({"name": {"": UNNAMED}}).astype(EXON_COLUMNS)


def read_regions(path: Path) -> pd.DataFrame:
    """The chrom, start and end of each line of a BED file, named or not."""
    if not (regions := _parse(path, named=False)):
        raise InputError(f"{path} holds no regions. It should be BED: contig, start and end.")
    return pd.DataFrame(regions, columns=Exon._fields)[["chrom", "start", "end"]]


def gene_name(cell: str) -> str:
    """The cell, or a ValueError if it is a date that MARCH1 has become, or the like."""
    if not cell.isprintable() or _DATE.fullmatch(cell) or FORMULA_ERROR.fullmatch(cell):
        raise ValueError(f"{cell!r:.40} is no gene name. Has a spreadsheet changed it?")
    return cell.strip()


def _parse(path: Path, *, named: bool) -> list[Exon]:
    """BED, and if regions are `named` as genes, UCSC's refFlat and genePred too."""
    exons: list[Exon] = []
    for line, cells in read_rows(path, lambda cells: _is_refflat(cells) or _is_bed(cells)):
        try:
            if cells[0] in ("@HD", "@SQ"):
                raise ValueError("convert this Picard interval list with IntervalListToBed.")
            if cells[0].split(" ")[0] in ("track", "browser"):
                continue
            if named and _is_refflat(cells):
                exons += _refflat(line, cells)
            elif exons or any(map(_POSITION_OR_NA.match, cells[1:3])):
                exons += _bed(line, cells) if named else _region(line, cells)
            elif named and _names_genes_elsewhere(cells):
                raise ValueError("by this header, the genes are not in column 4. Move them there.")
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return exons


def _names_genes_elsewhere(title: list[str]) -> bool:
    places = [n for n, cell in enumerate(title) if re.search("(?i)gene|symbol|^name", cell)]
    return bool(places) and 3 not in places and "start" in "".join(title[1:2]).lower()


def _is_bed(cells: list[str]) -> bool:
    return len(cells) >= 3 and cells[1].isdecimal() and cells[2].isdecimal()


def _is_refflat(cells: list[str]) -> bool:
    cells = _with_bin(cells)
    return len(cells) >= 11 and cells[3] in ("+", "-")


def _with_bin(cells: list[str]) -> list[str]:
    """UCSC's extended genePred has a bin number in front if it comes from their database."""
    return ["0", *cells] if len(cells) >= 15 and cells[2] in ("+", "-") else cells


def _region(line: int, cells: list[str]) -> list[Exon]:
    if len(cells) < 3 or not cells[0] or FORMULA_ERROR.fullmatch(cells[0]):
        raise ValueError("a BED line needs a contig, a start and an end.")
    start, end = map(_position, cells[1:3])
    if start >= end:
        raise ValueError(f"the end {end} is not after the start {start}. BED starts count from 0.")
    return [Exon("", line, cells[0], start, end)]


def _bed(line: int, cells: list[str]) -> list[Exon]:
    [(_, _, chrom, start, end, *_)] = _region(line, cells)
    if len(cells) < 4 or cells[3] in ("", "+"):
        raise ValueError("there is no gene name in column 4. Add names, or use a GTF file.")
    names = [UNNAMED] if cells[3] in (".", "-") else map(gene_name, cells[3].split(","))
    blocks = [(start, end)]
    if len(cells) >= 12 and cells[5] in ("+", "-", ".") and _lists_blocks(*cells[9:12]):
        sizes, offsets = _positions(cells[10]), _positions(cells[11])
        blocks = [(start + at, start + at + size) for at, size in zip(offsets, sizes, strict=False)]
    return [Exon(name, line, chrom, *block) for name in filter(None, names) for block in blocks]


def _lists_blocks(count: str, sizes: str, offsets: str) -> bool:
    """Columns 10 to 12 of other kinds of BED hold whatever their makers liked."""
    lists = (cell.rstrip(",").split(",") for cell in (sizes, offsets))
    return offsets.startswith("0") and all(str(len(items)) == count for items in lists)


def _refflat(line: int, cells: list[str]) -> list[Exon]:
    cells = _with_bin(cells)
    # An extended genePred has the same layout, but names the gene later.
    extended = len(cells) > 12 and cells[0].isdecimal()
    name = gene_name(cells[12 if extended else 0])
    transcript_id, chrom, strand = cells[1:4]
    starts, ends = _positions(cells[9]), _positions(cells[10])
    if not len(starts) == len(ends) == _position(cells[8]):
        raise ValueError("the lists of exon starts and ends do not match the exon count.")
    blocks = list(zip(starts, ends, strict=True))
    first, last = map(_position, cells[6:8])
    coding = {
        number: (max(start, first), min(end, last))
        for number, (start, end) in enumerate(blocks)
        if max(start, first) < min(end, last)
    }
    if not coding:
        return [Exon(name, line, chrom, *block, strand) for block in blocks]
    reverse = strand == "-"
    begins, phase = "whole" if (last < ends[-1] if reverse else starts[0] < first) else "", 0
    if extended and len(cells) > 15 and len(frames := cells[15].split(",")) >= len(blocks):
        # Both columns go from left to right on either strand. A frame counts the bases of a
        # codon that lie before the exon, and a phase those that are left.
        begins = {"cmpl": "whole", "incmpl": "cut"}.get(cells[13 + reverse], begins)
        phase = {"1": 2, "2": 1}.get(frames[max(coding) if reverse else min(coding)], 0)
    about = strand, True, transcript_id, begins, phase
    return [Exon(name, line, chrom, start, end, *about) for start, end in coding.values()]


def _positions(cell: str) -> list[int]:
    return [_position(text) for text in cell.rstrip(",").split(",")]


def _position(text: str) -> int:
    if not text.isdecimal() or len(text) > 10 or int(text) > MAX_POSITION:
        raise ValueError(f"'{text:.40}' is not a position. Write it in plain digits.")
    return int(text)
