"""The plan of a run, as Snakefiles and jobs read it.

Every job on a cluster parses the Snakefile again, so this module imports nothing heavy.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class PlanFiles:
    """The folder in which a run's checked inputs are frozen, and the counts beside it."""

    folder: Path

    @property
    def plan(self) -> Path:
        return self.folder / "plan.json"

    @property
    def cohort(self) -> Path:
        return self.folder / "cohort.parquet"

    @property
    def genes(self) -> Path:
        return self.folder / "genes"

    @property
    def targets(self) -> Path:
        return self.folder / "targets.bed"

    @property
    def counts(self) -> Path:
        return self.folder.parent / "counts"

    @property
    def manifest(self) -> Path:
        return self.counts / "manifest.json"

    def receipt(self, bundle: str) -> Path:
        """The file that stands for a bundle's stores."""
        return self.counts / "receipts" / f"{bundle}.txt"

    def recipe(self, rule: str) -> Path:
        """The file that changes whenever the rule has to run again."""
        return self.folder / "recipes" / f"{rule}.json"

    @classmethod
    def under(cls, outdir: Path) -> Self:
        return cls(outdir / "work" / "plan")


@dataclass(frozen=True)
class Plan:
    """Which jobs a study needs, and how large they are."""

    config: dict[str, Any]
    summary: str
    """What the check of the inputs found."""
    fingerprints: dict[str, str]
    """Of every input file, by path."""
    code: str
    """Digest of the code that made this plan."""
    people: int
    genes: int
    target_bases: int
    genes_per_job: int
    alignments: dict[str, list[str]]
    """Each sample's files."""
    stores: dict[str, str]
    """Each sample's store, named by a digest of all that it depends on: it is never stale."""
    bundles: dict[str, list[str]]
    """The samples that share a counting job, by a digest, so that no id becomes a wildcard."""

    @property
    def shards(self) -> list[str]:
        return [f"{number:05}" for number in range(-(-self.genes // self.genes_per_job))]

    def rows(self, shard: str) -> range:
        """The shard's rows of the gene table."""
        start = int(shard) * self.genes_per_job
        return range(start, min(start + self.genes_per_job, self.genes))

    @classmethod
    def read(cls, files: PlanFiles) -> Self:
        return cls(**json.loads(files.plan.read_bytes()))
