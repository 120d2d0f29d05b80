"""The stage that learns, once for the study, how each batch and person was sequenced."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints, Reads, stack, take
from readtrend.files import write_table
from readtrend.genotypes import estimate
from readtrend.genotypes.read_model import published_read_model
from readtrend.matrices.file import MatrixFile
from readtrend.people.checks import FEWEST_COMMON_SITES, duplicates, error_rates, sex_from_reads
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import StoredModel, site_traits
from readtrend.pipeline.study.cohort import analysed

MOST_OF_UNKNOWN_SEX = 0.1


def estimate_read_model(
    config: Config,
    cohort: Path,
    sites: list[Path],
    matrices: list[Path],
    model_out: Path,
    quality_out: Path,
) -> None:
    """Write the read model, and a table of each person's quality."""
    people, table = analysed(cohort), _distinct_sites(sites)
    table = table.iloc[estimate.training_sites(site_traits(table), len(people))]
    reads, traits = _read(table, matrices), site_traits(table)
    batch = np.unique(people["batch"].to_numpy(str), return_inverse=True)[1]

    unfitted = estimate.starting_read_model(reads, batch, np.zeros(len(people), dtype=bool))
    on_x = (table["copies"] == "male one").to_numpy()
    from_reads = sex_from_reads(take(reads, on_x), take(traits, on_x), unfitted)
    sex = np.where(people["sex"] == "", from_reads, people["sex"])
    model = estimate.estimate_read_model(reads, traits, batch, sex == "male")

    if config.model == "published":
        StoredModel(published_read_model(people["case"].to_numpy(bool)), True).write(model_out)
    else:
        StoredModel(model, bool(np.mean(sex == "") <= MOST_OF_UNKNOWN_SEX)).write(model_out)

    unlinked = _common_and_unlinked(table, reads)
    duplicate_of = None
    if len(unlinked) >= FEWEST_COMMON_SITES:
        twin = duplicates(take(reads, unlinked), take(traits, unlinked), model)
        duplicate_of = np.where(twin < 0, "", people["sample"].to_numpy(str)[twin])
    some = slice(None, None, len(table) // 4000 + 1)
    quality = people[["sample", "case", "batch"]].assign(
        mean_depth=reads.mean_depth(),
        error_rate=error_rates(take(reads, some), take(traits, some), model),
        sex=people["sex"],
        sex_from_reads=from_reads,
        duplicate_of=duplicate_of,
    )
    write_table(quality, quality_out)


def _distinct_sites(sites: list[Path]) -> pd.DataFrame:
    """The counted sites of all shards, each once, with their shard and row."""
    columns = ["chrom", "pos", "ref", "alt", "copies", "excluded"]
    tables = {shard: pd.read_parquet(path, columns=columns) for shard, path in enumerate(sites)}
    table = pd.concat(tables, names=["shard", "row"]).reset_index()
    return table[table["excluded"] == ""].drop_duplicates(columns[:4])


def _read(table: pd.DataFrame, matrices: list[Path]) -> Reads:
    parts = []
    for shard, path in enumerate(matrices):
        with MatrixFile(path) as file:
            parts.append(file.reads(table.loc[table["shard"] == shard, "row"].to_numpy()))
    return stack(parts)


def _common_and_unlinked(table: pd.DataFrame, reads: Reads) -> Ints:
    """At most one common autosomal variant in every 100 kb."""
    share = reads.alt.sum(axis=1) / np.maximum(reads.depth.sum(axis=1), 1)
    common = np.flatnonzero((abs(share - 0.5) < 0.45) & (table["copies"] == "two").to_numpy())
    windows = table.iloc[common].assign(window=lambda t: t["pos"] // 100_000)
    return common[~windows.duplicated(["chrom", "window"]).to_numpy()]
