"""Read a store of format version 1, which has no header, marks or links."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.block import Counts
from readtrend.counts.container import LAYOUT, DamagedStore, open_store
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.counts.packing import unpack
from readtrend.counts.store import decode


class Version1:
    """Its one checksum runs through all of the content, so it is read whole."""

    def __init__(self, path: Path) -> None:
        with open_store(path, [b"1"]) as file:
            whole = [file.plain(row) for row in range(len(file))]
            digest, rows = whole[-1][0], [row[1:] for row in whole]
            self.layout = [
                Stretch(contig.decode(), unpack(_bytes(targets), True).reshape(-1, 2))
                for contig, targets, *_ in rows
            ]
            content = hashlib.sha256()
            for block in self.layout:
                content.update(block.contig.encode() + block.targets.tobytes())
            for row in rows:
                content.update(b"".join(row))
            stated = file.about[LAYOUT].decode(), digest.decode()
            if stated != (layout_digest(self.layout), content.hexdigest()):
                raise DamagedStore(path)
            # An empty column adds nothing to the checksum, so only this notices its loss.
            self._rows = [(steps, jumps, edges, cells) for _, _, steps, jumps, edges, cells in rows]

    def counts(self, blocks: Sequence[int]) -> Iterator[Counts]:
        for number in blocks:
            block = self.layout[number]
            counts = decode(block, *map(_bytes, self._rows[number]))
            position = block.position_of(counts.cells.position)  # It held offsets.
            yield counts._replace(cells=counts.cells._replace(position=position))


def _bytes(value: bytes) -> Ints:
    return np.frombuffer(value, dtype=np.uint8)
