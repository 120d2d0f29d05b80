"""Digests of values and files, and small records that know when they are damaged."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from readtrend.files import write_text

LARGEST_HASHED_AGAIN = 2**20
FOLDER_STAMP = ".snakemake_timestamp"
"""The file by which Snakemake dates a folder that a job wrote."""


def digest(value: object) -> str:
    """Digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def content(path: Path, memo: Path | None = None) -> str:
    """The digest of a file or folder. The folder `memo` saves reading a large file twice."""
    if path.is_dir():
        files = (file for file in path.iterdir() if file.name not in (FOLDER_STAMP, ".DS_Store"))
        return digest({file.name: content(file, memo) for file in files})
    status = path.stat()
    if not memo or status.st_size <= LARGEST_HASHED_AGAIN:
        with path.open("rb") as file:
            return f"sha256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
    # No program can write to a file and keep its time of last change, ctime.
    note = memo / digest(str(path.resolve()))
    state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    known = read_json(note)
    if known.get("state") != state:
        known = {"state": state, "content": content(path)}
        write_json(note, known)
    return str(known["content"])


def write_json(path: Path, value: dict[str, object]) -> None:
    """Write a record with its own digest, but leave an equal file alone."""
    text = json.dumps(value | {"digest": digest(value)}, indent=1)
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(text, path)


def read_json(path: Path) -> dict[str, Any]:
    """What `write_json` wrote. A record that is missing or damaged is empty."""
    with suppress(OSError, ValueError):
        value = json.loads(path.read_bytes())
        if isinstance(value, dict) and value.pop("digest", None) == digest(value):
            return value
    return {}
