"""The reference genome."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pysam

from readtrend.errors import InputError
from readtrend.inputs.contigs import match_contigs

Fetch = Callable[[int, int], str]
"""Gives one contig's bases, in capitals, from a 0-based start up to an end."""


def open_reference(path: Path) -> pysam.FastaFile:
    """Open a FASTA file, indexing it first if need be."""
    if not path.is_file():
        raise InputError(f"{path}: No such file. Correct the path of `reference`.")
    try:
        return pysam.FastaFile(str(path))
    except (OSError, ValueError):
        raise InputError(
            f"{path} cannot be indexed as a FASTA file. It must be plain or compressed with "
            "bgzip (not gzip), and have a .fai index unless its folder is writable."
        ) from None


def contig_lengths(path: Path) -> dict[str, int]:
    with open_reference(path) as fasta:
        return dict(zip(fasta.references, fasta.lengths, strict=True))


class Genome:
    """The reference's bases under any spelling of a contig. It may have no contigs at all."""

    def __init__(self, fasta: pysam.FastaFile | None) -> None:
        self._fasta = fasta
        self._fetchers: dict[str, Fetch | None] = {}

    def fetcher(self, chrom: str) -> Fetch | None:
        if chrom not in self._fetchers:
            self._fetchers[chrom] = self._new_fetcher(chrom)
        return self._fetchers[chrom]

    def _new_fetcher(self, chrom: str) -> Fetch | None:
        fasta = self._fasta
        if fasta is None or not (name := match_contigs([chrom], fasta.references).get(chrom)):
            return None
        return lambda start, end: fasta.fetch(name, start, end).upper()


@contextmanager
def open_genome(path: Path | None) -> Iterator[Genome]:
    with open_reference(path) if path else nullcontext() as fasta:
        yield Genome(fasta)
