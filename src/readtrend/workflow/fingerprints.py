"""Short texts that change when a file, a setting or a stage's code does."""

import hashlib
import json
from functools import cache
from pathlib import Path

from readtrend.sources import PACKAGE, files_digest, files_under, imported_sources
from readtrend.workflow.location import SCRIPTS

LARGEST_HASHED = 2**20


def digest(value: object) -> str:
    """Digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def fingerprint(path: Path) -> str:
    """A small file's digest; a large one's size and time, which an older copy changes too."""
    try:
        status = path.stat()
        if status.st_size <= LARGEST_HASHED and path.is_file():
            return f"sha256 {hashlib.sha256(path.read_bytes()).hexdigest()}"
    except OSError:
        return "unreadable"
    return f"{status.st_size} bytes, modified {status.st_mtime_ns}"


def stage_digest(rule: str) -> str:
    """Digest of a rule's script, the modules that it imports, and the templates beside them."""
    sources = imported_sources(SCRIPTS / f"{rule}.py")
    packages = {source.parent for source in sources if source.parent.parent == PACKAGE}
    templates = {f for package in packages for f in files_under(package) if f.suffix != ".py"}
    return files_digest(sources | templates)


@cache
def package_digest() -> str:
    """Digest of all of readtrend."""
    return files_digest(files_under(PACKAGE) | files_under(SCRIPTS))
