"""Open a store and check its format, without the cost of loading the code that decodes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from readtrend.errors import InputError

VERSION = b"readtrend counts version"
FORMAT = {VERSION: b"1"}
LAYOUT = b"layout digest"
DIGEST = "digest"
"""The first column: the SHA-256 of the store's content up to the end of each block."""
COMPRESSION = "zstd"

_REMEDY = "Delete it and run again, which counts this person anew."


@contextmanager
def open_store(path: Path, columns: list[int]) -> Iterator[pa.ipc.RecordBatchFileReader]:
    """Open some columns of a store."""
    options = pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)
    try:
        with pa.OSFile(str(path)) as source:
            reader = pa.ipc.open_file(source, options=options)
            version = (reader.schema.metadata or {}).get(VERSION, b"none")
            if version != FORMAT[VERSION]:
                raise InputError(
                    f"{path} has format version {version.decode()}, and this readtrend reads "
                    f"version {FORMAT[VERSION].decode()}. {_REMEDY}"
                )
            yield reader
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} is not a readable store of counts ({error}). {_REMEDY}") from None


def content_digest(path: Path) -> str:
    """A digest that changes whenever the counts do."""
    with open_store(path, [0]) as reader:
        return str(reader.get_batch(reader.num_record_batches - 1)[0][0].as_py().decode())
