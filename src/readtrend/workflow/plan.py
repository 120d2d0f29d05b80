"""The plan of a run, as Snakefiles and jobs read it.

Every job on a cluster parses the Snakefile again, so this module imports nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from readtrend.workflow.counting import Counting


@dataclass(frozen=True)
class Plan:
    """Which jobs a study needs, and how large they are."""

    config: dict[str, Any]
    summary: str
    """What the check of the inputs found."""
    named_files: dict[str, list[str]]
    """The files that each key of the config names."""
    fingerprints: dict[str, str]
    """Of those files, by path."""
    frozen: str
    """Digest of the checked inputs."""
    code: str
    """Digest of the code that made this plan."""
    people: int
    traits: list[str]
    """Names that are safe as wildcards and folders."""
    binary_traits: list[str]
    genes: int
    target_bases: int
    genes_per_job: int
    """Of a job that reads the stores."""
    shards_per_job: int
    """Into so many parts such a job's genes are cut for all later jobs."""
    counting: Counting

    @property
    def inputs(self) -> list[Path]:
        """The files that the config names."""
        return [Path(path) for path in self.fingerprints]

    @property
    def shards(self) -> list[str]:
        jobs = range(-(-self.genes // self.genes_per_job))
        return [shard for job in jobs for shard in self.parts(f"{job:05}")]

    def parts(self, job: str) -> list[str]:
        """The shards of a job that reads the stores."""
        several = [f"{job}-{part}" for part in range(self.shards_per_job)]
        return several if self.shards_per_job > 1 else [job]

    def rows(self, shard: str) -> range:
        """The rows of the gene table in a shard, or in all parts of a job."""
        job, _, part = shard.partition("-")
        rows = range(self.genes)[int(job) * self.genes_per_job :][: self.genes_per_job]
        cuts = [len(rows) * cut // self.shards_per_job for cut in range(self.shards_per_job + 1)]
        return rows[cuts[int(part)] : cuts[int(part) + 1]] if part else rows

    def settings(self, *keys: str) -> dict[str, Any]:
        """Keys of the config, as a rule's `params`. Its job can read no others."""
        # As functions, so that Snakemake does not take braces in a user's text for wildcards.
        return {key: _constant(self.config[key]) for key in keys}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        fields: dict[str, Any] = record | {"counting": Counting(**record["counting"])}
        return cls(**fields)


def _constant(value: object) -> Callable[[Any], object]:
    return lambda wildcards: value
