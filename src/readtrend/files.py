"""Write files so that none is ever seen half finished."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    # A folder of its own, so that what a killed job left is found without listing thousands.
    folder = path.with_name(f".partial-{path.name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{os.getpid()}.{path.name}"
    try:
        yield partial
        partial.replace(path)
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


def write_text(text: str, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def ensure_cache_home() -> Path:
    """numba and Snakemake both need the user's cache folder, which a container may lack."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    with suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=usual).close()
        return usual
    private = Path(tempfile.gettempdir(), f"readtrend-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    # Machine code is loaded from it, so it must be nobody else's.
    is_ours = private.lstat().st_uid == os.getuid()
    os.environ["XDG_CACHE_HOME"] = str(private) if is_ours else tempfile.mkdtemp()
    return Path(os.environ["XDG_CACHE_HOME"])


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Write a table for a later stage."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    # Measurements hardly repeat, and trying to pack them would treble the time.
    packed = {field.name: "snappy" for field in arrow.schema if field.type != pa.float64()}
    with atomic(path) as partial:
        options = {"use_dictionary": list(packed), "compression": packed}
        pq.write_table(arrow, partial, write_statistics=False, **options)


def load_table(path: Path, columns: Sequence[str] | None = None) -> "pd.DataFrame":
    """Read what `write_table` wrote, without the threads and data sets of `pandas.read_parquet`."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, pre_buffer=False) as file:
        table: pd.DataFrame = file.read(columns, use_threads=False).to_pandas(use_threads=False)
    return table
