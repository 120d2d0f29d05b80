"""The files that the stages leave for each shard of genes."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

GROUPS = 20


class ShardFiles(NamedTuple):
    """One shard's results. Its site tables and its matrices have the same rows."""

    sites: Path
    matrices: Path
    coverage: Path
    evidence: Path
    ltt_genes: Path
    ltt_variants: Path
    posterior_variants: Path
    skat_cmat: Path


def in_groups(shards: list[ShardFiles]) -> list[list[ShardFiles]]:
    """Runs of shards, large enough to be quick and small enough to fit in memory."""
    size = math.ceil(len(shards) / GROUPS)
    return [shards[start : start + size] for start in range(0, len(shards), size)]


def count_rows(paths: Iterable[Path]) -> list[int]:
    """The length of each table, without reading it."""
    return [pq.read_metadata(path).num_rows for path in paths]


def read_together(paths: Iterable[Path], columns: list[str] | None = None) -> pd.DataFrame:
    """One table from several, though an empty one may lack the others' types."""
    tables = [pq.ParquetFile(path).read(columns) for path in paths]
    joined = pa.concat_tables([t for t in tables if len(t)] or tables, promote_options="permissive")
    frame: pd.DataFrame = joined.to_pandas(ignore_metadata=True)
    return frame
