"""Take an output folder for one run: from other runs, but never from the user's own files."""

import atexit
import fcntl
import gzip
import os
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import psutil

from readtrend.errors import InputError
from readtrend.ownership import RECORDS, OwnFiles
from readtrend.pipeline.config.schema import Config
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.location import SCRIPTS

FIRST_RESULTS = {
    "genes.tsv": b"gene\tmask\tchrom\tstart\tend\tn_sites\t",
    "variants.tsv": b"chrom\tpos\tid\tref\talt\tgene\tconsequence\tminor_allele\t",
    "ledger.tsv": b"kind\tname\tgene\tmasks\tfate\t",
    "quality.tsv": b"sample\tstatus\tbatch\tmean_depth\terror_rate\t",
    "carriers.tsv": b"gene\tmask\tvariant\tminor_allele\t",
    "report.html": b"<title>readtrend report",
    "posteriors.vcf.gz": b"##source=readtrend\n",
    "provenance/config.yaml": b"samples: ",
    "provenance/run.json": b'"readtrend": ',
}
"""The first release kept no record of its results. Each has this text near its start."""


def claim(config: Config, sources: Collection[Path]) -> None:
    """`sources` are the files that the config was read from."""
    files = RunFiles(config.outdir.resolve())
    used_before = (files.work / "lock").exists() or _begins_as_ours(files, "provenance/run.json")
    record = files.outdir / "provenance" / "config.yaml"
    OwnFiles(files.outdir).refuse_others({record} & {path.resolve() for path in sources}, sources)
    if problems := [*_in_the_way(files, config, used_before)]:
        raise InputError(*problems)
    lock(files.outdir)
    if not (files.outdir / RECORDS).exists():
        for path in _first_results(files) if used_before else []:
            OwnFiles(files.outdir).adopt(path)
        (files.outdir / RECORDS).mkdir(exist_ok=True)


@cache
def lock(outdir: Path) -> IO[str]:
    """Keep other runs out of the folder while this process lives.

    Unlike Snakemake's lock, this one ends with a killed run, and holds from before planning.
    """
    (outdir / "work").mkdir(parents=True, exist_ok=True)
    file = (outdir / "work" / "lock").open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise _in_use(outdir) from None
    except OSError:  # Some cluster file systems have no locks.
        _lock_by_name(outdir)
    return file


def _lock_by_name(outdir: Path) -> None:
    """Making a link is atomic everywhere. One left by a killed run is known only on its machine."""
    link, here = outdir / "work" / "holder", socket.gethostname()
    try:
        link.symlink_to(f"{os.getpid()}@{here}")
    except FileExistsError:
        process, _, host = str(link.readlink()).partition("@")
        if host != here or psutil.pid_exists(int(process)):
            raise _in_use(
                outdir, f" If process {process} on {host} has ended, delete {link}."
            ) from None
        link.unlink()
        return _lock_by_name(outdir)
    atexit.register(link.unlink, missing_ok=True)


def _in_use(outdir: Path, advice: str = "") -> InputError:
    return InputError(
        f"{outdir}: another run is using this folder. Wait for it, or change `outdir`.{advice}"
    )


def _in_the_way(files: RunFiles, config: Config, used_before: bool) -> Iterator[str]:
    """A run replaces files in work/ and logs/ without asking whose they are."""
    logs = files.outdir / "logs"
    for path in map(Path.resolve, config.input_files()):
        if path.is_relative_to(files.work):
            yield f"{path} is an input, among the files that a run replaces. Move it."
    taken = [] if (files.work / "lock").exists() else [*files.work.glob("*")][:1]
    if not used_before and not (files.outdir / RECORDS).exists():
        rules = {script.stem for script in SCRIPTS.glob("*.py")}
        taken += [path for path in logs.glob("*") if path.name.removesuffix(".log") in rules]
    for path in taken:
        yield (
            f"{path} was not written by readtrend, which needs {path.parent.name}/ for its own "
            "files. Move it, or change `outdir`."
        )


def _first_results(files: RunFiles) -> Iterator[Path]:
    yield from (files.outdir / name for name in FIRST_RESULTS if _begins_as_ours(files, name))
    if _begins_as_ours(files, "posteriors.vcf.gz"):
        yield files.outdir / "posteriors.vcf.gz.tbi"


def _begins_as_ours(files: RunFiles, name: str) -> bool:
    opener = gzip.open if name.endswith(".gz") else open
    with suppress(OSError, EOFError), opener(files.outdir / name, "rb") as file:
        return FIRST_RESULTS[name] in file.read(1000)
    return False
