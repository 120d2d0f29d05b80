"""One file that stands for all stores, so that no shard has to list them."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from readtrend.counts.header import Header
from readtrend.files import atomic


def write_manifest(stores: Mapping[str, Path], headers: Mapping[str, Header], output: Path) -> None:
    """List each sample's store. The digests make the file change whenever any counts do."""
    folder = output.parent.resolve()
    entries = {
        sample: {
            "path": os.path.relpath(path.resolve(), folder),
            "digest": headers[sample].digest,
            "counting": headers[sample].counting,
            "aligners": headers[sample].aligners,
        }
        for sample, path in sorted(stores.items())
    }
    with atomic(output) as partial:
        partial.write_text(json.dumps(entries, indent=1))


def read_manifest(path: Path) -> dict[str, Path]:
    """Each sample's store."""
    entries = json.loads(path.read_text())
    return {sample: path.parent / entry["path"] for sample, entry in entries.items()}


def without_marks(manifest: Path) -> set[str]:
    """The samples that were counted before marks were."""
    entries = json.loads(manifest.read_text())
    return {sample for sample, entry in entries.items() if entry["counting"] == 1}


def mixed_aligners(manifest: Path) -> dict[str, int]:
    """How many people's files name each, if several differ from the rest. One can make no hit."""
    entries = json.loads(manifest.read_text()).values()
    named = Counter(tuple(entry["aligners"]) for entry in entries if entry["aligners"])
    unusual = named.total() - max(named.values(), default=0)
    return Counter(sorted(name for own in named.elements() for name in own)) if unusual > 1 else {}
