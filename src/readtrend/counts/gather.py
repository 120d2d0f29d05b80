"""One file that stands for all stores, so that no shard has to list them."""

import json
import os
from pathlib import Path

from readtrend.counts.container import content_digest
from readtrend.files import atomic


def write_manifest(stores: dict[str, Path], output: Path) -> None:
    """List each sample's store. The digests make the file change whenever any counts do."""
    entries = {
        sample: {"path": os.path.relpath(path, output.parent), "digest": content_digest(path)}
        for sample, path in sorted(stores.items())
    }
    with atomic(output) as partial:
        partial.write_text(json.dumps(entries, indent=1))


def read_manifest(path: Path) -> dict[str, Path]:
    """Each sample's store."""
    entries = json.loads(path.read_text())
    return {sample: path.parent / entry["path"] for sample, entry in entries.items()}
