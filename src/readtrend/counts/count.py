"""Count one person's reads at every target base."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path

import pysam

from readtrend.counts.aligners import named_in
from readtrend.counts.alignment import Alignment, inspect_alignment
from readtrend.counts.bam import bai_reader
from readtrend.counts.block import Counts, cut
from readtrend.counts.cram import samtools_reader
from readtrend.counts.header import Filters, Header, describe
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
    files = [inspect_alignment(path) for path in alignments]

    def count(fasta: pysam.FastaFile) -> Iterator[Counts]:
        lengths = {block.contig: fasta.get_reference_length(block.contig) for block in layout}
        sources = [_Source(file, lengths, reference, stack) for file in files]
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
        aligners = {name for file in files for name in named_in(file.header)}
        return Header(sample, describe(alignments), filters, contigs, dict(fates), sorted(aligners))

    with pysam.FastaFile(str(reference)) as fasta, ExitStack() as stack:
        write_store(output, layout, count(fasta), header)


def _batches(layout: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    """Neighbouring blocks of one contig, few enough to bound the memory."""
    for _, group in groupby(layout, key=lambda block: block.contig):
        blocks = list(group)
        for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
            yield blocks[first : first + _BLOCKS_AT_ONCE]


class _Source:
    """The reads of one BAM or CRAM file, under the reference's names for its contigs."""

    def __init__(
        self, file: Alignment, lengths: dict[str, int], reference: Path, stack: ExitStack
    ) -> None:
        self._file, self._reference = file, reference
        self._names = match_contigs(lengths, file.lengths)
        self._numbers = {name: number for number, name in enumerate(file.lengths)}
        for contig, name in self._names.items():
            if file.lengths[name] != lengths[contig]:
                raise InputError(
                    f"{file.path}: {name} has {file.lengths[name]:,} bases, but "
                    f"{lengths[contig]:,} in {reference}. Use the reference of the alignment, or "
                    "leave out its genes."
                )
        if file.index.suffix == ".bai":
            self._read = bai_reader(file)
        else:
            self._read = stack.enter_context(samtools_reader(file, reference))

    def add_to(self, tally: Tally, stretch: Stretch) -> None:
        if not (name := self._names.get(stretch.contig)):
            return
        try:
            with closing(self._read(name, stretch)) as runs:
                for zones, blocks in runs:
                    tally.add(self._numbers[name], zones, blocks)
        except ValueError as error:
            raise InputError(
                f"{self._file.path} cannot be read on {name}: {error}. Check that it was aligned "
                f"to {self._reference}, and index it again with `samtools index`."
            ) from None
