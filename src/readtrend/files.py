"""Write files so that none is ever seen half finished."""

import os
import shutil
import tempfile
from collections.abc import Iterator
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
        partial.unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()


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
    with atomic(path) as partial:
        # Measurements hardly repeat, and looking for repeats would double the time.
        repeating = [name for name, kind in table.dtypes.items() if kind.kind != "f"]
        table.to_parquet(partial, index=False, use_dictionary=repeating, write_statistics=False)
