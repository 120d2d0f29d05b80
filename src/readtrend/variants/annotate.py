"""Give each site of each gene its consequence, and the INFO values that masks read."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from readtrend.formats.annotations import Allele, Annotations, about_gene, terms
from readtrend.formats.reference import open_genome
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config.schema import Config
from readtrend.variants.effects import consequence
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.terms import most_severe
from readtrend.variants.transcripts import read_transcripts

Terms = dict[int, list[str]]
"""By row of the sites table, the worst term first."""


def annotate(
    sites: pd.DataFrame, config: Config, model: GeneModel, fields: Collection[str], labelled: bool
) -> pd.DataFrame:
    """Add `terms` and "field:NAME". A group file outranks the VCF, and that the gene model."""
    found: Terms = {}
    values: dict[str, dict[int, float]] = {name: {} for name in fields}
    if config.vcf and (model.annotation or fields):
        found = _from_info(sites[sites["info"].fillna("") != ""], config.vcf, model, values)
    if labelled:
        found = {row: [label] for row, label in enumerate(sites["label"].fillna("")) if label}
    elif config.reference:
        unknown = sites[(sites["excluded"] == "") & ~sites.index.isin(found)]
        found |= _from_gene_model(unknown, config.reference, model)
    return sites.assign(
        terms=pd.Series([tuple(found.get(row, ())) for row in sites.index], dtype=object),
        **{f"field:{name}": pd.Series(values[name], dtype=float) for name in fields},
    )


def _from_info(
    sites: pd.DataFrame, vcf: Path, model: GeneModel, values: dict[str, dict[int, float]]
) -> Terms:
    annotations = Annotations(read_header(vcf), model.annotation)
    aliases = {gene: names for gene, *names in model.genes[["gene", "name", "gene_id"]].to_numpy()}
    found = {}
    columns = ["gene", "vcf_pos", "vcf_ref", "vcf_alts", "allele", "info"]
    for row, gene, pos, ref, alts, number, info in sites[columns].itertuples():
        allele = Allele(int(pos), ref, alts.split(","), int(number), info)
        entries = annotations.entries(allele)
        if own := about_gene(entries, aliases.get(gene, [])):
            found[row] = most_severe(map(terms, own))
        for name, column in values.items():
            column[row] = annotations.number(name, allele, own or entries)
    return found


def _from_gene_model(sites: pd.DataFrame, reference: Path, model: GeneModel) -> Terms:
    found = {}
    coding = dict(iter(model.coding.groupby("gene")))
    with open_genome(reference) as genome:
        for gene, own in sites.groupby("gene", sort=False):
            if gene in coding and (fetch := genome.fetcher(own["chrom"].iloc[0])):
                transcripts = list(read_transcripts(coding[gene], fetch))
                for row, pos, ref, alt in own[["pos", "ref", "alt"]].itertuples():
                    found[row] = [consequence(pos, ref, alt, transcripts, fetch)]
    return found
