"""What a store says of itself."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

SUFFIX = ".counts"
COUNTING = 3
"""The version of the counting. It goes up when the same reads would give other counts."""
LACKING = {
    1: "keep no marks to tell artefacts from carriers, no phase, and no name of the aligner",
    2: "do not name the aligner, and can overstate an insertion's depth beside a deletion",
}
"""What each earlier version lacks."""

_HASHED_BYTES = 1 << 20
_END_BYTES = 1 << 16


class Filters(NamedTuple):
    """Which reads and bases are counted."""

    min_mapping_quality: int = 20
    min_base_quality: int = 20
    keep_duplicates: bool = False
    keep_improper_pairs: bool = False


@dataclass(frozen=True)
class Header:
    sample: str
    files: list[tuple[str, str]]
    """The name and the fingerprint of each alignment file."""
    filters: Filters
    reference: dict[str, str]
    """The checksum of each contig."""
    fates: dict[str, int] = field(default_factory=dict)
    """How many reads and bases were kept, and how many each filter dropped."""
    aligners: list[str] = field(default_factory=list)
    """Those that the files name."""
    counting: int = COUNTING
    mean_depth: float = 0
    substitution_rate: float = 0
    """Beside any one allele, the others for each base counted. Most are errors."""
    indel_rate: float = 0
    layout: str = ""
    """The digest of the targets."""
    digest: str = ""
    """The digest of the counts."""

    def to_json(self) -> str:
        return json.dumps(asdict(self) | {"filters": self.filters._asdict()})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        given = json.loads(text)
        files = [tuple(file) for file in given["files"]]
        return cls(**given | {"files": files, "filters": Filters(**given["filters"])})


def is_store(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def describe(files: Iterable[Path]) -> list[tuple[str, str]]:
    """Files as a header lists them."""
    return sorted((path.name, fingerprint(path)) for path in files)


def fingerprint(path: Path) -> str:
    """A small file's digest, or a large one's size and the digest of its ends; "" if it is gone."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if size <= _HASHED_BYTES:
                return f"sha256 {hashlib.sha256(file.read()).hexdigest()}"
            start = file.read(_END_BYTES)
            file.seek(size - _END_BYTES)
            return f"{size} bytes, ends {hashlib.sha256(start + file.read()).hexdigest()}"
    except OSError:
        return ""
