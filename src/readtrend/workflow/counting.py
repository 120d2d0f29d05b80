"""The part of the plan that says whose counts are in which store, and who is yet to be counted."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from readtrend.counts.header import fingerprint, is_store
from readtrend.digests import digest, read_json, write_json
from readtrend.errors import InputError
from readtrend.workflow.folders import RunFiles

if TYPE_CHECKING:
    from readtrend.pipeline.config.schema import Config

# An exome has a counting job to itself. Small files share one, and so its start-up.
BYTES_PER_BUNDLE = 500_000_000
PEOPLE_PER_BUNDLE = 50


@dataclass(frozen=True)
class Counting:
    stores: dict[str, str]
    """Each sample's store, from the folder of counts. One that the sheet lists may be elsewhere."""
    digest: str
    """Changes whenever anybody's counts would."""
    bundles: dict[str, dict[str, dict[str, Any]]]
    """What to make each store from. Samples share a job under a digest: no id is a wildcard."""
    fingerprints: dict[str, str]
    """Of the files in the sheet, by path."""

    def inputs(self, bundle: str) -> list[str]:
        return [path for order in self.bundles[bundle].values() for path in order["inputs"]]

    def still_holds(self, files: RunFiles) -> bool:
        """Whether the sheet's files are the same, and each store is untouched or can be made."""
        bundles = [bundle for bundle in self.bundles if not counted(files, bundle).exists()]
        waiting = {sample for bundle in bundles for sample in self.bundles[bundle]}
        made = [store for sample, store in self.stores.items() if sample not in waiting]
        return (
            self.fingerprints == _fingerprints(self.fingerprints)
            and all(Path(path).exists() for bundle in bundles for path in self.inputs(bundle))
            and not _touched(made, files)
        )

    def vouch_for_stores(self, files: RunFiles) -> None:
        """Note that the stores are whole, so that no later plan has to read them."""
        _vouch(self.stores.values(), files)


def counted(files: RunFiles, bundle: str) -> Path:
    """The file that stands for a bundle's stores: Snakemake would delete those that it knew of."""
    return files.counts / "bundles" / f"{bundle}.txt"


def plan_counting(
    config: "Config", alignments: Mapping[str, list[str]], files: RunFiles
) -> Counting:
    """Use the stores that are there and whole, and order the others."""
    # Every job imports this module, and needs none of these.
    from readtrend.counts.container import is_whole
    from readtrend.counts.layout import read_layout
    from readtrend.pipeline.study.stores import StoreFinder

    if not alignments:
        return Counting({}, "", {}, {})
    finder = StoreFinder(config, read_layout(files.targets))
    own = {sample: finder.path(sample) for sample in alignments}
    touched = _touched([str(path.relative_to(files.counts)) for path in own.values()], files)
    damaged = {path for path in touched if path.exists() and not is_whole(path)}
    sources, problems = finder.sources(alignments, damaged)
    if problems:
        raise InputError(*problems)

    stores, contents, orders = {}, [], dict[str, dict[str, Any]]()
    folder = files.counts.resolve()
    for sample, source in sources.items():
        store = source.store if source.store and source.ready else own[sample]
        stores[sample] = os.path.relpath(store.resolve(), folder)
        contents.append([stores[sample], source.header.files, source.header.counting])
        if not source.ready:
            orders[sample] = {
                "header": source.header.to_json(),
                "inputs": [str(path) for path in source.inputs],
                "is_counted": bool(source.store),
            }
    sizes = {s: sum(Path(path).stat().st_size for path in orders[s]["inputs"]) for s in orders}
    bundles = [{sample: orders[sample] for sample in bundle} for bundle in bundle_samples(sizes)]
    shutil.rmtree(counted(files, "any").parent, ignore_errors=True)
    if bundles:  # Snakemake looks no further back than a file that exists.
        files.manifest.unlink(missing_ok=True)
    _vouch([store for sample, store in stores.items() if sample not in orders], files)
    fingerprints = _fingerprints(path for paths in alignments.values() for path in paths)
    return Counting(stores, digest(contents), {digest(b): b for b in bundles}, fingerprints)


def bundle_samples(sizes: Mapping[str, int]) -> list[list[str]]:
    """Sort samples into counting jobs, given the bytes of their alignments."""
    bundles: list[list[str]] = []
    room = 0
    for sample, size in sizes.items():
        share = max(size, BYTES_PER_BUNDLE // PEOPLE_PER_BUNDLE)
        if share > room:
            bundles.append([])
            room = BYTES_PER_BUNDLE
        bundles[-1].append(sample)
        room -= share
    return bundles


def _fingerprints(paths: Iterable[str]) -> dict[str, str]:
    return {path: _fingerprint(Path(path)) for path in paths}


def _fingerprint(path: Path) -> str:
    if is_store(path):  # There may be 100,000, and each header has a digest of all the rest.
        from readtrend.counts.container import read_header

        with suppress(InputError, OSError):
            return f"counts {read_header(path).digest}"
    return fingerprint(path) or "absent"


def _vouch(stores: Iterable[str], files: RunFiles) -> None:
    files.counts.mkdir(parents=True, exist_ok=True)  # The way to a listed store leads through it.
    states = {store: _state(files.counts / store) for store in stores}
    write_json(files.counts / "whole.json", {"stores": states})


def _touched(stores: Iterable[str], files: RunFiles) -> list[Path]:
    """Those that were written to, or deleted, since they were last known to be whole."""
    known = read_json(files.counts / "whole.json").get("stores", {})
    return [files.counts / s for s in stores if known.get(s) != _state(files.counts / s)]


def _state(path: Path) -> list[int]:
    try:
        found = path.stat()
    except OSError:
        return []
    return [found.st_size, found.st_ctime_ns]
