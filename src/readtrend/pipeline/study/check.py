"""Find every problem with a study's inputs before any time is spent on it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from readtrend.formats.ids import read_ids
from readtrend.formats.problems import Problems
from readtrend.formats.text import refuse_unreadable, some, suggest
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.index_sites import listing_of
from readtrend.pipeline.study.check_alignments import check_files
from readtrend.pipeline.study.check_masks import check_masks
from readtrend.pipeline.study.check_traits import counted, left_out, trait_problems
from readtrend.pipeline.study.check_vcf import vcf_problems
from readtrend.pipeline.study.cohort import read_cohort
from readtrend.pipeline.study.sheet import sample_sheet
from readtrend.pipeline.study.traits import STATUS, Trait, read_traits
from readtrend.variants.gene_model import GeneModel


class CheckedStudy(NamedTuple):
    cohort: pd.DataFrame
    traits: list[Trait]
    genes: GeneModel
    summary: str


def check(config: Config) -> str:
    """Describe the study, or raise one InputError that holds every problem."""
    from readtrend.pipeline.study.preview import preview_masks  # a run does without it

    cohort, _, genes, summary = check_study(config)
    return "\n".join([summary, *preview_masks(config, genes, (cohort["excluded"] == "").sum())])


def check_study(config: Config) -> CheckedStudy:
    """Read all that a study's jobs share, or raise one InputError that holds every problem."""
    problems = Problems()
    cohort = traits = genes = None
    about_counts = []
    for path in config.input_files():
        with problems.noted():
            refuse_unreadable(path)
    with problems.noted():
        cohort = read_cohort(config)
    with problems.noted():
        traits = read_traits(config, cohort)
        if cohort is not None:
            problems += trait_problems(traits, cohort, config.samples)
    with problems.noted():
        genes = read_genes(config)
        problems += _gene_name_problems(config, genes)
        n_people = None if cohort is None else (cohort["excluded"] == "").sum()
        about_masks = check_masks(config, genes, n_people)
    if config.vcfs:
        with problems.noted():
            problems += vcf_problems(listing_of(config), genes, cohort)
    if config.reference and not config.allele_depths:
        with problems.noted():
            about_counts = check_files(config, _alignments(config, cohort), genes)
    nearest = next(path for path in [config.outdir, *config.outdir.parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        problems.append(f"`outdir`: {nearest} is not a folder that you can write to. Name one.")
    problems.raise_any()
    assert cohort is not None and traits and genes is not None
    lines = [*_about_people(config, cohort, traits), *_about_genes(config, genes)]
    return CheckedStudy(cohort, traits, genes, "\n".join(lines + about_masks + about_counts))


def _alignments(config: Config, cohort: pd.DataFrame | None) -> dict[str, list[str]]:
    """The analysed people's files, or everybody's if the sheet has other problems."""
    if cohort is None:
        files = sample_sheet(config).files()
    else:
        files = dict(cohort.loc[cohort["excluded"] == "", ["sample", "alignments"]].to_numpy())
    return {sample: paths for sample, paths in files.items() if paths}


def _gene_name_problems(config: Config, genes: GeneModel) -> Iterator[str]:
    for name in sorted(set(config.ps4.gene_target_or) - set(genes.genes["gene"])):
        yield f"ps4.gene_target_or: no gene is named '{name}'. {suggest(name, genes.genes['gene'])}"


def _about_people(config: Config, cohort: pd.DataFrame, traits: list[Trait]) -> Iterator[str]:
    people = cohort[cohort["excluded"] == ""]
    if traits[0].name == STATUS:
        yield f"People: {_sizes(traits[0])}{left_out(pd.concat([cohort, traits[0].people]))}"
    else:
        yield f"People: {len(people):,}, not as cases and controls{left_out(cohort)}"
    for trait in traits:
        if trait.name != STATUS:
            yield f"Trait {trait.label}: {_sizes(trait)}{left_out(trait.people)}"
    if config.people.exclude:
        known = set(cohort["sample"])
        if unknown := sorted(read_ids(config.people.exclude, known) - known):
            yield f"In people.exclude, but not in the study: {some(unknown, 20)}"
    yield f"Batches: {counted(people['batch'])}"
    yield f"Sex: {counted(people['sex'].replace('', 'unknown'))}"
    if covariates := list(traits[0].people.filter(regex="^covariate:").columns):
        yield f"Covariates: {some((name.partition(':')[2] for name in covariates), 30)}"


def _sizes(trait: Trait) -> str:
    values = trait.people["value"].dropna()
    if trait.binary:
        return f"{(values == 1).sum():,} cases and {(values == 0).sum():,} controls"
    return f"{len(values):,} people, from {values.min():g} to {values.max():g}"


def _about_genes(config: Config, genes: GeneModel) -> Iterator[str]:
    bases = (genes.regions["end"] - genes.regions["start"]).sum()
    tested = (genes.true_genes["excluded"] == "").sum()
    yield f"Genes: {tested:,}, of {bases:,} bases{left_out(genes.genes)}"
    listed_in = some((path.name for path in config.vcfs), 3)
    yield f"Sites: {f'from {listed_in}' if listed_in else 'discovered from the reads'}"
