"""Files of annotations as their makers publish them: VCFs, and tables with a header."""

import csv
import gzip
import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pysam

from readtrend.errors import InputError
from readtrend.formats.annotations import Layout
from readtrend.formats.builds import VCF_STARTS, build_named_in, stated_build
from readtrend.formats.contigs import match_contigs
from readtrend.formats.indexes import tabix_index
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.text import MEGABYTE, open_bytes, some
from readtrend.formats.vcf import read_header

Placing = tuple[int, int]
"""The columns of contig and position."""
Window = tuple[str, int, int]

_CHUNK = 16 * MEGABYTE
_BUILD = r"(?:(?:hg19|hg38|grch37|grch38)[_ ]?)?"
_NAMES = {
    "chrom": rf"{_BUILD}(chr|chrom|chromosome|contig)[_ ]?{_BUILD}",
    "pos": rf"{_BUILD}(pos|position|start|bp)(\(1-\w+\))?[_ ]?{_BUILD}",
    "ref": r"(ref|reference)([_ ]?allele)?(_vcf)?",
    "alt": r"(alt|alternate|alternative)([_ ]?allele)?(_vcf)?",
    "gene": r"gene[_ ]?(name|symbol)?|symbol",
}
_VCF_COLUMNS = {"field:ID": 2, "ref": 3, "alt": 4, "field:FILTER": 6, "info": 7}
_OTHER_BUILD = {"GRCh37": "GRCh38", "GRCh38": "GRCh37"}


@dataclass(frozen=True)
class AnnotationFile:
    path: Path
    kind: str
    """One of "vcf", "bcf" and "table"."""
    layout: Layout
    placings: dict[str, Placing]
    """By genome build, which is "" where the file does not say."""
    columns: dict[str, int]
    """Where ref, alt, any gene or info, and each "field:NAME" with a column of its own are."""
    width: int
    header_bytes: int = 0
    """Further lines that start with # are skipped too."""
    separator: str = "\t"
    quoted: bool = False

    def read(
        self, placing: Placing, wanted: Iterable[str], windows: Sequence[Window] | None = None
    ) -> Iterator[pa.Table]:
        """Batches of chrom, pos and the wanted columns.

        An index spares all but the windows, and the first row of each contig.
        """
        places = dict(zip(["chrom", "pos"], placing, strict=True))
        places |= {name: self.columns[name] for name in wanted}
        try:
            for chunk in self._chunks(placing, windows):
                yield self._parse(chunk, places)
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{self.path}: {error!s:.200}. Every row needs the columns of the header, in "
                "UTF-8, and its position in plain digits."
            ) from None
        except (OSError, ValueError) as error:
            raise InputError(
                f"{self.path} or its index is damaged ({error}). Copy both again."
            ) from None

    def _parse(self, chunk: bytes, places: dict[str, int], *, padded: bool = False) -> pa.Table:
        if self.quoted and chunk.count(b'"') % 2:  # It would make one cell of the rows below.
            raise InputError(f"{self.path}: a quote is not closed. Remove it.")
        short = []

        def odd_row(row: Any) -> str:
            """Spreadsheets leave out the empty cells at the end of a row."""
            text = row.text.rstrip(f" {self.separator}")
            if text and not text.startswith("#"):
                missing = self.width - len(next(csv.reader([text], delimiter=self.separator)))
                if padded or not 0 <= missing < self.width - self.columns["alt"]:
                    return "error"
                short.append(text + self.separator * missing)
            return "skip"

        names = list(map(str, range(self.width)))
        types = {str(place): pa.large_string() for place in places.values()}
        types[str(places["pos"])] = pa.int64()
        table = pa.csv.read_csv(
            pa.py_buffer(chunk),
            pa.csv.ReadOptions(use_threads=False, block_size=len(chunk) + 1, column_names=names),
            pa.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quoted and '"',
                invalid_row_handler=odd_row,
            ),
            pa.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=["", ".", "NA"]
            ),
        )
        table = pa.table({name: table[str(place)] for name, place in places.items()})
        for pos in pc.min_max(table["pos"]).as_py().values():
            if not 0 <= (pos or 0) <= MAX_POSITION:
                raise InputError(
                    f"{self.path}: {pos} is not a position. Correct or delete its row."
                )
        if short:
            more = self._parse("\n".join(short).encode(), places, padded=True)
            return pa.concat_tables([table, more])
        return table

    def _chunks(self, placing: Placing, windows: Sequence[Window] | None) -> Iterator[bytes]:
        index = tabix_index(self.path)  # Even if it is not used, so that the check refuses it.
        index = None if windows is None else index
        pysam.set_verbosity(0)
        if self.kind == "bcf":
            with pysam.VariantFile(str(self.path), drop_samples=True) as bcf:
                records = _fetch(bcf, list(bcf.index or []), windows) if index else bcf
                yield from _joined(str(record).rstrip("\n") for record in records)
        elif index and _indexed_columns(index) == placing:
            with pysam.TabixFile(str(self.path), index=str(index), encoding="latin-1") as tabix:
                yield from _joined(_fetch(tabix, tabix.contigs, windows), "latin-1")
        else:
            with _open(self.path) as stream:
                stream.read(self.header_bytes)
                while stream.peek(1).startswith(b"#"):
                    stream.readline()
                while chunk := stream.read(_CHUNK):
                    yield chunk + stream.readline(_CHUNK)


def open_annotation_file(path: Path) -> AnnotationFile:
    with _open(path) as stream:
        start = stream.read(4 * MEGABYTE)
    top, lines = start.decode("utf-8-sig", errors="replace"), start.splitlines(keepends=True)
    if not top.startswith(VCF_STARTS):
        return _table(path, lines)
    header, placings = read_header(path), {stated_build(path): (0, 1)}
    layout = Layout.of_vcf(header)
    layout = replace(layout, fields={"ID": "", "FILTER": ""} | layout.fields)
    if top.startswith("BCF"):
        return AnnotationFile(path, "bcf", layout, placings, _VCF_COLUMNS, 8)
    width = 9 + len(header.samples) if header.samples else 8
    return AnnotationFile(path, "vcf", layout, placings, _VCF_COLUMNS, width, len(lines[0]))


def _table(path: Path, written: list[bytes]) -> AnnotationFile:
    lines = [line.decode("utf-8-sig", errors="replace").rstrip("\r\n") for line in written]
    for number, line in enumerate(lines[:1000]):
        for separator in "\t,;| ":
            cells = next(csv.reader([line[:100_000]], delimiter=separator), [])
            names = [cell.strip("# ") for cell in cells]
            found = {
                role: [n for n, name in enumerate(names) if re.fullmatch(pattern, name.lower())]
                for role, pattern in _NAMES.items()
            }
            if not all(found[role] for role in ["chrom", "pos", "ref", "alt"]):
                continue
            first_row = "".join(lines[number + 1 : number + 2])
            genome = dict(zip(names, first_row.split(separator), strict=False)).get("genome", "")
            stated = build_named_in(genome) or build_named_in("".join(lines[:number]))
            columns = {role: found[role][0] for role in ["ref", "alt", "gene"] if found[role]}
            # ANNOVAR writes the AF of each of its databases under that one name.
            fields = {
                name if names.count(name) == 1 else f"{name}_{n + 1}": n
                for n, name in enumerate(names)
                if name
            }
            columns |= {f"field:{name}": n for name, n in fields.items()}
            layout = Layout(dict.fromkeys(fields, ""))
            placings = _placings(names, found["chrom"], found["pos"], stated)
            quoted = separator != "\t" or '"' in line + first_row
            shape = len(names), sum(map(len, written[: number + 1])), separator, quoted
            return AnnotationFile(path, "table", layout, placings, columns, *shape)
    raise InputError(
        f"{path} is neither a VCF nor a table with the columns chrom, pos, ref and alt. "
        "Name them in a header, and save it as UTF-8 text."
    )


def _placings(
    names: list[str], chroms: list[int], positions: list[int], stated: str
) -> dict[str, Placing]:
    """REVEL and dbNSFP give positions in two builds. dbNSFP names only the second."""
    chrom_of = {build_named_in(names[n]): n for n in reversed(chroms)}
    positions = sorted(positions, key=lambda n: "start" in names[n].lower())  # It may count from 0.
    pos_of = {build_named_in(names[n]): n for n in reversed(positions)}
    unnamed = stated or (_OTHER_BUILD.get(max(pos_of), "") if len(pos_of) == 2 else "")
    return {
        build or unnamed: (chrom_of.get(build, chroms[0]), pos)
        for build, pos in reversed(pos_of.items())
    }


@contextmanager
def _open(path: Path) -> Iterator["io.BufferedReader[Any]"]:
    with open_bytes(path) as unpacked:
        stream = io.BufferedReader(cast(io.RawIOBase, unpacked), MEGABYTE)
        if not stream.peek(4).startswith(b"PK\x03\x04"):
            yield stream
            return
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX", name)]
            if len(names) != 1:
                raise InputError(
                    f"{path} holds several files ({some(names, 3)}). Unpack it, or save it as "
                    "CSV, and list those with the annotations."
                )
            yield cast(io.BufferedReader, archive.open(names[0]))


def _indexed_columns(index: Path) -> Placing:
    with gzip.open(index) as file:
        top = file.read(28)
    chrom, pos = struct.unpack_from("<2i", top, 12 if top.startswith(b"TBI") else 20)
    return chrom - 1, pos - 1


def _fetch(file: Any, contigs: Sequence[Any], windows: Sequence[Window] | None) -> Iterator[Any]:
    for contig in contigs:
        yield from islice(file.fetch(contig), 1)
    spelling = match_contigs({window[0] for window in windows or []}, contigs)
    for chrom, start, end in windows or []:
        if chrom in spelling:
            yield from file.fetch(spelling[chrom], start, end)


def _joined(lines: Iterator[str], encoding: str = "utf-8") -> Iterator[bytes]:
    """Chunks of lines, as many at a time as came to about `_CHUNK` bytes the last time."""
    count = 100
    while chunk := "\n".join(islice(lines, count)).encode(encoding):
        yield chunk
        count = max(1, min(4 * count, count * _CHUNK // len(chunk)))
