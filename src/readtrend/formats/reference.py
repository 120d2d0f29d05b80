"""The reference genome."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import pysam

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.formats.text import refuse_unreadable

Fetch = Callable[[int, int], str]
"""Gives one contig's bases, in capitals, from a 0-based start up to an end."""

_PROBED_BASES, _PROBED_CONTIGS = 1_000_000, 1000


def open_reference(path: Path) -> pysam.FastaFile:
    """Open a FASTA file, indexing it first if need be."""
    refuse_unreadable(path)
    try:
        return pysam.FastaFile(str(path))
    except (OSError, ValueError):
        raise InputError(
            f"{path} cannot be indexed as a FASTA file. It must be plain or compressed with "
            "bgzip (not gzip), and have a .fai index unless its folder is writable."
        ) from None


def contig_lengths(path: Path) -> dict[str, int]:
    with open_reference(path) as fasta:
        if _index_is_stale(fasta) or _has_moved_contigs(path):
            raise InputError(
                f"{path} does not fit its index: it has been cut or changed since. Check that it "
                "is whole, and run `samtools faidx` on it or delete its .fai file."
            )
        return dict(zip(fasta.references, fasta.lengths, strict=True))


def _index_is_stale(fasta: pysam.FastaFile) -> bool:
    """An edit moves the last contig, so that it seems to start in a header or to end too soon."""
    contig, length = fasta.references[-1], fasta.lengths[-1]
    try:
        ends = fasta.fetch(contig, 0, _PROBED_BASES) + fasta.fetch(contig, max(0, length - 1))
    except (OSError, ValueError):
        return True
    return not ends.isalpha()


def _has_moved_contigs(path: Path) -> bool:
    """Sorting or renaming them can keep a plain file's size, so each must follow its own name."""
    rows = [line.split(b"\t") for line in Path(f"{path}.fai").read_bytes().splitlines()]
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        for name, _, start, *_ in rows[:_PROBED_CONTIGS] if text[:1] == b">" else []:
            above = text[text.rfind(b"\n", 0, int(start) - 1) + 1 : int(start)]
            if above.removeprefix(b">").split()[:1] != [name]:
                return True
    return False


class Genome:
    """The reference's bases under any spelling of a contig. It may have no contigs at all."""

    def __init__(self, fasta: pysam.FastaFile | None) -> None:
        self._fasta = fasta
        self.fetcher = cache(self._fetcher)

    def _fetcher(self, chrom: str) -> Fetch | None:
        if (fasta := self._fasta) is None:
            return None
        # Matching goes through all contigs, which a draft genome has 100,000 of.
        name = chrom if chrom in fasta else match_contigs([chrom], fasta.references).get(chrom)
        return (lambda start, end: fasta.fetch(name, max(start, 0), end).upper()) if name else None


@contextmanager
def open_genome(path: Path | None) -> Iterator[Genome]:
    with open_reference(path) if path else nullcontext() as fasta:
        yield Genome(fasta)
