"""Open an alignment file just far enough to know what it is."""

from dataclasses import dataclass
from pathlib import Path

import pysam

from readtrend.errors import InputError


@dataclass(frozen=True)
class Header:
    """What an alignment file says of itself, and where its index is."""

    path: Path
    is_cram: bool
    index: Path | None
    lengths: dict[str, int]
    """The length of each contig, in the file's order."""
    text: str


def read_header(path: Path) -> Header:
    """Read the header of a BAM or CRAM file, and make sure that the file is whole."""
    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(str(path.absolute()), check_sq=False) as file:
            is_cram, is_bam = file.is_cram, file.is_bam
            lengths = dict(zip(file.references, file.lengths, strict=True))
            text = str(file.header)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}).") from None
    finally:
        pysam.set_verbosity(verbosity)
    suffixes = [".crai"] if is_cram else [".bai", ".csi"]
    indexes = (i for s in suffixes for i in (Path(f"{path}{s}"), path.with_suffix(s)))
    return Header(
        path, is_cram, next((i.absolute() for i in indexes if i.exists()), None), lengths, text
    )
