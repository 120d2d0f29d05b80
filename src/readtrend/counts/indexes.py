"""Read a BAI index, and tell whether an index of any kind belongs to its alignment.

That is judged by content, because copying leaves the times of files in any order.
"""

import gzip
import mmap
import struct
import zlib
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.bgzf import MAX_BLOCK, after_header, inflate, inflate_from
from readtrend.formats.indexes import chunks_of, indexed_contigs, summary_bin

_NO_CONTIG = -1
_INT32 = struct.Struct("<i").unpack_from


def read_bai(path: Path) -> Iterator[Ints]:
    """For each contig, the virtual offset of the first read that overlaps each window of 16 kb."""
    for _, offsets in indexed_contigs(path.read_bytes()):
        # Some indexers leave 0 for a window without reads.
        known = offsets[offsets > 0]
        yield np.maximum.accumulate(offsets).clip(known[0]) if len(known) else known


def index_fits(alignment: Path, index: Path) -> bool:
    """Whether the aligned reads end where the index says that they do."""
    try:
        with alignment.open("rb") as stream:
            if index.suffix == ".crai":
                return _crai_fits(stream, index.read_bytes())
            if index.suffix == ".csi":
                return _last_chunk_fits(stream, gzip.decompress(index.read_bytes()))
            return _summary_fits(stream, index) or _last_chunk_fits(stream, index.read_bytes())
    except (OSError, EOFError, ValueError, IndexError, struct.error, zlib.error):
        return False


def _summary_fits(stream: BufferedReader, index: Path) -> bool:
    """A thousand times quicker than parsing a BAI. But some indexers wrote it wrongly, or not."""
    summary = struct.pack("<II", summary_bin(), 2)
    with index.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = data.rfind(summary)
        return at > 0 and _ends_the_reads(stream, *struct.unpack_from("<QQ", data, at + 8))


def _last_chunk_fits(stream: BufferedReader, index: bytes) -> bool:
    if index[:4] not in (b"BAI\1", b"CSI\1"):
        return False
    last = [[], *(bins for bins, _ in indexed_contigs(index) if bins)][-1]
    if chunks := chunks_of(index, last):
        return _ends_the_reads(stream, *max(chunks))
    stream.seek(0)
    return _first_contig(after_header(inflate(stream))) == _NO_CONTIG


def _ends_the_reads(stream: BufferedReader, start: int, end: int) -> bool:
    return (
        end // MAX_BLOCK <= stream.seek(0, 2)
        and _first_contig(inflate_from(stream, start)) != _NO_CONTIG
        and _first_contig(inflate_from(stream, end)) == _NO_CONTIG
    )


def _first_contig(records: Iterator[bytearray]) -> int:
    record = bytes(islice(chain.from_iterable(records), 8))
    return int.from_bytes(record[4:], "little", signed=True) if record else _NO_CONTIG


def _crai_fits(stream: BufferedReader, index: bytes) -> bool:
    """Whether the last slice of the index ends its container, and no aligned reads follow."""
    slices = np.array(gzip.decompress(index).split(), dtype=np.int64).reshape(-1, 6)[:, 3:]
    if not len(slices):
        return bool(index)
    container, start, size = max(slices.tolist())
    has_crc = stream.read(5)[4] >= 3
    stream.seek(container)
    length, _, starts = _container_header(stream)
    # Any file has a first container, so there its length has to tell.
    if starts[-1:] != [start] or (container == slices[:, 0].min() and length != start + size):
        return False
    after = stream.tell() + 4 * has_crc + length
    if after == stream.seek(0, 2):
        return True
    stream.seek(after)
    return _container_header(stream)[1] == _NO_CONTIG & 0xFFFFFFFF


def _container_header(stream: BufferedReader) -> tuple[int, int, list[int]]:
    """A CRAM container's length, its contig, and where its slices start."""
    length, contig = _INT32(stream.read(4))[0], _cram_number(stream)
    for is_long in False, False, False, True, True, False:
        _cram_number(stream, is_long)
    return length, contig, [_cram_number(stream) for _ in range(_cram_number(stream) & 0xFFFF)]


def _cram_number(stream: BufferedReader, is_long: bool = False) -> int:
    """ITF-8 or LTF-8: the leading ones of the first byte say how many more there are."""
    first = stream.read(1)[0]
    more = 8 - (first ^ 0xFF).bit_length()
    if more >= 4 and not is_long:
        rest = int.from_bytes(stream.read(4), "big")
        return (first & 15) << 28 | rest >> 8 << 4 | rest & 15
    return (first & 0xFF >> more) << 8 * more | int.from_bytes(stream.read(more), "big")
