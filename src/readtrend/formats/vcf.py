"""Read a VCF or BCF file from start to end, without parsing its samples.

Text is split here, not by htslib: that is several times faster, and takes plain gzip too.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, cast

from readtrend.errors import InputError
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.text import MEGABYTE, open_bytes, some

MAX_LINE_MEGABYTES = 200
_SAMPLED_RECORDS, _SAMPLED_BYTES = 5000, 200 * MEGABYTE
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


@dataclass(frozen=True)
class Header:
    samples: list[str]
    lengths: dict[str, int]
    """Of each contig that has a header line, 0 where the line gives none."""
    info: dict[str, str]
    """The definition of each INFO field, such as `Number=A,Type=Float,Description=...`."""
    formats: dict[str, str]


class Record(NamedTuple):
    chrom: str
    pos: int
    id: str
    ref: str
    alts: list[str]
    passed: bool
    info: str
    format: list[str]
    samples: bytes
    """The sample columns as they are written."""


def read_header(*paths: Path) -> Header:
    """What the headers of one or several files say together. Samples are in the first's order."""
    headers = [_header(path) for path in paths]
    return Header(
        headers[0].samples,
        {name: length for header in headers for name, length in header.lengths.items()},
        {name: meaning for header in headers for name, meaning in header.info.items()},
        {name: meaning for header in headers for name, meaning in header.formats.items()},
    )


def _header(path: Path) -> Header:
    header = takewhile(lambda line: line.startswith(b"#"), _lines(path))
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in header]
    if not lines or not lines[-1].startswith("#CHROM\tPOS\t"):
        raise InputError(f"{path} is not a VCF or BCF file: it has no tab-separated #CHROM line.")
    samples = lines[-1].rstrip("\t").split("\t")[9:]
    if twice := [sample for sample, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{path} has several columns for {some(twice)}. Rename or remove them.")
    defined: dict[str, dict[str, str]] = {"contig": {}, "INFO": {}, "FORMAT": {}}
    for line in lines:
        if found := re.match(r"##(contig|INFO|FORMAT)=<ID=([^,>]+),?(.*)>", line):
            defined[found[1]][found[2]] = found[3]
    lengths = {
        name: int(length[1]) if (length := re.search(r"length=(\d+)", definition)) else 0
        for name, definition in defined["contig"].items()
    }
    return Header(samples, lengths, defined["INFO"], defined["FORMAT"])


def read_records(*paths: Path, samples: bool = True) -> Iterator[Record]:
    for path in paths:
        yield from _records(path)


def _records(path: Path) -> Iterator[Record]:
    lines = (line for line in _lines(path) if not line.startswith(b"#"))
    for number, line in enumerate(lines, 1):
        cells = line.split(b"\t", 9)
        samples = cells.pop() if len(cells) > 9 else b""
        fixed = b"\t".join(cells).decode(errors="replace").rstrip("\r\n").split("\t")
        if len(fixed) < 8 or not fixed[1].isdecimal() or int(fixed[1]) > MAX_POSITION:
            raise InputError(f"{path}, record {number}: '{fixed[0]:.40}' starts no valid VCF line.")
        chrom, pos, name, ref, alts, _, filters, info, *keys = fixed
        yield Record(
            chrom,
            int(pos),
            "" if name == "." else name,
            ref.upper(),
            alts.upper().split(","),
            filters in ("PASS", "."),
            info,
            "".join(keys).split(":"),
            samples,
        )


def first_records(*paths: Path) -> tuple[list[Record], bool]:
    """As many as can be read in a moment, and whether that is all of them."""
    records, size = [], 0
    for record in read_records(*paths):
        records.append(record)
        size += len(record.samples) + len(record.info)
        if len(records) == _SAMPLED_RECORDS or size > _SAMPLED_BYTES:
            return records, False
    return records, True


def _lines(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as unpacked:
        _refuse_truncated(path)
        stream = io.BufferedReader(cast(io.RawIOBase, unpacked), MEGABYTE)  # for long lines
        line = stream.readline(MEGABYTE).removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"BCF"):
            yield from _bcf_lines(path)
            return
        while line:
            if len(line) >= MAX_LINE_MEGABYTES * MEGABYTE:
                raise InputError(f"{path} has a line of over {MAX_LINE_MEGABYTES} MB: not a VCF.")
            if not line.isspace():
                yield line
            line = stream.readline(MAX_LINE_MEGABYTES * MEGABYTE)


def _refuse_truncated(path: Path) -> None:
    """A bgzipped file that is cut between two blocks would read without an error."""
    with path.open("rb") as file:
        if file.read(16)[10:] == _BGZF_END[10:16]:
            file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
            if file.read() != _BGZF_END:
                raise InputError(f"{path} is truncated: it has no end marker. Copy it again.")


def _bcf_lines(path: Path) -> Iterator[bytes]:
    import pysam

    pysam.set_verbosity(0)  # or htslib complains of the index that is not needed
    try:
        with pysam.VariantFile(str(path)) as file:
            yield from str(file.header).encode().splitlines()
            for record in file:
                for unused in set(record.format) - {"GT", "AD", "DP"}:
                    del record.format[unused]
                yield str(record).encode()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is a damaged BCF file ({error}). Copy it again.") from None
