"""Keep the results in `outdir` those of the present study, and the user's files safe among them."""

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
    """Move the listed results away. Of jobs that start together, only one gets the list."""
    own, taken = OwnFiles(files.outdir), files.to_withdraw.with_suffix(".taken")
    try:
        files.to_withdraw.replace(taken)
    except FileNotFoundError:
        return
    names = read_json(taken).get("names", [])
    taken.unlink()
    for name in names:
        path, aside = files.outdir / name, files.outdated / name
        if own.is_ours(path):
            shutil.rmtree(aside, ignore_errors=True)
            aside.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, aside)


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
