"""How much of each gene is well covered. It is kept by batch, which serves every trait."""

from collections.abc import Iterable

import pandas as pd

_PREFIX = "covered:"


def coverage_table(
    shares: pd.DataFrame, genes: "pd.Series[str]", batches: Iterable[str]
) -> pd.DataFrame:
    """A row for each of `genes`, from shares by gene and batch number; NaN where unknown."""
    named = shares.set_axis([_PREFIX + batch for batch in batches], axis="columns")
    return named.astype(float).reindex(pd.Index(genes, name="gene")).reset_index()


def covered_share(coverage: pd.DataFrame, batch: "pd.Series[str]") -> "pd.Series[float]":
    """For each row, the mean over some people, such as an arm, given the batch of each."""
    weights = batch.value_counts(normalize=True).add_prefix(_PREFIX)
    return coverage[weights.index] @ weights
