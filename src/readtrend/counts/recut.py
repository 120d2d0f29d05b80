"""Make a store over the study's targets out of one that was counted over others."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from readtrend.counts.block import Counts, cut, join, no_reads
from readtrend.counts.header import Header, is_store
from readtrend.counts.layout import Stretch, joined
from readtrend.counts.store import Stores, write_store
from readtrend.counts.version1 import Version1
from readtrend.formats.contigs import match_contigs

Reader = Callable[[Sequence[int]], Iterator[Counts]]


def recut_store(source: Path, header: Header, layout: Sequence[Stretch], output: Path) -> None:
    """Write the source's counts where it has any, and no reads elsewhere."""
    if is_store(source):
        stores = Stores([source])
        counts = _recut(stores.layout, partial(stores.counts, 0), layout)
    else:
        old = Version1(source)
        counts = _recut(old.layout, old.counts, layout)
    write_store(output, layout, counts, lambda: header)


def _recut(theirs: Sequence[Stretch], read: Reader, ours: Sequence[Stretch]) -> Iterator[Counts]:
    names = match_contigs({block.contig for block in ours}, {block.contig for block in theirs})
    for block in ours:
        contig, start, end = names.get(block.contig), block.starts[0], block.ends[-1]
        near = [
            number
            for number, other in enumerate(theirs)
            if other.contig == contig and other.starts[0] < end and other.ends[-1] > start
        ]
        if near:
            yield cut(join(list(read(near))), joined([theirs[number] for number in near]), block)
        else:
            yield no_reads(block)
