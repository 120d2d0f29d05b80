"""The binned indexes of bgzipped files: BAI, TBI and CSI."""

import gzip
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.errors import InputError

_INT32 = struct.Struct("<i").unpack_from


def indexed_contigs(index: bytes) -> Iterator[tuple[list[int], Ints]]:
    """For each contig: where each bin's count of chunks is, and the windows."""
    if is_csi := index.startswith(b"CSI\1"):
        at = 20 + _INT32(index, 12)[0]
    else:
        at = 36 + _INT32(index, 32)[0] if index.startswith(b"TBI\1") else 8
    summary = summary_bin(*_INT32(index, 8)) if is_csi else summary_bin()
    for _ in range(_INT32(index, at - 4 if is_csi else 4)[0]):
        bins, n_bins, at = [], _INT32(index, at)[0], at + 4
        for _ in range(n_bins):
            number, at = _INT32(index, at)[0], at + (12 if is_csi else 4)
            if number != summary:
                bins.append(at)
            at += 4 + 16 * abs(_INT32(index, at)[0])
        n_windows, at = (0, at) if is_csi else (abs(_INT32(index, at)[0]), at + 4)
        yield bins, np.frombuffer(index, "<i8", n_windows, at)
        at += 8 * n_windows


def summary_bin(depth: int = 5) -> int:
    """The number of the optional bin that says where a contig's records start and end."""
    return (1 << 3 * (depth + 1)) // 7 + 1


def chunks_of(index: bytes, bins: Iterable[int]) -> list[tuple[int, int]]:
    """The virtual offsets at which the runs of records in these bins start and end."""
    packed = (index[at + 4 : at + 4 + 16 * _INT32(index, at)[0]] for at in bins)
    return list(struct.iter_unpack("<QQ", b"".join(packed)))


def tabix_index(path: Path) -> Path | None:
    """The TBI or CSI beside a file. One of another version of the file would hide records."""
    index = next(filter(Path.exists, (Path(f"{path}.{kind}") for kind in ("tbi", "csi"))), None)
    if index and not _ends_alike(path, index):
        raise InputError(
            f"{path} does not fit its index: it has been cut or changed since. Check that it is "
            f"whole, and delete {index.name} or make it again with `tabix` or `bcftools index`."
        )
    return index


def _ends_alike(path: Path, index: Path) -> bool:
    """Whether the records end where the index says. Copying leaves dates in any order."""
    try:
        content = gzip.decompress(index.read_bytes())
        lasts = [max(chunks_of(content, bins)) for bins, _ in indexed_contigs(content) if bins]
        if not lasts:
            raise InputError(f"{path} has no rows, by its index. Fill it in, and index it again.")
        start, end = max(lasts)
        return bool(_byte_at(path, start)) and not _byte_at(path, end)
    except (OSError, EOFError, ValueError, struct.error, zlib.error):
        return False


def _byte_at(path: Path, virtual_offset: int) -> bytes:
    """Nothing at the very end of the file, and an error beyond it."""
    block, skip = divmod(virtual_offset, 1 << 16)
    with path.open("rb") as file:
        file.seek(block)
        content = gzip.GzipFile(fileobj=file).read(skip + 1)
    if block > path.stat().st_size or len(content) < skip:
        raise EOFError
    return content[skip:]
