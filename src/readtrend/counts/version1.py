"""Read a store of format version 1, which has no header, marks or links."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readtrend.counts.block import Counts
from readtrend.counts.container import LAYOUT, DamagedStore, open_rows
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.counts.packing import unpack
from readtrend.counts.store import decode

_COLUMNS = 7


class Version1:
    """Its one checksum runs through all of the content, so it is read whole."""

    def __init__(self, path: Path) -> None:
        with open_rows(path, b"1") as file:
            rows = file.values(range(file.n_rows), range(_COLUMNS))
            self.layout = [
                Stretch(contig.tobytes().decode(), unpack(targets, True).reshape(-1, 2))
                for _, contig, targets, *_ in rows
            ]
            content = hashlib.sha256()
            for block in self.layout:
                content.update(block.contig.encode() + block.targets.tobytes())
            for row in rows:
                content.update(np.concatenate(row[1:]).data)
            stated = file.metadata[LAYOUT].decode(), rows[-1][0].tobytes().decode()
            if stated != (layout_digest(self.layout), content.hexdigest()):
                raise DamagedStore(path)
        self._rows = rows

    def counts(self, blocks: Sequence[int]) -> Iterator[Counts]:
        for number in blocks:
            block = self.layout[number]
            counts = decode(block, *self._rows[number][3:])
            position = block.position_of(counts.cells.position)  # It held offsets.
            yield counts._replace(cells=counts.cells._replace(position=position))
