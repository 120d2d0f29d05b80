"""Build a study's gene model from its gene file and group files."""

import pandas as pd

from readtrend.formats.contigs import may_be_human, plain_name
from readtrend.formats.frames import typed_table
from readtrend.formats.gene_files import EXON_COLUMNS, UNNAMED, read_gene_file
from readtrend.formats.groups import read_members
from readtrend.formats.intervals import merge_intervals
from readtrend.pipeline.config.schema import Config
from readtrend.variants.assembly import read_assembly
from readtrend.variants.conditions import locate_conditions
from readtrend.variants.entries import annotation_field
from readtrend.variants.gene_model import CODING, GeneModel
from readtrend.variants.genes import KEY, gene_bases, list_genes, refuse_overhang
from readtrend.variants.members import locate_members, refuse_split_groups
from readtrend.variants.transcripts import coding_parts, refuse_broken_transcripts
from readtrend.variants.unwanted import read_unwanted


def read_genes(config: Config) -> GeneModel:
    groups, file = config.groups, str(config.genes or "the group file")
    exons = read_gene_file(config.genes) if config.genes else typed_table([], EXON_COLUMNS)
    members = read_members(groups.saige, groups.annotations, groups.set_list)
    members = locate_members(members, config.vcfs, config.reference)

    named = [*exons["chrom"].unique(), *members["chrom"][members["pos"] > 0].unique()]
    # A gene file with a chromosome 25 is of another species: PLINK's code is for variants.
    coded = may_be_human(named) and "25" not in map(plain_name, exons["chrom"].unique())
    assembly = read_assembly(config.reference, config.vcfs, named, coded)
    if config.genes:
        assembly = assembly._replace(build=assembly.build_with(config.genes))
    spelling = assembly.spell(dict.fromkeys(named), file)
    exons, members = (
        table.assign(chrom=table["chrom"].map(spelling).astype("str").fillna(table["chrom"]))
        for table in (exons, members)
    )
    refuse_split_groups(members)

    coding = coding_parts(exons[exons["coding"]])
    bases = gene_bases(exons, coding, members, config.noncoding_genes)
    conditions = locate_conditions(config.condition_on, assembly, bases[bases["name"] != UNNAMED])
    bases = pd.concat([bases, conditions[conditions["name"] == conditions["variant"]][list(bases)]])
    genes = list_genes(exons, bases, members, assembly, file)
    used = genes.loc[genes["excluded"] == "", ["gene", *KEY]].reset_index(names="row")
    regions = merge_intervals(bases.merge(used, on=KEY), ["row"])[["gene", "chrom", "start", "end"]]
    coding = coding.merge(used, on=KEY)[CODING]
    conditions = conditions.merge(used, on=KEY).assign(name=lambda table: table["variant"])
    members = members.merge(genes[["gene", *KEY]], how="left")
    members["gene"] = members["gene"].fillna(members.pop("name"))
    refuse_overhang(regions, assembly, file)
    if config.reference and config.genes:
        refuse_broken_transcripts(config.genes, config.reference, coding, bool(assembly.build))
    parts = {
        "genes": genes,
        "regions": regions,
        "coding": coding,
        "members": members,
        "conditions": conditions[["gene", "name", "chrom", "pos", "ref", "alt"]],
        "unwanted": read_unwanted(config.exclude_sites, assembly, regions),
    }
    annotation = annotation_field(config.vcfs, genes, regions) if config.vcfs else ""
    return GeneModel(parts.__getitem__, assembly.lengths, assembly.build, annotation)
