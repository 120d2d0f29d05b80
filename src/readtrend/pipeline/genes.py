"""A study's gene model, from its config."""

from readtrend.formats.groups import GroupFiles
from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.genes import GeneSources, build_gene_model


def read_genes(config: Config) -> GeneModel:
    groups = config.groups
    return build_gene_model(
        GeneSources(
            config.genes,
            GroupFiles(groups.saige, groups.annotations, groups.set_list),
            config.reference,
            config.vcfs,
            config.noncoding_genes,
            config.exclude_sites,
            config.condition_on,
        )
    )
