"""Turn the shards' results into the tables that users read."""

from pathlib import Path

from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.inspect import GeneDetail, inspect_gene
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.results.results import write_results
from readtrend.results.shards import ShardFiles
from readtrend.results.summary import describe_settings
from readtrend.variants.annotated import read_masks

__all__ = ["ShardFiles", "aggregate"]


def aggregate(
    config: Config,
    cohort: Path,
    of_trait: TraitFiles,
    quality: Path,
    shards: list[ShardFiles],
    outdir: Path,
) -> None:
    """Write the five result tables, and work/report.json for the report."""

    def inspect(files: ShardFiles, gene: str, mask: str) -> GeneDetail:
        own = of_trait._replace(sites=files.sites, matrices=files.matrices, evidence=files.evidence)
        return inspect_gene(TraitShard(config, own), gene, mask)

    masks = read_masks(shards[0].sites)
    write_results(describe_settings(config, masks), cohort, quality, shards, inspect, outdir)
