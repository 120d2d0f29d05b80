"""The files that the stages leave for each shard of genes."""

from pathlib import Path
from typing import NamedTuple


class ShardFiles(NamedTuple):
    """One shard's results. Its site tables and its matrices have the same rows."""

    sites: Path
    matrices: Path
    coverage: Path
    fits: Path
    ltt_genes: Path
    ltt_variants: Path
    posterior_variants: Path
    skat_cmat: Path
