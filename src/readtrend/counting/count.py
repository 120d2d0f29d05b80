"""Count one person's reads at every target base."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np
import pysam

from readtrend.counting.bam import read_bam, read_linear_index
from readtrend.counting.cram import read_with_samtools
from readtrend.counting.header import read_header
from readtrend.counting.layout import Stretch, read_layout
from readtrend.counting.reference import zone_bases
from readtrend.counting.store import Counts, write_store
from readtrend.counting.tally import Tally
from readtrend.errors import InputError
from readtrend.inputs.contigs import match_contigs

_BLOCKS_AT_ONCE = 32


def count_person(
    alignments: Sequence[Path],
    reference: Path,
    targets_bed: Path,
    output: Path,
    *,
    min_mapping_quality: int,
    min_base_quality: int,
) -> None:
    """Write one store with the reads of all of a person's BAM and CRAM files."""
    layout = read_layout(targets_bed)
    contigs = {block.contig for block in layout}
    files = [_Alignment(path, contigs, reference) for path in alignments]

    def count(fasta: pysam.FastaFile) -> Iterator[Counts]:
        for blocks in _batches(layout):
            stretch = Stretch(blocks[0].contig, np.concatenate([b.targets for b in blocks]))
            bases = zone_bases(fasta, stretch)
            tally = Tally(stretch, bases, min_mapping_quality, min_base_quality)
            for file in files:
                file.add_to(tally, stretch)
            yield from tally.counts(blocks)

    with pysam.FastaFile(str(reference)) as fasta:
        write_store(output, layout, count(fasta))


def _batches(layout: list[Stretch]) -> Iterator[list[Stretch]]:
    """Neighbouring blocks of one contig, few enough to bound the memory."""
    for _, group in groupby(layout, key=lambda block: block.contig):
        blocks = list(group)
        for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
            yield blocks[first : first + _BLOCKS_AT_ONCE]


class _Alignment:
    """One BAM or CRAM file."""

    def __init__(self, path: Path, contigs: set[str], reference: Path) -> None:
        self._header = header = read_header(path)
        self._reference = reference
        self._names = match_contigs(contigs, header.lengths)
        self._numbers = {name: number for number, name in enumerate(header.lengths)}
        self._linear = read_linear_index(header.index) if header.index.suffix == ".bai" else None

    def add_to(self, tally: Tally, stretch: Stretch) -> None:
        if not (name := self._names.get(stretch.contig)):
            return
        number = self._numbers[name]
        if self._linear is None:
            runs = read_with_samtools(self._header, name, stretch, self._reference)
        else:
            runs = read_bam(self._header.path, self._linear[number], stretch)
        try:
            with closing(runs):
                for zones, chunks in runs:
                    tally.add(number, zones, chunks)
        except ValueError as error:
            raise InputError(
                f"{self._header.path} cannot be read on {name}: {error}. Index it again with "
                "`samtools index`; if that fails too, restore the file from its source."
            ) from None
