"""The stages that write `study.summary`: each shard's sites, each trait's scores, and the file."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Bools
from readtrend.files import load_table, write_table
from readtrend.meta.reduce import score_figures, site_figures, site_tables, trait_facts
from readtrend.meta.summary import OF_TRAIT, About, write_summary
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.select_sites import ABSENT
from readtrend.pipeline.stored import COPIES, StoredEvidence, StoredModel, load
from readtrend.pipeline.trait_shard import TraitFiles, TraitModel, TraitShard
from readtrend.variants.annotated import read_annotated
from readtrend.variants.gene_model import GeneModel


class SummaryFiles(NamedTuple):
    """What the summary is joined from."""

    genes: Path
    people: Path
    read_model: Path
    traits: list[Path]
    annotated: list[Path]
    """Of each shard, as are the next two."""
    coverage: list[Path]
    sites: list[Path]
    scores: list[Path]
    """Of each shard, trait after trait, as are the next two."""
    pairs: list[Path]
    recessive: list[Path]


def summarise_sites(genes_dir: Path, sites: Path, evidence: Path, output: Path) -> None:
    """Write a shard's alleles with their frequencies. One that was left out has no chromosomes."""
    table, (rows, found) = read_annotated(sites)[0], load(StoredEvidence, evidence)
    figures = site_figures(found, table["pos"].to_numpy()[rows]).set_axis(rows)
    table[["gene", "site"]] = _numbered(table, genes_dir)
    table = table.join(figures.reindex(table.index, fill_value=0).astype(figures.dtypes))
    table.loc[~table.index.isin(rows), table.columns.str.startswith("mask:")] = np.nan
    table = table[(table["gene"] >= 0) & (table["excluded"] != ABSENT)]
    usable_first = table.sort_values("chromosomes", ascending=False, kind="stable")
    write_table(usable_first.drop_duplicates(["gene", "pos", "ref", "alt"]).sort_index(), output)


def summarise_scores(
    config: Config, files: TraitFiles, scores_out: Path, pairs_out: Path, recessive_out: Path
) -> None:
    """Write the scores of the sites that any frequency would let into a mask."""
    shard = TraitShard(config, files)
    names = _numbered(shard.sites, files.genes)
    wanted = shard.sites.filter(regex="^mask:").notna().any(axis=1) & (names["gene"] >= 0)
    masks = [name for name, mask in shard.masks.items() if mask.inheritance == "recessive"]
    masks = [] if masks and shard.model.goes_with_inbreeding else masks
    scores, pairs, recessive = [], [], []
    for part in shard.parts(wanted.to_numpy()):
        own = names.iloc[part.rows].assign(conditioned_on=part.conditioned_on)
        of_sites, of_pairs = site_tables(part.analysis, own)
        scores.append(of_sites)
        pairs.append(of_pairs)
        for mask in masks:
            sets = shard.sets(part, mask)
            pooled = shard.analysis(part, mask).pooled(sets)
            genes = own.drop_duplicates("gene").reset_index().assign(mask=mask, n_sites=sets.size)
            figures = score_figures(pooled, genes.index.to_numpy(), part.analysis.null)
            recessive.append(genes.join(figures)[sets.size > 0])
    for tables, path in (scores, scores_out), (pairs, pairs_out), (recessive, recessive_out):
        write_table(pd.concat(tables or [names[:0]]).sort_values("gene", kind="stable"), path)


def export_summary(config: Config, files: SummaryFiles, output: Path) -> None:
    """Join the shards' tables."""
    model, stored = GeneModel.read(files.genes), load(StoredModel, files.read_model)
    sexes = np.bincount(stored.read_model.male[stored.read_model.group], minlength=2)
    has_sites, digest = np.zeros(len(model.true_genes), bool), 0
    for path in files.sites:
        sites = load_table(path, ["gene", "chromosomes", "digest"])
        has_sites[sites["gene"][sites["chromosomes"] > 0]] = True
        digest += int(sites["digest"].to_numpy().sum())
    fitted = (TraitModel(config, trait, files.people, files.read_model) for trait in files.traits)
    about = About(
        written_by=f"readtrend {version('readtrend')}",
        model=config.model,
        build=model.build,
        lengths=model.lengths,
        chromosomes={
            kind: float(sexes @ copies) * (bool(stored.sex_known) or not kind.startswith("male"))
            for kind, copies in COPIES.items()
        },
        fingerprint=f"{digest % 2**64:016x}" if digest else "",
        masks=read_annotated(files.annotated[0], ["pos"])[1],
        traits=[trait_facts(each.trait.name, each.trait.label, each.null) for each in fitted],
    )
    n_shards, paths = len(files.sites), {"sites": files.sites}
    for number, trait in enumerate(about.traits):
        own = slice(number * n_shards, (number + 1) * n_shards)
        paths |= {f"{trait.name}/{table}": getattr(files, table)[own] for table in OF_TRAIT}
    parts = {name: map(load_table, each) for name, each in paths.items()}
    write_summary(about, {"genes": [_genes(model, files.coverage, has_sites)], **parts}, output)


def _numbered(sites: pd.DataFrame, genes_dir: Path) -> pd.DataFrame:
    """Each site's `gene` among the true genes, or -1, and its place there."""
    genes = GeneModel.read(genes_dir).true_genes
    gene = pd.Index(genes["gene"]).get_indexer(pd.Index(sites["gene"]))
    return pd.DataFrame({"gene": gene, "site": sites.groupby("gene").cumcount()})


def _genes(model: GeneModel, coverage: Sequence[Path], has_sites: Bools) -> pd.DataFrame:
    """A gene that was not read must not pass for one in which nobody has a variant."""
    genes = model.true_genes.reset_index(drop=True)
    covered = pd.concat(map(load_table, coverage)).set_index("gene").max(axis="columns")
    # A VCF tells nothing of the depth between its sites.
    presumed = genes["chrom"].isin(genes["chrom"][has_sites]).astype(float)
    read = has_sites | (genes["gene"].map(covered).fillna(presumed) > 0)
    excluded = genes["excluded"].mask(~read & (genes["excluded"] == ""), "no sites")
    return genes.assign(name=genes["gene"], start=genes["start"] + 1, excluded=excluded)
