"""Build a shard's matrices, from counted reads or from allele depths."""

from pathlib import Path

import pandas as pd

from readtrend.files import write_table
from readtrend.formats.vcf import read_header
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
    """Write the matrix file, and for each gene the share that each arm covers (NaN if unknown)."""
    model = GeneModel.read(genes_dir).shard(shard)
    people, table = analysed(cohort), pd.read_parquet(sites)
    if config.allele_depths:
        assert listed
        samples = read_header(*config.vcfs).samples
        coverage = assemble_from_depths(table, listed, samples, people, matrices_out)
    else:
        from readtrend.counts.gather import read_manifest
        from readtrend.matrices.from_counts import assemble_from_counts

        assert manifest and config.reference
        by_sample = read_manifest(manifest)
        stores = [by_sample[sample] for sample in people["sample"]]
        case = people["case"].to_numpy()
        coverage = assemble_from_counts(
            table, model.regions, stores, case, config.reference, matrices_out
        )
    write_table(model.genes[["gene"]].merge(coverage, how="left"), coverage_out)
