"""Short texts that change when a user's file or a stage's code does."""

from functools import cache
from pathlib import Path

from readtrend.digests import content
from readtrend.sources import PACKAGE, files_digest, files_under, imported_sources
from readtrend.workflow.location import SCRIPTS

LARGEST_HASHED_INPUT = 2**33
"""A genome fits. A whole-genome annotation file would take an hour."""


def fingerprint(path: Path, memo: Path) -> str:
    """A user's file by its content or, if that is too long to read, by its size and time."""
    try:
        status = path.stat()
        if status.st_size <= LARGEST_HASHED_INPUT and path.is_file():
            return content(path, memo)
    except OSError:
        return "unreadable"
    return f"{status.st_size} bytes, modified {status.st_mtime_ns}"


@cache
def stage_digest(script: Path) -> str:
    """Digest of a script, the modules that it imports, and the templates beside them."""
    sources = imported_sources(script)
    packages = {source.parent for source in sources if source.parent.parent == PACKAGE}
    templates = {f for package in packages for f in files_under(package) if f.suffix != ".py"}
    return files_digest(sources | templates)


@cache
def package_digest() -> str:
    """Digest of all of readtrend."""
    return files_digest(files_under(PACKAGE) | files_under(SCRIPTS))
