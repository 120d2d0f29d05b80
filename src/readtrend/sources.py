"""Digests of readtrend's own code, by which results and compiled kernels are known to be stale."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
IMPORT = re.compile(rb"from readtrend([\w.]*) import (\([^)]*\)|.*)")
PLUMBING = ("compiled", "digests", "errors", "files", "ownership", "workflow")
"""Modules that never shape a result, so that a change to them is no reason to redo one."""


@cache
def imported_sources(source: Path) -> frozenset[Path]:
    """The file, and every module of readtrend that it imports, however indirectly."""
    found, waiting = {source}, [source]
    while waiting:
        new = _direct_imports(waiting.pop()) - found
        found |= new
        waiting += new
    return frozenset(found)


@cache
def files_under(folder: Path) -> frozenset[Path]:
    """Modules, templates and the like."""
    entries = [entry for entry in os.scandir(folder) if entry.name != "__pycache__"]
    return frozenset().union(*(files_under(Path(e)) if e.is_dir() else [Path(e)] for e in entries))


def files_digest(files: Iterable[Path]) -> str:
    """Digest of what the files hold, wherever they lie."""
    return hashlib.sha256(b"".join(sorted(map(_file_digest, files)))).hexdigest()[:20]


@cache
def _file_digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@cache
def _direct_imports(source: Path) -> set[Path]:
    found: set[Path] = set()
    for module, names in IMPORT.findall(source.read_bytes()):
        inner = (_module(module + b"." + name) for name in re.findall(rb"\w+", names))
        found.update([file] if (file := _module(module)) else filter(None, inner))
    return found


@cache
def _module(name: bytes) -> Path | None:
    parts = name.decode().strip(".").split(".")
    file = PACKAGE / f"{'/'.join(parts)}.py"
    return file if parts[0] not in PLUMBING and file.is_file() else None
