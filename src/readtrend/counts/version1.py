"""Read a store of format version 1, which has no header, marks or links."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.block import Counts
from readtrend.counts.container import LAYOUT, DamagedStore, open_arrow
from readtrend.counts.layout import Stretch, layout_digest
from readtrend.counts.packing import unpack
from readtrend.counts.store import decode


class Version1:
    """Its one checksum runs through all of the content, so it is read whole."""

    def __init__(self, path: Path) -> None:
        with open_arrow(path, b"1") as reader:
            table = reader.read_all()
            table.validate(full=True)
            *_, digest = table["digest"].to_pylist()
            rows = list(zip(*(column.to_pylist() for column in table.columns[1:]), strict=True))
            self.layout = [
                Stretch(contig.decode(), unpack(_bytes(targets), True).reshape(-1, 2))
                for contig, targets, *_ in rows
            ]
            content = hashlib.sha256()
            for block in self.layout:
                content.update(block.contig.encode() + block.targets.tobytes())
            for row in rows:
                content.update(b"".join(row))
            stated = reader.schema.metadata[LAYOUT].decode(), digest.decode()
            if stated != (layout_digest(self.layout), content.hexdigest()):
                raise DamagedStore(path)
        self._rows = rows

    def counts(self, blocks: Sequence[int]) -> Iterator[Counts]:
        for number in blocks:
            block = self.layout[number]
            counts = decode(block, *map(_bytes, self._rows[number][2:]))
            position = block.position_of(counts.cells.position)  # It held offsets.
            yield counts._replace(cells=counts.cells._replace(position=position))


def _bytes(value: bytes) -> Ints:
    return np.frombuffer(bytearray(value), dtype=np.uint8)
