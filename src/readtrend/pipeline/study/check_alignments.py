"""Find what is wrong with the files of a sample sheet, from their headers and indexes alone."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pysam

from readtrend.counts.alignment import Alignment, UnusableAlignment, inspect_alignment
from readtrend.counts.container import read_header
from readtrend.counts.header import fingerprint, is_store
from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.problems import Problems
from readtrend.formats.reference import contig_lengths, open_reference
from readtrend.formats.text import some
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.stores import (
    SHOWN_PATHS,
    Source,
    StoreFinder,
    about_sources,
    layout_of,
)
from readtrend.variants.gene_model import GeneModel

_CHECKSUM_BASES = 200_000_000
"""Checksums are compared for this much of the reference. Decoding verifies the rest."""
_CHECKSUM_STEP = 1 << 24
_IF_RIGHT = "Correct the sheet or, if it is right, set `reads: {check_sample_names: false}`."


def check_files(
    config: Config, files: Mapping[str, Sequence[str]], genes: GeneModel | None
) -> list[str]:
    """What to tell the user of the counts, or an InputError with every problem."""
    finder = StoreFinder(config, layout_of(genes)) if genes else None
    sources = check_sources(config, files, finder)
    return [*about_sources(sources.values(), config.outdir / "work" / "counts")]


def check_sources(
    config: Config,
    files: Mapping[str, Sequence[str]],
    finder: StoreFinder | None,
    done: Collection[str] = (),
) -> dict[str, Source]:
    """The source of everybody who is not `done`, or an InputError with every problem.

    Without a finder nobody is known to be counted, so a missing file may be no problem.
    """
    assert config.reference
    waiting = {sample: names for sample, names in files.items() if sample not in done}
    sources, problems = finder.sources(waiting) if finder else ({}, [])
    paths = {sample: [Path(name) for name in names] for sample, names in files.items()}
    counted = {sample for sample in files if sample not in sources or sources[sample].store}
    if not finder:
        counted = set(files) if (config.outdir / "work" / "counts").exists() else set()
    problems += check_alignments(paths, config.reference, counted, config.reads.check_sample_names)
    Problems(problems).raise_any()
    return sources


def check_alignments(
    files: Mapping[str, Sequence[Path]],
    reference: Path,
    counted: Collection[str] = (),
    check_names: bool = True,
) -> list[str]:
    """Every problem of the files of each sample. Files with the same problem are named together.

    The alignments of those who are `counted` need not be usable any more.
    """
    problems, genome = Problems(), None
    with problems.noted():
        genome = _Reference(reference)
    files_with: dict[str, list[Path]] = defaultdict(list)
    names: dict[str, dict[str, Path]] = defaultdict(dict)
    listings: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    for sample, path in ((sample, path) for sample, paths in files.items() for path in paths):
        contents = [] if is_store(path) else [fingerprint(path)]
        if is_store(path) and path.is_file():
            with suppress(InputError, OSError):  # The finder of stores reports it.
                header = read_header(path)
                names[sample][header.sample] = path
                contents = [was for _, was in header.files if not was.endswith("bytes")]
                contents = contents or [f"{header.sample} {header.digest}"]
        elif sample not in counted:
            try:
                file = inspect_alignment(path)
                names[sample] |= dict.fromkeys(file.samples[:1], path)
                for problem in _problems_of(file, genome):
                    files_with[problem].append(path)
            except UnusableAlignment as error:
                files_with[error.cause].append(path)
        for content in filter(None, contents):
            listings[content].append((sample, path))
    problems += _listed_twice(listings)
    problems += _other_people(names, files.keys()) if check_names else []
    return problems + [
        f"{some(paths, SHOWN_PATHS)}: {problem}" for problem, paths in files_with.items()
    ]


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


def _problems_of(file: Alignment, reference: _Reference | None) -> Iterator[str]:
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


def _listed_twice(listings: Mapping[str, list[tuple[str, Path]]]) -> Iterator[str]:
    for samples, paths in (zip(*same, strict=True) for same in listings.values() if len(same) > 1):
        yield (
            f"{some(dict.fromkeys(paths), SHOWN_PATHS)}: Listed more than once, for "
            f"{some(samples)}: the reads are the same. List each file once, and no copy of it."
        )


def _other_people(names: Mapping[str, Mapping[str, Path]], ids: Collection[str]) -> Iterator[str]:
    """By the name that each file gives its sample. One that all files give says nothing."""
    if len({name for own in names.values() for name in own}) == 1 and len(names) == len(ids) > 2:
        return
    swapped = [
        f"{path} (listed for {sample}, but of {name})"
        for sample, own in names.items()
        for name, path in own.items()
        if name != sample and name in ids
    ]
    if swapped:
        listed = "; ".join(swapped[:20]) + (" and more" if len(swapped) > 20 else "")
        yield f"These files name another person of the sheet as their sample: {listed}. {_IF_RIGHT}"
    for sample, own in names.items():
        if len(own) > 1 and not (own.keys() - {sample}) & set(ids):
            yield (
                f"{some(own.values(), SHOWN_PATHS)}: Listed for {sample}, but of several samples "
                f"({some(own)}). {_IF_RIGHT}"
            )
