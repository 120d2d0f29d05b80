"""Turn the shards' results into the tables that users read."""

from pathlib import Path

from readtrend.aggregate.results import write_results
from readtrend.aggregate.shards import ShardFiles
from readtrend.aggregate.summary import describe_settings
from readtrend.association.inspect import GeneDetail, inspect_gene
from readtrend.config import Config
from readtrend.inputs.cohort import analysed
from readtrend.inputs.gene_model import GeneModel
from readtrend.sites.masks import resolve_masks

__all__ = ["ShardFiles", "aggregate"]


def aggregate(
    config: Config,
    genes_dir: Path,
    cohort: Path,
    read_model: Path,
    quality: Path,
    shards: list[ShardFiles],
    outdir: Path,
) -> None:
    """Write the five result tables, and work/report.json for the report."""

    def inspect(files: ShardFiles, gene: str, mask: str) -> GeneDetail:
        return inspect_gene(config, cohort, read_model, files.matrices, files.fits, gene, mask)

    masks = resolve_masks(config, GeneModel.read(genes_dir), len(analysed(cohort)))
    write_results(describe_settings(config, masks), cohort, quality, shards, inspect, outdir)
