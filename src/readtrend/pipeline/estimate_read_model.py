"""The stage that learns, once for the study, how each batch and person was sequenced."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints, Marks, Reads, stack
from readtrend.files import load_table, write_table
from readtrend.genotypes import estimate
from readtrend.genotypes.read_model import published_read_model
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import StoredModel, save, site_traits
from readtrend.pipeline.study.cohort import analysed

MOST_OF_UNKNOWN_SEX = 0.1


def estimate_read_model(
    config: Config,
    cohort: Path,
    people: Path,
    sites: list[Path],
    matrices: list[Path],
    model_out: Path,
    quality_out: Path,
) -> None:
    """Write the read model of the kept people, and each one's depth and error rate."""
    found = load_table(people)
    kept = np.flatnonzero(found["excluded"] == "")
    sheet, sex = analysed(cohort).iloc[kept], found["sex"].to_numpy(str)[kept]
    table = _distinct_sites(sites)
    table = table.iloc[estimate.training_sites(site_traits(table), len(kept))]
    reads, marks = _read(table, matrices, kept)
    batch, arm = (pd.factorize(sheet[column], sort=True)[0] for column in ("batch", "status"))
    model, wrong, total = estimate.estimate_read_model(
        reads, site_traits(table), batch, arm, sex == "male", marks
    )

    if config.model == "published":
        stored = StoredModel(published_read_model(sheet["case"].to_numpy(bool)), kept, True)
    else:
        stored = StoredModel(model, kept, bool(np.mean(sex == "") <= MOST_OF_UNKNOWN_SEX))
    save(stored, model_out)

    quality = sheet[["sample"]].assign(
        mean_depth=reads.mean_depth(),
        error_rate=wrong / np.where(total > 0, total, np.nan),
        error_reads=total,
    )
    write_table(quality, quality_out)


def _distinct_sites(sites: list[Path]) -> pd.DataFrame:
    """The counted sites of all shards, each once, with their shard and row."""
    columns = ["chrom", "pos", "ref", "alt", "repeat", "copies", "excluded"]
    tables = {shard: load_table(path, columns) for shard, path in enumerate(sites)}
    table = pd.concat(tables, names=["shard", "row"]).reset_index()
    return table[table["excluded"] == ""].drop_duplicates(columns[:4])


def _read(table: pd.DataFrame, matrices: list[Path], people: Ints) -> tuple[Reads, Marks]:
    reads, marks = [], []
    for shard, path in enumerate(matrices):
        places = np.flatnonzero(table["shard"] == shard)
        rows = table["row"].to_numpy()[places]
        with MatrixFile(path, people) as file:
            reads.append(file.reads(rows))
            own = file.marks(rows)
        marks.append(own._replace(site=places[own.site]))
    return stack(reads), stack(marks)
