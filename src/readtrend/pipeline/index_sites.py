"""Read `sites` or `allele_depths` once, into a file from which each shard takes its part."""

from pathlib import Path

from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.listed import write_listed
from readtrend.variants.records import Listing


def index_sites(config: Config, genes_dir: Path, output: Path) -> None:
    write_listed(listing_of(config), GeneModel.read(genes_dir), output)


def listing_of(config: Config) -> Listing:
    return Listing(config.vcfs, config.reference, bool(config.allele_depths), config.keep_filtered)
