"""Build shards' matrices, from counted reads or from allele depths."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from readtrend.files import load_table, write_table
from readtrend.matrices.coverage import coverage_table
from readtrend.matrices.from_depths import assemble_from_depths
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.cohort import analysed
from readtrend.variants.gene_model import GeneModel


def assemble(
    config: Config,
    genes_dir: Path,
    shards: Sequence[range],
    cohort: Path,
    sites: Sequence[Path],
    manifest: Path | None,
    listed: Path | None,
    matrices_out: Sequence[Path],
    coverage_out: Sequence[Path],
) -> None:
    """Write the matrices of consecutive shards, and the share of each gene that a batch covers."""
    genes, people = GeneModel.read(genes_dir), analysed(cohort)
    tables = dict(zip(matrices_out, map(load_table, sites), strict=True))
    batch, batches = pd.factorize(people["batch"], sort=True)
    if config.allele_depths:
        assert listed
        shares = pd.concat(
            assemble_from_depths(table, listed, people["sample"], batch, output)
            for output, table in tables.items()
        )
    else:
        from readtrend.counts.gather import read_manifest, without_marks
        from readtrend.matrices.from_counts import assemble_from_counts

        assert manifest and config.reference
        by_sample = read_manifest(manifest)
        stores = [by_sample[sample] for sample in people["sample"]]
        unmarked = people.index[people["sample"].isin(without_marks(manifest))].tolist()
        regions = genes.shard(range(shards[0].start, shards[-1].stop)).regions
        shares = assemble_from_counts(tables, regions, stores, batch, config.reference, unmarked)
    for shard, output in zip(shards, coverage_out, strict=True):
        write_table(coverage_table(shares, genes.shard(shard).genes["gene"], batches), output)
