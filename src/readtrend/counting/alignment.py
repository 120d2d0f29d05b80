"""Make sure that an alignment file is whole, sorted and indexed, without reading its reads."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import pysam

from readtrend.counting.bam import ContigIndex, read_bai
from readtrend.counting.bgzf import END_MARKER, inflate_from
from readtrend.errors import InputError

_CRAM_END_BYTES = 38
_CRAM_CONTAINER_HEADER = 200
"""More than the header of a container takes."""
_NO_CONTIG = -1


class UnusableAlignment(InputError):
    """A file whose reads cannot be counted."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


@dataclass(frozen=True)
class Alignment:
    """A usable BAM or CRAM file."""

    path: Path
    index: Path
    is_cram: bool
    header: str
    lengths: dict[str, int]
    """The length of each contig, in the file's order."""

    @cached_property
    def samples(self) -> list[str]:
        return sorted(set(re.findall(r"(?m)^@RG.*\tSM:([^\t\n]*)", self.header)))

    @cached_property
    def contig_lines(self) -> str:
        return "\n".join(line for line in self.header.splitlines() if line.startswith("@SQ"))

    def checksums(self) -> dict[str, str]:
        """The MD5 of each contig for which the header has one."""
        rows = (
            dict(re.findall(r"\t(..):([^\t]*)", line)) for line in self.contig_lines.split("\n")
        )
        return {row["SN"]: row["M5"].lower() for row in rows if "M5" in row}


def inspect_alignment(path: Path) -> Alignment:
    """Read a file's header and find its index, or raise UnusableAlignment."""
    try:
        with path.open("rb") as stream:
            is_cram = _check_both_ends(path, stream)
        header, lengths = _read_header(path)
    except OSError as error:
        raise UnusableAlignment(path, f"{error.strerror}. Correct the sample sheet.") from None
    if not lengths:
        raise UnusableAlignment(path, "The reads are not aligned. Align, sort and index them.")
    suffixes = [".crai"] if is_cram else [".bai", ".csi"]
    indexes = [i for s in suffixes for i in (Path(f"{path}{s}"), path.with_suffix(s)) if i.exists()]
    order = "".join(re.findall(r"^@HD.*\tSO:(\w+)", header))
    if order == "queryname" or (order != "coordinate" and not indexes):
        raise UnusableAlignment(
            path, "Not marked as sorted by position. Run `samtools sort`, then `samtools index`."
        )
    if not indexes:
        raise UnusableAlignment(path, f"No {suffixes[0]} index beside it. Run `samtools index`.")
    for index in indexes:
        if _index_fits(path, index, len(lengths)):
            return Alignment(path, index, is_cram, header, lengths)
    raise UnusableAlignment(path, "The index is stale or damaged. Run `samtools index` again.")


def _check_both_ends(path: Path, stream: BinaryIO) -> bool:
    """Whether the file is a CRAM. One that is cut between blocks would read without an error."""
    start = stream.read(4)
    stream.seek(max(path.stat().st_size - _CRAM_END_BYTES, 0))
    end = stream.read()
    is_cram = start == b"CRAM"
    if start and not is_cram and not END_MARKER.startswith(start):
        raise UnusableAlignment(path, "Neither BAM nor CRAM. Convert SAM with `samtools sort`.")
    if not (b"EOF" in end if is_cram else end.endswith(END_MARKER)):
        raise UnusableAlignment(path, "Truncated: the end marker is missing. Copy it again.")
    return is_cram


def _read_header(path: Path) -> tuple[str, dict[str, int]]:
    verbosity = pysam.set_verbosity(0)
    try:
        # Given a stream and not a name, htslib spends no time on loading the index.
        with path.open("rb") as stream, pysam.AlignmentFile(stream, check_sq=False) as file:
            if file.is_bam or file.is_cram:
                return str(file.header), dict(zip(file.references, file.lengths, strict=True))
    except (OSError, ValueError):
        pass
    finally:
        pysam.set_verbosity(verbosity)
    raise UnusableAlignment(path, "Has no readable BAM or CRAM header. Check that it is the file.")


def _index_fits(path: Path, index: Path, n_contigs: int) -> bool:
    """Judge by content where possible, since copying often leaves a good index the older file."""
    older = index.stat().st_mtime < path.stat().st_mtime
    try:
        with path.open("rb") as stream:
            if index.suffix == ".crai":
                return _crai_fits(stream, index)
            if index.suffix == ".bai":
                return _bai_fits(stream, index, n_contigs, thorough=older)
            return not older
    except (OSError, EOFError, ValueError, struct.error, zlib.error):
        return False


def _bai_fits(stream: BinaryIO, index: Path, n_contigs: int, thorough: bool) -> bool:
    """Whether a contig ends where the index says: the first, or if `thorough` the last."""
    with index.open("rb") as file:
        if file.read(8) != struct.pack("<4si", b"BAI\1", n_contigs):
            return False
    with_reads: Iterator[tuple[int, ContigIndex]] = (
        (number, contig) for number, contig in enumerate(read_bai(index)) if len(contig.windows)
    )
    for number, contig in list(with_reads)[-1:] if thorough else islice(with_reads, 1):
        if _contig_at(stream, int(contig.windows[-1])) != number:
            return False
        following = _contig_at(stream, contig.end) if contig.end else _NO_CONTIG
        return following == _NO_CONTIG or (not thorough and number < following < n_contigs)
    return True


def _contig_at(stream: BinaryIO, virtual_offset: int) -> int:
    record = bytes(islice(chain.from_iterable(inflate_from(stream, virtual_offset)), 8))
    return int.from_bytes(record[4:], "little", signed=True) if record else _NO_CONTIG


def _crai_fits(stream: BinaryIO, index: Path) -> bool:
    """Whether the last slice of the index ends the last container of the file."""
    last = gzip.decompress(index.read_bytes()).split()[-3:]
    if not last:
        return True
    container, slice_start, slice_size = map(int, last)
    stream.seek(container)
    size = int.from_bytes(stream.read(4), "little")
    spare = stream.seek(0, 2) - container - size
    return size == slice_start + slice_size and 0 < spare < _CRAM_END_BYTES + _CRAM_CONTAINER_HEADER
