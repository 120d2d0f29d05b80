"""Arrow IPC files of one-row batches, in which every value is a zstd frame.

Arrow's own compression sets zstd up anew for every buffer, which takes as long as reading it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import zstandard

from readtrend.files import atomic

_COMPRESSION = zstandard.ZstdCompressionParameters(compression_level=1, min_match=7)
"""Shorter repeats in counts are chance. They save no room, and double the time to read."""

WriteRow = Callable[[Iterable[bytes]], None]


@contextmanager
def write_packed(
    path: Path, columns: Sequence[str], about: Mapping[bytes, bytes]
) -> Iterator[WriteRow]:
    """Create a file, which appears at `path` once it is complete."""
    schema = pa.schema([(name, pa.large_binary()) for name in columns], about)
    compress = zstandard.ZstdCompressor(compression_params=_COMPRESSION).compress
    with atomic(path) as partial, pa.ipc.new_file(str(partial), schema) as file:

        def write(row: Iterable[bytes]) -> None:
            values = [_one_value(compress(data)) for data in row]
            file.write_batch(pa.RecordBatch.from_arrays(values, schema=schema))

        yield write


class PackedRows:
    """Some columns of such a file, by their places in ascending order, or all."""

    def __init__(self, source: pa.NativeFile, columns: Sequence[int] = ()) -> None:
        options = pa.ipc.IpcReadOptions(included_fields=list(columns), use_threads=False)
        self._reader = pa.ipc.open_file(source, options=options)
        self._decompress = zstandard.ZstdDecompressor().decompress
        self.about: dict[bytes, bytes] = self._reader.schema.metadata

    def __len__(self) -> int:
        return int(self._reader.num_record_batches)

    def __getitem__(self, row: int) -> list[bytes]:
        return [*map(self._decompress, self.plain(row))]

    def plain(self, row: int) -> list[bytes]:
        """The values as Arrow gives them."""
        return [value.buffers()[2].to_pybytes() for value in self._reader.get_batch(row).columns]


def _one_value(data: bytes) -> pa.Array:
    # pyarrow.array would import pandas, which takes as long as counting a small file.
    bounds = np.array([0, len(data)], dtype=np.int64)
    return pa.Array.from_buffers(
        pa.large_binary(), 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )
