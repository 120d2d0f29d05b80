"""Make sure that an alignment file is whole, sorted and indexed, without reading its reads."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import pysam

from readtrend.counts.bgzf import END_MARKER
from readtrend.counts.indexes import index_fits
from readtrend.errors import InputError

STALE_INDEX = "The index is stale or damaged. Run `samtools index` again."
_CRAM_END_BYTES = 38
_CRAM_WITHOUT_END = b"CRAM\2\0"
"""Version 2.0 has no end marker. Its index still shows whether it is whole."""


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
        return sorted(set(re.findall(r"\n@RG.*\tSM:([^\t\n]*)", f"\n{self.header}")))

    @cached_property
    def contig_lines(self) -> str:
        return "\n".join(re.findall("@SQ\t.*", self.header))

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
        if index_fits(path, index):
            return Alignment(path, index, is_cram, header, lengths)
    raise UnusableAlignment(path, STALE_INDEX)


def _check_both_ends(path: Path, stream: BinaryIO) -> bool:
    """Whether the file is a CRAM. One that is cut between blocks would read without an error."""
    start = stream.read(len(_CRAM_WITHOUT_END))
    stream.seek(max(path.stat().st_size - _CRAM_END_BYTES, 0))
    end = stream.read()
    is_cram = start.startswith(b"CRAM")
    if start and not is_cram and not END_MARKER.startswith(start[:4]):
        raise UnusableAlignment(path, "Neither BAM nor CRAM. Convert SAM with `samtools sort`.")
    marked = b"EOF" in end if is_cram else end.endswith(END_MARKER)
    if not marked and start != _CRAM_WITHOUT_END:
        raise UnusableAlignment(path, "Truncated: the end marker is missing. Copy it again.")
    return is_cram


def _read_header(path: Path) -> tuple[str, dict[str, int]]:
    verbosity, errors = pysam.set_verbosity(0), pysam.set_encoding_error_handler("replace")
    try:
        # Given the file's name, htslib would load its index, and crash on one that is cut short.
        with path.open("rb") as raw, pysam.AlignmentFile(raw.fileno(), check_sq=False) as file:
            if file.is_bam or file.is_cram:
                return str(file.header), dict(zip(file.references, file.lengths, strict=True))
    except (OSError, ValueError):
        pass
    finally:
        pysam.set_verbosity(verbosity)
        pysam.set_encoding_error_handler(errors)
    raise UnusableAlignment(path, "Has no readable BAM or CRAM header. Check that it is the file.")
