"""The stages that annotate the study's sites. Nothing before the evidence depends on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from readtrend.files import load_table, write_table
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.annotation_sources import OWN_VCF, Sources
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.list_sites import usable_alleles
from readtrend.pipeline.masks import study_masks
from readtrend.variants.alleles import ALLELE
from readtrend.variants.annotate import Companions, annotate, find_effects
from readtrend.variants.annotated import write_annotated
from readtrend.variants.codons import companions
from readtrend.variants.described import Described, of_own_gene
from readtrend.variants.entries import RECORD, UNCOVERED, read_entries
from readtrend.variants.fields import find_field
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.listed import read_listed
from readtrend.variants.masks import Mask


def look_up_annotations(
    config: Config,
    genes_dir: Path,
    number: int,
    fields: Sequence[str],
    sites: Sequence[Path],
    output: Path,
) -> None:
    """Write what one of the annotation files says of the sites of all shards."""
    sources = Sources(config, GeneModel.read(genes_dir))
    # Without the masks themselves, so that a new threshold does not read the file again.
    wanted = [find_field(label, sources.layouts) for label in fields]
    write_table(sources.look_up(number, wanted, usable_alleles(sites)), output)


def annotate_sites(
    config: Config,
    genes_dir: Path,
    shard: range,
    sites: Path,
    matrices: Path,
    listed: Path | None,
    looked_up: Sequence[Path],
    output: Path,
) -> None:
    """Write a shard's sites with their consequences, the fields that masks use, and the masks."""
    sources, table = Sources(config, GeneModel.read(genes_dir)), load_table(sites)
    with MatrixFile(matrices) as file:
        n_people = file.shape[1]
        together = companions(table, file.phase(), file.reads, n_people)
    records = None
    if listed and (OWN_VCF in sources.annotators or sources.fields_of(OWN_VCF)):
        records = table[["listed_row"]].merge(read_listed(listed, shard), how="left")
    extents = table[table["gene"] != ""].groupby("chrom")["pos"].agg(["min", "max"]).itertuples()
    near = [
        [("chrom", "=", c), ("pos", ">=", low), ("pos", "<=", high)] for c, low, high in extents
    ]
    found = [pd.read_parquet(path, filters=near or [[("pos", "<", 0)]]) for path in looked_up]
    masks = study_masks(sources, n_people)
    annotated = annotate_table(table, sources, masks, records, found, together)
    write_annotated(annotated, {name: mask.facts() for name, mask in masks.items()}, output)


def annotate_table(
    sites: pd.DataFrame,
    sources: Sources,
    masks: Mapping[str, Mask],
    records: pd.DataFrame | None,
    found: Sequence[pd.DataFrame],
    together: Companions,
) -> pd.DataFrame:
    """`records` has each site's record in the study's VCF, and `found` each file's entries."""
    config, model = sources.config, sources.model
    entries = {}
    if records is not None:
        own = records[RECORD].assign(group=sites["gene"]).dropna()
        own = own[own["group"] != ""].astype({"vcf_pos": int, "allele": int})
        layout, fields = sources.layouts[OWN_VCF], sources.fields_of(OWN_VCF)
        entries[OWN_VCF] = read_entries(own, layout, fields, OWN_VCF in sources.annotators)
    for name in config.annotations:
        parts = (part for (of, _), part in zip(sources.files, found, strict=True) if of == name)
        matched = sites[list(ALLELE)].reset_index().merge(pd.concat(parts))
        entries[name] = matched.set_index("index").drop(columns=list(ALLELE))
    flags = {f"found:{name}": sites.index.isin(entries[name].index) for name in config.annotations}
    entries = {
        name: of_own_gene(each, sites["gene"], model.genes, sources.shared_columns(name))
        for name, each in entries.items()
    }
    tested = sites[(sites["excluded"] == "") & ~sites["gene"].isin(model.conditions["name"])]
    for label in sources.frequencies:
        field, lacking = sources.fields[label], sources.uncovered(label, tested["chrom"], found)
        rows = tested.index[tested["chrom"].isin(lacking)]
        entries[field.source].loc[rows, field.column] = UNCOVERED
    told = {name: entries[name] for name in sources.annotators}
    effects = find_effects(sites, told, model, config.reference, together)
    described = Described(effects, entries, sources.fields)
    return annotate(sites, described, model, masks).assign(**flags)
