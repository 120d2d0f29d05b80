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
    counting: Counting

    @property
    def inputs(self) -> list[Path]:
        """The files that the config names."""
        return [Path(path) for path in self.fingerprints]

    @property
    def shards(self) -> list[str]:
        return [f"{number:05}" for number in range(-(-self.genes // self.genes_per_job))]

    def rows(self, shard: str) -> range:
        """The shard's rows of the gene table."""
        start = int(shard) * self.genes_per_job
        return range(start, min(start + self.genes_per_job, self.genes))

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
