"""Build a shard's matrices, from counted reads or from allele depths."""

from pathlib import Path

import pandas as pd

from readtrend.files import write_table
from readtrend.matrices.coverage import coverage_table
from readtrend.matrices.from_depths import assemble_from_depths
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.cohort import analysed
from readtrend.variants.gene_model import GeneModel


def assemble(
    config: Config,
    genes_dir: Path,
    shard: range,
    cohort: Path,
    sites: Path,
    manifest: Path | None,
    listed: Path | None,
    matrices_out: Path,
    coverage_out: Path,
) -> None:
    """Write the matrix file, and the share of each gene that each batch covers."""
    model = GeneModel.read(genes_dir).shard(shard)
    people, table = analysed(cohort), pd.read_parquet(sites)
    batch, batches = pd.factorize(people["batch"], sort=True)
    if config.allele_depths:
        assert listed
        shares = assemble_from_depths(table, listed, people["sample"], batch, matrices_out)
    else:
        from readtrend.counts.gather import read_manifest, without_marks
        from readtrend.matrices.from_counts import assemble_from_counts

        assert manifest and config.reference
        by_sample = read_manifest(manifest)
        stores = [by_sample[sample] for sample in people["sample"]]
        unmarked = people.index[people["sample"].isin(without_marks(manifest))].tolist()
        shares = assemble_from_counts(
            table, model.regions, stores, batch, config.reference, matrices_out, unmarked
        )
    write_table(coverage_table(shares, model.genes["gene"], batches), coverage_out)
