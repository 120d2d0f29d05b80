"""What the stages found for one trait, from which its tables and its report are made."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from readtrend.results.detail import GeneDetail
from readtrend.results.people import People


class Shards(Protocol):
    """The sites and reads of each shard of genes, fetched when needed."""

    def __len__(self) -> int: ...

    def variants(self, shards: range) -> pd.DataFrame:
        """Every site of these shards with its test, and its `shard` and `row`."""

    def gene(self, shard: int, gene: str, mask: str) -> GeneDetail: ...

    def site(self, shard: int, row: int) -> GeneDetail: ...


@dataclass(frozen=True)
class Inputs:
    trait: dict[str, Any]
    """Its `name`, its `label`, and whether it is `binary`."""
    people: People
    genes: pd.DataFrame
    """A row for each gene and mask, with its tests, its coverage and its `shard`."""
    gene_sets: pd.DataFrame
    shards: Shards
    masks: Mapping[str, dict[str, Any]]
    """Each mask's `description` and `inheritance`, and whether it is a negative `control`."""
    exons: pd.DataFrame
    """The bases of each gene: gene, start, end, strand."""
    settings: dict[str, Any]
    """What a methods section must say of the run."""

    @cached_property
    def controls(self) -> list[str]:
        """The masks that should show no effect."""
        return [name for name, mask in self.masks.items() if mask["control"]]
