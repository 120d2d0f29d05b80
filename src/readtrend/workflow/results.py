"""Keep the results in `outdir` those of the present study, and the user's files safe among them."""

import fcntl
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from readtrend.digests import read_json, write_json
from readtrend.ownership import OwnFiles
from readtrend.workflow.folders import RunFiles


def note_outdated(files: RunFiles, inputs: Iterable[Path], current: Collection[Path]) -> None:
    """List the results that are not `current`. They stay until a job starts: a dry run is safe."""
    own = OwnFiles(files.outdir)
    read = {path.resolve() for path in inputs}
    # An index stays with the file that is read.
    outdated = [
        str(path.relative_to(files.outdir))
        for path in own.listed()
        if path not in current and read.isdisjoint([path.resolve(), path.resolve().with_suffix("")])
    ]
    write_json(files.to_withdraw, {"names": outdated})


def withdraw_outdated(files: RunFiles) -> None:
    """Move the listed results away. Other jobs wait, or their new results could be moved too."""
    own = OwnFiles(files.outdir)
    with suppress(FileNotFoundError), files.to_withdraw.open("r+") as listing:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(listing, fcntl.LOCK_EX)
        for name in read_json(files.to_withdraw).get("names", []):
            path, aside = files.outdir / name, files.outdated / name
            with suppress(FileNotFoundError):  # Snakemake deletes those of a job that it starts.
                if own.is_ours(path):
                    shutil.rmtree(aside, ignore_errors=True)
                    aside.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(path, aside)
        files.to_withdraw.unlink()


def tidy(files: RunFiles, shards: Collection[str]) -> None:
    """Drop all but these shards, the outdated results, and the folders that they leave empty."""
    own = OwnFiles(files.outdir)
    others = [path for path in files.work.glob("shards/*") if path.name not in shards]
    for folder in files.outdated, *others:
        shutil.rmtree(folder, ignore_errors=True)
    for path in own.listed():
        if not path.exists():
            for parent in path.relative_to(files.outdir).parents[:-1]:
                with suppress(OSError):
                    (files.outdir / parent).rmdir()
