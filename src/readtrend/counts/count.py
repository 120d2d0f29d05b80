"""Count one person's reads at every target base."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np
import pysam

from readtrend.counts.alignment import STALE_INDEX, UnusableAlignment, inspect_alignment
from readtrend.counts.bam import read_bam
from readtrend.counts.block import Counts, cut
from readtrend.counts.cram import read_with_samtools
from readtrend.counts.header import Filters, Header, describe
from readtrend.counts.indexes import read_bai
from readtrend.counts.layout import Stretch, joined
from readtrend.counts.reference import checksums, zone_bases
from readtrend.counts.store import write_store
from readtrend.counts.tally import Tally
from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs

CONTEXT = 160
"""The bases around targets that are compared with reads. A read of this length that touches a
target is seen whole, so its marks and gaps do not depend on where the targets end."""
_BLOCKS_AT_ONCE = 4


def count_person(
    sample: str,
    alignments: Sequence[Path],
    reference: Path,
    layout: Sequence[Stretch],
    filters: Filters,
    output: Path,
    known_checksums: dict[str, str] | None = None,
) -> None:
    """Write one store with the reads of all of a person's BAM and CRAM files."""
    fates: Counter[str] = Counter()

    def count(fasta: pysam.FastaFile) -> Iterator[Counts]:
        lengths = {block.contig: fasta.get_reference_length(block.contig) for block in layout}
        sources = [_Source(path, lengths, reference) for path in alignments]
        for blocks in _batches(layout):
            stretch = joined(blocks, CONTEXT)
            tally = Tally(stretch, zone_bases(fasta, stretch), filters)
            for source in sources:
                source.add_to(tally, stretch)
            counts, more_fates = tally.finish()
            fates.update(more_fates)
            yield from (cut(counts, stretch, block) for block in blocks)

    def header() -> Header:
        contigs = known_checksums or checksums(fasta, layout)
        return Header(sample, describe(alignments), filters, contigs, dict(fates))

    with pysam.FastaFile(str(reference)) as fasta:
        write_store(output, layout, count(fasta), header)


def _batches(layout: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    """Neighbouring blocks of one contig, few enough to bound the memory."""
    for _, group in groupby(layout, key=lambda block: block.contig):
        blocks = list(group)
        for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
            yield blocks[first : first + _BLOCKS_AT_ONCE]


class _Source:
    """The reads of one BAM or CRAM file, under the reference's names for its contigs."""

    def __init__(self, path: Path, lengths: dict[str, int], reference: Path) -> None:
        self._file = file = inspect_alignment(path)
        self._reference = reference
        self._names = match_contigs(lengths, file.lengths)
        self._numbers = {name: number for number, name in enumerate(file.lengths)}
        is_bai = file.index.suffix == ".bai"
        try:
            self._bai = dict(enumerate(read_bai(file.index))) if is_bai else None
        except (struct.error, ValueError):
            raise UnusableAlignment(path, STALE_INDEX) from None
        for contig, name in self._names.items():
            if file.lengths[name] != lengths[contig]:
                raise InputError(
                    f"{path}: {name} has {file.lengths[name]:,} bases, but {lengths[contig]:,} in "
                    f"{reference}. Use the reference of the alignment, or leave out its genes."
                )

    def add_to(self, tally: Tally, stretch: Stretch) -> None:
        if not (name := self._names.get(stretch.contig)):
            return
        number = self._numbers[name]
        if self._bai is None:
            runs = read_with_samtools(self._file, name, stretch, self._reference)
        else:
            runs = read_bam(self._file.path, self._bai.get(number, np.empty(0, int)), stretch)
        try:
            with closing(runs):
                for zones, chunks in runs:
                    tally.add(number, zones, chunks)
        except ValueError as error:
            raise InputError(
                f"{self._file.path} cannot be read on {name}: {error}. Check that it was aligned "
                f"to {self._reference}, and index it again with `samtools index`."
            ) from None
