"""Write every result table, and the data of the report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from readtrend.formats.tsv import blank_as_missing, write_tsv
from readtrend.pipeline.inspect import GeneDetail
from readtrend.results import flags
from readtrend.results.genes import GENE_COLUMNS, rank_genes
from readtrend.results.ledger import write_ledger
from readtrend.results.quality import QUALITY_COLUMNS, flag_people
from readtrend.results.shards import ShardFiles, count_rows, in_groups
from readtrend.results.summary import write_summary
from readtrend.results.top_genes import CARRIER_COLUMNS, CloseLook, choose_top, look_closely
from readtrend.results.variants import in_order, read_variants

Inspect = Callable[[ShardFiles, str, str], GeneDetail]
"""Fetches the reads of a gene and mask from its shard."""


def write_results(
    settings: dict[str, Any],
    cohort: Path,
    quality: Path,
    shards: list[ShardFiles],
    inspect: Inspect,
    outdir: Path,
) -> None:
    """Rank the genes, look closely at the best, and write it all down."""
    genes = rank_genes(shards)
    genes = genes.join(flags.check_genes(genes))
    looks = _look_at(choose_top(genes), shards, inspect, pd.read_parquet(quality))
    genes = _add_drivers_and_flags(genes, looks)
    n_sites = sum(count_rows(files.ltt_variants for files in shards))
    people = flag_people(pd.read_parquet(quality), n_sites)
    carriers = [pd.DataFrame(columns=CARRIER_COLUMNS), *(look.carriers for look in looks.values())]
    variants = in_order(map(read_variants, in_groups(shards)))

    write_tsv(blank_as_missing(genes[GENE_COLUMNS]), outdir / "genes.tsv")
    write_tsv(map(blank_as_missing, variants), outdir / "variants.tsv")
    write_tsv(blank_as_missing(people[QUALITY_COLUMNS]), outdir / "quality.tsv")
    write_tsv(carriers, outdir / "carriers.tsv")
    tally = write_ledger(pd.read_parquet(cohort), genes, shards, outdir / "ledger.tsv")
    write_summary(settings, genes, looks, people, tally, outdir / "work" / "report.json")


def _look_at(
    top: pd.DataFrame, shards: list[ShardFiles], inspect: Inspect, people: pd.DataFrame
) -> dict[int, CloseLook]:
    looks = {}
    for _, rows in top.groupby("shard"):
        files = shards[rows["shard"].iloc[0]]
        variants = read_variants([files])
        for rank in rows.index:
            row = rows.loc[rank]
            detail = inspect(files, row["gene"], row["mask"])
            looks[rank] = look_closely(row, detail, variants, people)
    return dict(sorted(looks.items()))


def _add_drivers_and_flags(genes: pd.DataFrame, looks: dict[int, CloseLook]) -> pd.DataFrame:
    genes = genes.assign(driver="", **{flag: genes.get(flag, False) for flag in flags.EXPLANATIONS})
    for rank, look in looks.items():
        genes.loc[rank, "driver"] = look.driver
        genes.loc[rank, look.flags] = True
    return genes.assign(flags=flags.join_flags(genes[list(flags.EXPLANATIONS)]))
