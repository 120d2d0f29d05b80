"""A shard's matrices from the reads that `allele_depths` gives."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from readtrend.arrays import Bools, Ints
from readtrend.matrices.file import COVERED_DEPTH, write_matrices


def assemble_from_depths(
    sites: pd.DataFrame, listed: Path, samples: list[str], cohort: pd.DataFrame, output: Path
) -> pd.DataFrame:
    """Write the matrices, and return the share of each gene's sites that each arm covers.

    `samples` are the VCF's, in its order.
    """
    people = pd.Index(samples).get_indexer(pd.Index(cohort["sample"]))
    case = cohort["case"].to_numpy()
    usable = (sites["excluded"] == "").to_numpy()
    covered = np.zeros((len(sites), 2))
    with write_matrices(output, len(sites), len(people)) as writer:
        for first, blobs in _runs(listed, sites["listed_row"].to_numpy(), usable):
            counts = np.zeros((3, len(blobs), len(people)), dtype=np.uint32)
            for row, blob in enumerate(blobs):
                if blob:
                    # Each site is stored in the narrowest integers that hold it.
                    integers = np.frombuffer(blob, f"u{len(blob) // (3 * len(samples))}")
                    counts[:, row] = integers.reshape(3, -1).take(people, axis=1)
            writer.write(*counts, first_site=first)
            deep = counts[1] >= COVERED_DEPTH
            shares = [deep[:, arm].mean(axis=1) for arm in (case, ~case)]
            covered[first : first + len(blobs)] = np.column_stack(shares)
    table = pd.DataFrame(covered, index=sites["gene"], columns=["case_covered", "control_covered"])
    return table[usable].groupby("gene", as_index=False).mean()


def _runs(listed: Path, rows: Ints, usable: Bools) -> Iterator[tuple[int, list[bytes | None]]]:
    """The stored reads of consecutive sites, with the first one's row. Each group is read once."""
    with pq.ParquetFile(listed) as file:
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        starts = np.cumsum([0, *sizes])
        groups = np.searchsorted(starts, rows, side="right") - 1
        for group in np.unique(groups[usable]):
            stored = file.read_row_group(group, ["counts"], use_threads=False)["counts"]
            here = np.flatnonzero(groups == group)
            for run in np.split(here, np.flatnonzero(np.diff(here) > 1) + 1):
                if len(kept := run[usable[run]]):
                    run = np.arange(kept[0], kept[-1] + 1)
                    blobs = stored.take(rows[run] - starts[group]).to_pylist()
                    pairs = zip(blobs, usable[run], strict=True)
                    yield int(run[0]), [blob if wanted else None for blob, wanted in pairs]
