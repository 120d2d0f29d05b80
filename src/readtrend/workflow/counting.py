"""The part of the plan that says whose counts are in which store, and who is yet to be counted."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from readtrend.workflow.fingerprints import content, digest, fingerprint, stage_digest
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.location import SCRIPTS

if TYPE_CHECKING:
    from readtrend.pipeline.config.schema import Config

# An exome has a counting job to itself. Small files share one, and so its start-up.
BYTES_PER_BUNDLE = 500_000_000
PEOPLE_PER_BUNDLE = 50
LARGEST_HASHED_ALIGNMENT = 2**20


@dataclass(frozen=True)
class Counting:
    stores: dict[str, str]
    """Each sample's store, from the folder of counts."""
    digest: str
    """Changes whenever anybody's counts would."""
    bundles: dict[str, dict[str, list[str]]]
    """The files of the samples that share a counting job, by a digest: no id is a wildcard."""
    fingerprints: dict[str, str]
    """Of the alignments, by path."""

    def alignments(self, bundle: str) -> list[str]:
        return [path for paths in self.bundles[bundle].values() for path in paths]

    def still_holds(self, files: RunFiles) -> bool:
        """Whether the alignments are the same, and every store is there or yet to be made."""
        waiting = {
            sample
            for bundle, samples in self.bundles.items()
            if not counted(files, bundle).exists()
            for sample in samples
        }
        return self.fingerprints == _fingerprints(self.fingerprints) and all(
            sample in waiting or (files.counts / store).exists()
            for sample, store in self.stores.items()
        )


def counted(files: RunFiles, bundle: str) -> Path:
    """The file that stands for a bundle's stores: Snakemake would delete those that it knew of."""
    return files.counts / "bundles" / f"{bundle}.txt"


def plan_counting(
    config: "Config", alignments: Mapping[str, list[str]], files: RunFiles
) -> Counting:
    """Name each store by all that it depends on, so that none is ever stale."""
    if not alignments:
        return Counting({}, "", {}, {})
    assert config.reference
    fingerprints = _fingerprints(path for paths in alignments.values() for path in paths)
    shared = [content(files.targets), fingerprint(config.reference, files.digests)]
    folder = digest([*shared, config.reads.model_dump(), stage_digest(SCRIPTS / "count_reads.py")])
    stores = {}
    for sample, paths in alignments.items():
        name = digest([sample, sorted(fingerprints[path] for path in paths)])
        stores[sample] = f"{folder}/{name[:2]}/{name}.arrow"

    sizes = {
        sample: sum(Path(path).stat().st_size for path in paths)
        for sample, paths in alignments.items()
        if not (files.counts / stores[sample]).exists()
    }
    bundles = {
        digest([stores[sample] for sample in bundle]): {s: alignments[s] for s in bundle}
        for bundle in bundle_samples(sizes)
    }
    shutil.rmtree(counted(files, "any").parent, ignore_errors=True)
    if bundles:  # Snakemake looks no further back than a file that exists.
        files.manifest.unlink(missing_ok=True)
    return Counting(stores, digest(stores), bundles, fingerprints)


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
    return {path: fingerprint(Path(path), largest=LARGEST_HASHED_ALIGNMENT) for path in paths}
