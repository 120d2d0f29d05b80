"""Find what is wrong with alignment files, from their headers and indexes alone."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pysam

from readtrend.counts.alignment import Alignment, UnusableAlignment, inspect_alignment
from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.reference import contig_lengths, open_reference
from readtrend.formats.text import some

_CHECKSUM_BASES = 200_000_000
"""Checksums are compared for this much of the reference. Decoding verifies the rest."""
_CHECKSUM_STEP = 1 << 24
_SHOWN = 20


def check_alignments(files: Mapping[str, Sequence[Path]], reference: Path) -> list[str]:
    """Every problem of the files of each sample. Files with the same problem are named together."""
    problems = list(_listed_twice(files))
    try:
        genome = _Reference(reference)
    except InputError as error:
        problems += error.problems
        genome = None
    files_with: dict[str, list[Path]] = defaultdict(list)
    for path in dict.fromkeys(path for paths in files.values() for path in paths):
        for problem in _problems_of(path, genome):
            files_with[problem].append(path)
    return problems + [f"{_some_paths(paths)}: {problem}" for problem, paths in files_with.items()]


class _Reference:
    """Compares the contigs of alignments with those of a FASTA file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lengths = contig_lengths(path)
        self._mismatches: dict[tuple[bool, str], str] = {}
        self._checksums: dict[str, str] = {}

    def mismatch(self, file: Alignment) -> str:
        """How the file's contigs differ, if they do. Most files have the same thousands of them."""
        contigs = file.is_cram, file.contig_lines
        if contigs not in self._mismatches:
            self._mismatches[contigs] = self._compare(file)
        return self._mismatches[contigs]

    def _compare(self, file: Alignment) -> str:
        theirs, ours = file.lengths, self._lengths
        known = match_contigs(theirs, ours)
        if not known:
            return f"its contigs are {some(theirs, 3)}, and the reference's {some(ours, 3)}"
        # hg19 and GRCh37 differ in their mitochondria alone, which matters only with genes there.
        nuclear = [name for name in known if plain_name(name) != "MT"]
        for name in nuclear:
            if theirs[name] != ours[known[name]]:
                return f"{name} has {theirs[name]:,} bases, not {ours[known[name]]:,}"
        # A CRAM holds only differences from its reference, so the bases must be the same too.
        stated = file.checksums() if file.is_cram else {}
        checked = 0
        with open_reference(self.path) as fasta:
            for name in sorted(stated.keys() & nuclear, key=lambda name: (theirs[name], name)):
                if checked < _CHECKSUM_BASES and stated[name] != self._checksum(fasta, known[name]):
                    return f"the bases of {name} have another MD5 checksum"
                checked += theirs[name]
        return ""

    def _checksum(self, fasta: pysam.FastaFile, contig: str) -> str:
        if contig not in self._checksums:
            digest = hashlib.md5(usedforsecurity=False)
            for start in range(0, self._lengths[contig], _CHECKSUM_STEP):
                digest.update(fasta.fetch(contig, start, start + _CHECKSUM_STEP).upper().encode())
            self._checksums[contig] = digest.hexdigest()
        return self._checksums[contig]


def _problems_of(path: Path, reference: _Reference | None) -> Iterator[str]:
    try:
        file = inspect_alignment(path)
    except UnusableAlignment as error:
        yield error.cause
        return
    if len(file.samples) > 1:
        yield (
            f"Holds several samples ({some(file.samples)}). Split it by sample with "
            "`samtools split`, or correct the SM tags of its header."
        )
    if reference and (mismatch := reference.mismatch(file)):
        yield (
            f"Not aligned to {reference.path}: {mismatch}. Set `reference` to the FASTA file "
            "that the reads were aligned to."
        )


def _listed_twice(files: Mapping[str, Sequence[Path]]) -> Iterator[str]:
    listings: dict[tuple[int, int], list[tuple[str, Path]]] = defaultdict(list)
    for sample, paths in files.items():
        for path in paths:
            with suppress(OSError):  # Reported when the file is opened.
                status = path.stat()
                listings[status.st_dev, status.st_ino].append((sample, path))
    for (first, path), *others in listings.values():
        if others:
            samples = some([first, *(sample for sample, _ in others)])
            yield f"{path}: Listed more than once, for {samples}. List each file once."


def _some_paths(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _SHOWN:,} more" if len(paths) > _SHOWN else ""
    return ", ".join(map(str, paths[:_SHOWN])) + more
