"""What each mask takes of a sample of sites, for `readtrend check`."""

from collections.abc import Iterator

import pandas as pd

from readtrend.formats.frames import typed_table
from readtrend.formats.reference import open_genome
from readtrend.formats.vcf import first_records
from readtrend.pipeline.annotate_sites import annotate_table
from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.masks import study_masks
from readtrend.pipeline.select_sites import by_gene, site_table
from readtrend.variants.alleles import ALLELE
from readtrend.variants.annotated import count_sites
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import GenePlacer, split_records
from readtrend.variants.terms import CLASSES

_SAMPLED_GENES = 10
_SAMPLED_BASES = 20_000


def preview_masks(config: Config, genes: GeneModel, n_people: int) -> Iterator[str]:
    """Before the run, the VCF's first sites or some possible ones stand in for the study's."""
    alleles, title = _first_alleles(config, genes) if config.vcfs else _possible(config, genes)
    alleles = alleles.assign(listed_row=range(len(alleles)))
    sites = site_table(by_gene(alleles, genes), genes, counted=not config.allele_depths)
    usable = sites[sites["excluded"] == ""]
    if usable.empty:
        return
    sources = Sources(config, genes)
    found = [sources.look_up(n, sources.fields.values(), usable) for n in range(len(sources.files))]
    for label in [] if config.vcfs else sources.frequencies:  # Any gene may turn out to have sites.
        sources.uncovered(label, genes.regions["chrom"], found)
    records = sites[["listed_row"]].merge(alleles, how="left") if config.vcfs else None
    masks = study_masks(sources, n_people)
    counts = count_sites(annotate_table(sites, sources, masks, records, found, {}))
    counts = counts.reindex([*CLASSES, "other"]).dropna().astype(int)

    def by_class(column: str) -> str:
        return ", ".join(f"{n:,} {kind}" for kind, n in counts[column].items() if n) or "none"

    yield f"Of {title} ({by_class('sites')}), before the cohort's frequencies apply:"
    yield from (f"  {name} takes {by_class(f'mask:{name}')}" for name in masks)
    yield from (f"  {name} lacks {by_class(f'lacks:{name}')}" for name in config.annotations)


def _first_alleles(config: Config, genes: GeneModel) -> tuple[pd.DataFrame, str]:
    records, is_whole = first_records(*config.vcfs)
    with open_genome(config.reference) as genome:
        alleles = GenePlacer(genes).place(split_records(records, genome, config.keep_filtered))
    return alleles, "the sites" + ("" if is_whole else f" in the first {len(records):,} records")


def _possible(config: Config, genes: GeneModel) -> tuple[pd.DataFrame, str]:
    names = genes.regions["gene"].unique()
    sample = genes.regions[genes.regions["gene"].isin(names[:: 1 + len(names) // _SAMPLED_GENES])]
    room = _SAMPLED_BASES - (sample["end"] - sample["start"]).cumsum().shift(fill_value=0)
    sample = sample.assign(end=sample["end"].clip(upper=sample["start"] + room))[room > 0]
    rows = []
    with open_genome(config.reference) as genome:
        for chrom, start, end in sample[["chrom", "start", "end"]].to_numpy():
            fetch = genome.fetcher(chrom)
            for pos, ref in enumerate(fetch(start, end) if fetch else "", start + 1):
                rows += [(chrom, pos, ref, alt) for alt in "ACGT" if alt != ref in "ACGT"]
    alleles = typed_table(rows, ALLELE).drop_duplicates()
    title = f"the substitutions that are possible in {sample['gene'].nunique()} of the genes"
    return alleles.assign(id="", excluded=""), title
