"""Read a BAI index, and tell whether an index of any kind belongs to its alignment.

That is judged by content, because copying leaves the times of files in any order.
"""

import gzip
import mmap
import struct
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.bgzf import MAX_BLOCK, inflate_from

CRAM_END_BYTES = 38
_CRAM_CONTAINER_HEADER = 200
"""More than the header of a container takes."""
_BAI_DEPTH = 5
_NO_CONTIG = -1


def read_bai(path: Path) -> Iterator[Ints]:
    """For each contig, the virtual offset of the first read that overlaps each window of 16 kb."""
    index = path.read_bytes()
    int32 = struct.Struct("<i").unpack_from
    at = 8
    for _ in range(int32(index, 4)[0]):
        n_bins, at = int32(index, at)[0], at + 4
        for _ in range(n_bins):
            at += 8 + 16 * int32(index, at + 4)[0]
        offsets = np.frombuffer(index, "<i8", int32(index, at)[0], at + 4)
        at += 4 + offsets.nbytes
        # Some indexers leave 0 for a window without reads.
        known = offsets[offsets > 0]
        yield np.maximum.accumulate(offsets).clip(known[0]) if len(known) else known


def index_fits(alignment: Path, index: Path, n_contigs: int) -> bool:
    """Whether the aligned reads end where the index says that they do."""
    try:
        with alignment.open("rb") as stream:
            if index.suffix == ".crai":
                return _crai_fits(stream, index)
            return (_bai_fits if index.suffix == ".bai" else _csi_fits)(stream, index, n_contigs)
    except (OSError, EOFError, ValueError, struct.error, zlib.error):
        return False


def _bai_fits(stream: BinaryIO, index: Path, n_contigs: int) -> bool:
    summary = struct.pack("<II", _summary_bin(_BAI_DEPTH), 2)
    with index.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:8] != struct.pack("<4si", b"BAI\1", n_contigs):
            return False
        # Searching from the end is a thousand times quicker than parsing from the start.
        if (at := data.rfind(summary)) > 0:
            return _is_last_contig(stream, *struct.unpack_from("<QQ", data, at + len(summary)))
    return all(
        _contig_at(stream, int(windows[-1])) == number
        for number, windows in enumerate(read_bai(index))
        if len(windows)
    )


def _csi_fits(stream: BinaryIO, index: Path, n_contigs: int) -> bool:
    data = gzip.decompress(index.read_bytes())
    magic, _, depth, _, contigs = struct.unpack_from("<4s4i", data)
    if (magic, contigs) != (b"CSI\1", n_contigs):
        return False
    _, found, rest = data.rpartition(struct.pack("<IQI", _summary_bin(depth), 0, 2))
    return not found or _is_last_contig(stream, *struct.unpack_from("<QQ", rest))


def _summary_bin(depth: int) -> int:
    """The number of the optional bin that says where a contig's reads start and end."""
    return (1 << 3 * (depth + 1)) // 7 + 1


def _is_last_contig(stream: BinaryIO, start: int, end: int) -> bool:
    return (
        end // MAX_BLOCK <= stream.seek(0, 2)
        and _contig_at(stream, start) != _NO_CONTIG
        and _contig_at(stream, end) == _NO_CONTIG
    )


def _contig_at(stream: BinaryIO, virtual_offset: int) -> int:
    record = bytes(islice(chain.from_iterable(inflate_from(stream, virtual_offset)), 8))
    return int.from_bytes(record[4:], "little", signed=True) if record else _NO_CONTIG


def _crai_fits(stream: BinaryIO, index: Path) -> bool:
    """Whether the last slice of the index ends the last container of the file."""
    compressed = index.read_bytes()
    last = gzip.decompress(compressed).rsplit(maxsplit=3)[1:]
    if not last:
        return bool(compressed)
    container, slice_start, slice_size = map(int, last)
    stream.seek(container)
    size = int.from_bytes(stream.read(4), "little")
    spare = stream.seek(0, 2) - container - size
    return size == slice_start + slice_size and 0 < spare < CRAM_END_BYTES + _CRAM_CONTAINER_HEADER
