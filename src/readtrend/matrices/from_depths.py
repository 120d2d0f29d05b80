"""A shard's matrices from the reads that `allele_depths` gives."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.matrices.file import BAND_SITES, COVERED_DEPTH, write_matrices
from readtrend.variants.listed import listed_counts


def assemble_from_depths(
    sites: pd.DataFrame, listed: Path, samples: "pd.Series[str]", batch: Ints, output: Path
) -> pd.DataFrame:
    """Write the matrices, and return the share of each gene's sites that each batch covers."""
    usable = (sites["excluded"] == "").to_numpy()
    rows = np.where(usable, sites["listed_row"], -1)
    by_batch, sizes = np.argsort(batch, kind="stable"), np.bincount(batch)
    covered = np.zeros((len(sites), len(sizes)), dtype=np.float32)
    with (
        listed_counts(listed, samples) as counts_of,
        write_matrices(output, len(sites), len(samples)) as writer,
    ):
        for first in range(0, len(sites), BAND_SITES):
            band = slice(first, first + BAND_SITES)
            alt, depth, other = counts_of(rows[band])
            writer.write(alt, depth, other, first_site=first)
            deep = (depth >= COVERED_DEPTH).take(by_batch, axis=1)
            covered[band] = np.add.reduceat(deep, sizes.cumsum() - sizes, axis=1, dtype=np.int32)
    return pd.DataFrame(covered, index=sites["gene"])[usable].groupby("gene").mean() / sizes
