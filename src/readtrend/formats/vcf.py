"""Read VCF and BCF files from start to end, without parsing their samples.

Text is split here, not by htslib: that is several times faster, and takes plain gzip too.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, cast

from readtrend.errors import InputError
from readtrend.formats.intervals import MAX_POSITION
from readtrend.formats.text import MEGABYTE, open_bytes, some

MAX_LINE_MEGABYTES = 200
_SAMPLED_RECORDS, _SAMPLED_CALLS = 5000, 8_000_000
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_PAIR = re.compile(r'([^\s,=]+)=("(?:[^"\\]|\\.)*"|[^,]*)')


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
    samples: Any
    """The sample columns as they are written: bytes of text, or cyvcf2's record of a BCF."""


def read_header(*paths: Path) -> Header:
    """What the headers of one or several files say together."""
    headers = [_header(path) for path in paths]
    return Header(
        list(dict.fromkeys(sample for header in headers for sample in header.samples)),
        {name: length for header in headers for name, length in header.lengths.items()},
        {name: meaning for header in headers for name, meaning in header.info.items()},
        {name: meaning for header in headers for name, meaning in header.formats.items()},
    )


def read_records(*paths: Path, samples: bool = True) -> Iterator[Record]:
    """The records of one file after another. Without `samples`, those of a BCF come quicker."""
    for path in paths:
        yield from _bcf_records(path, samples) if _is_bcf(path) else _text_records(path)


def first_records(*paths: Path) -> tuple[list[Record], bool]:
    """As many as can be read in a moment, from the start of each file, and whether that is all."""
    records, is_whole = [], True
    for path in paths:
        found, was_whole = first_records_of(path, 1 / len(paths))
        records += found
        is_whole &= was_whole
    return records, is_whole


def first_records_of(path: Path, share: float) -> tuple[list[Record], bool]:
    """The same for one file, in a share of that moment."""
    most = share * min(_SAMPLED_RECORDS, _SAMPLED_CALLS / (1 + len(_header(path).samples)))
    records: list[Record] = []
    for record in read_records(path):
        if len(records) > most:
            return records, False
        records.append(record)
    return records, True


def _header(path: Path) -> Header:
    if _is_bcf(path):
        with _open_bcf(path) as file:
            lines = file.raw_header.strip("\n").split("\n")
    else:
        header = takewhile(lambda line: line.startswith(b"#"), _lines(path))
        lines = [line.decode(errors="replace").rstrip("\r\n") for line in header]
    if not lines or not lines[-1].startswith("#CHROM\tPOS\t"):
        raise InputError(f"{path} is not a VCF or BCF file: it has no tab-separated #CHROM line.")
    samples = lines[-1].rstrip("\t").split("\t")[9:]
    if twice := [sample for sample, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{path} has several columns for {some(twice)}. Rename or remove them.")
    defined: dict[str, dict[str, dict[str, str]]] = {"contig": {}, "INFO": {}, "FORMAT": {}}
    for line in lines:
        if found := re.match(r"##(contig|INFO|FORMAT)=<(.*)>", line):
            pairs = dict(_PAIR.findall(found[2]))
            defined[found[1]][pairs.pop("ID", "")] = pairs
    lengths = {name: pairs.get("length", "") for name, pairs in defined["contig"].items()}
    return Header(
        samples,
        {name: int(length) if length.isdecimal() else 0 for name, length in lengths.items()},
        {name: _definition(pairs) for name, pairs in defined["INFO"].items()},
        {name: _definition(pairs) for name, pairs in defined["FORMAT"].items()},
    )


def _definition(pairs: dict[str, str]) -> str:
    """The keys of a header line may come in any order."""
    return ",".join(f"{key}={pairs.get(key, '')}" for key in ("Number", "Type", "Description"))


def _text_records(path: Path) -> Iterator[Record]:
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


def _lines(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as unpacked:
        stream = io.BufferedReader(cast(io.RawIOBase, unpacked), MEGABYTE)  # for long lines
        line = stream.readline(MEGABYTE).removeprefix(b"\xef\xbb\xbf")
        while line:
            if len(line) >= MAX_LINE_MEGABYTES * MEGABYTE:
                raise InputError(f"{path} has a line of over {MAX_LINE_MEGABYTES} MB: not a VCF.")
            if not line.isspace():
                yield line
            line = stream.readline(MAX_LINE_MEGABYTES * MEGABYTE)


def _is_bcf(path: Path) -> bool:
    with open_bytes(path) as unpacked:
        _refuse_truncated(path)
        return unpacked.read(3) == b"BCF"


def _refuse_truncated(path: Path) -> None:
    """A bgzipped file that is cut between two blocks would read without an error."""
    with path.open("rb") as file:
        if file.read(16)[10:] == _BGZF_END[10:16]:
            file.seek(max(0, path.stat().st_size - len(_BGZF_END)))
            if file.read() != _BGZF_END:
                raise InputError(f"{path} is truncated: it has no end marker. Copy it again.")


@contextmanager
def _open_bcf(path: Path, *, samples: bool = True) -> Iterator[Any]:
    from cyvcf2.cyvcf2 import VCF, set_htslib_log_level

    set_htslib_log_level(0)  # or htslib complains of the index that is not needed
    try:
        # It closes with its last record, which needs the header.
        yield VCF(str(path), samples=None if samples else [])
    except Exception as error:  # cyvcf2 raises no narrower kind
        raise InputError(f"{path} is a damaged BCF file ({error}). Copy it again.") from None


def _bcf_records(path: Path, samples: bool) -> Iterator[Record]:
    with _open_bcf(path, samples=samples) as file:
        for found in file:
            yield Record(
                found.CHROM,
                found.POS,
                found.ID or "",
                found.REF.upper(),
                (",".join(found.ALT) or ".").upper().split(","),
                found.FILTER is None,
                ";".join(map(_info_text, found.INFO)) or ".",
                found.FORMAT if samples else [],
                found,
            )


def _info_text(entry: tuple[str, object]) -> str:
    key, value = entry
    return key if isinstance(value, bool) else f"{key}={_value_text(value)}"


def _value_text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_value_text, value))
    return "." if value is None else f"{value:g}" if isinstance(value, float) else str(value)
