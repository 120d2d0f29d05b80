"""A shard's matrices from the reads that `allele_depths` gives."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.matrices.layout import BAND_SITES, COVERED_DEPTH, Shown
from readtrend.matrices.writer import write_matrices
from readtrend.variants.listed import ListedCounts
from readtrend.variants.records import OUTSIDE


def assemble_from_depths(
    sites: pd.DataFrame, listed: Path, samples: "pd.Series[str]", batch: Ints, output: Path
) -> pd.DataFrame:
    """Write the matrices, and return the share of each gene's sites that each batch covers."""
    wanted, rows = sites["excluded"].isin(["", OUTSIDE]).to_numpy(), sites["listed_row"].to_numpy()
    by_batch, sizes = np.argsort(batch, kind="stable"), np.bincount(batch)
    covered = np.zeros((len(sites), len(sizes)), dtype=np.float32)
    with (
        ListedCounts(listed, samples) as stored,
        write_matrices(output, len(sites), len(samples)) as writer,
    ):
        for first in range(0, len(sites), BAND_SITES):
            band = first + np.flatnonzero(wanted[first : first + BAND_SITES])
            places, (alt, depth, other) = stored.take(rows[band])
            writer.write_tile(0, band[places], depth, Shown.among(band[places], alt, other))
            deep = (depth >= COVERED_DEPTH).take(by_batch, axis=1)
            covered[band[places]] = np.add.reduceat(deep, sizes.cumsum() - sizes, 1, np.int32)
    usable = (sites["excluded"] == "").to_numpy()
    return pd.DataFrame(covered / sizes, index=sites["gene"])[usable].groupby("gene").mean()
