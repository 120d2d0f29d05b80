"""Find what is wrong with alignment files, from their headers and indexes alone."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from readtrend.counting.alignment import Alignment, UnusableAlignment, inspect_alignment
from readtrend.inputs.contigs import match_contigs, plain_name
from readtrend.inputs.reference import open_reference
from readtrend.inputs.text import some

_CHECKSUM_BASES = 200_000_000
"""Checksums are compared for this much of the reference. Decoding verifies the rest."""
_CHECKSUM_STEP = 1 << 24
_SHOWN = 20


def check_alignments(files: Mapping[str, Sequence[Path]], reference: Path) -> list[str]:
    """Every problem of the files of each sample. Files with the same problem are named together."""
    files_with: dict[str, list[Path]] = defaultdict(list)
    mismatches: dict[tuple[bool, str], str] = {}
    problems = list(_listed_twice(files))
    with open_reference(reference) as fasta:
        lengths = dict(zip(fasta.references, fasta.lengths, strict=True))

        @cache
        def checksum(contig: str) -> str:
            digest = hashlib.md5(usedforsecurity=False)
            for start in range(0, lengths[contig], _CHECKSUM_STEP):
                digest.update(fasta.fetch(contig, start, start + _CHECKSUM_STEP).upper().encode())
            return digest.hexdigest()

        for path in dict.fromkeys(path for paths in files.values() for path in paths):
            try:
                file = inspect_alignment(path)
            except UnusableAlignment as error:
                files_with[error.cause].append(path)
                continue
            if len(file.samples) > 1:
                files_with[
                    f"Holds several samples ({some(file.samples)}). Split it by sample with "
                    "`samtools split`, or correct the SM tags of its header."
                ].append(path)
            # Most files have the same contigs, of which there may be thousands.
            contigs = file.is_cram, file.contig_lines
            if contigs not in mismatches:
                mismatches[contigs] = _mismatch(file, lengths, checksum)
            if mismatch := mismatches[contigs]:
                files_with[
                    f"Not aligned to {reference}: {mismatch}. Set `reference` to the FASTA file "
                    "that the reads were aligned to."
                ].append(path)
    return problems + [f"{_some_paths(paths)}: {problem}" for problem, paths in files_with.items()]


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


def _mismatch(file: Alignment, lengths: dict[str, int], checksum: Callable[[str], str]) -> str:
    """How the file's contigs differ from those of the reference, if they do."""
    known = match_contigs(file.lengths, lengths)
    if not known:
        return f"its contigs are {some(file.lengths, 3)}, and the reference's {some(lengths, 3)}"
    # hg19 and GRCh37 differ in their mitochondria alone, which matters only with genes there.
    nuclear = [name for name in known if plain_name(name) != "MT"]
    for name in nuclear:
        if file.lengths[name] != lengths[known[name]]:
            return f"{name} has {file.lengths[name]:,} bases, not {lengths[known[name]]:,}"
    # A CRAM holds only differences from its reference, so the bases must be the same too.
    stated = file.checksums() if file.is_cram else {}
    checked = 0
    for name in sorted(stated.keys() & nuclear, key=lambda name: (file.lengths[name], name)):
        if checked < _CHECKSUM_BASES and stated[name] != checksum(known[name]):
            return f"the bases of {name} have another MD5 checksum"
        checked += file.lengths[name]
    return ""


def _some_paths(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _SHOWN:,} more" if len(paths) > _SHOWN else ""
    return ", ".join(map(str, paths[:_SHOWN])) + more
