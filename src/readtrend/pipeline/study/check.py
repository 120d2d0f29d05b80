"""Find every problem with a study's inputs before any time is spent on it."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.formats.problems import Problems
from readtrend.formats.text import refuse_unreadable, some, suggest
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.check_alignments import check_alignments
from readtrend.pipeline.study.check_vcf import vcf_problems
from readtrend.pipeline.study.cohort import Sheet, read_cohort
from readtrend.variants.genes import GeneModel, read_genes
from readtrend.variants.masks import (
    admits,
    consequence_source,
    group_labels,
    mask_problems,
    resolve_masks,
)
from readtrend.variants.terms import CLASSES


def check(config: Config) -> str:
    """Describe the study, or raise one InputError that holds every problem."""
    return checked_inputs(config)[2]


def checked_inputs(config: Config) -> tuple[pd.DataFrame, GeneModel, str]:
    """The cohort, the gene model and a summary of them."""
    problems = Problems()
    cohort = genes = None
    for path in config.input_files():
        with problems.noted():
            refuse_unreadable(path)
    with problems.noted():
        cohort = read_cohort(config)
        problems += _design_problems(config, cohort)
    with problems.noted():
        genes = read_genes(config)
        problems += _gene_name_problems(config, genes)
        problems += mask_problems(config, genes)
    if config.vcf:
        with problems.noted():
            problems += vcf_problems(config, genes)
    if config.reference and not config.allele_depths:
        with problems.noted():
            problems += check_alignments(_alignments(config, cohort), config.reference)
    nearest = next(path for path in [config.outdir, *config.outdir.parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        problems.append(f"`outdir`: {nearest} is not a folder that you can write to. Name one.")
    problems.raise_any()
    assert cohort is not None and genes is not None
    return cohort, genes, "\n".join(_summary(config, cohort, genes))


def _alignments(config: Config, cohort: pd.DataFrame | None) -> dict[str, list[Path]]:
    """The analysed people's files, or everybody's if the sheet has other problems."""
    if cohort is None:
        files = Sheet(config.samples, config).alignments()
    else:
        files = dict(cohort.loc[cohort["excluded"] == "", ["sample", "alignments"]].to_numpy())
    return {sample: list(map(Path, paths)) for sample, paths in files.items() if paths}


def _design_problems(config: Config, cohort: pd.DataFrame) -> Iterator[str]:
    people = cohort[cohort["excluded"] == ""]
    for arm, case in [("cases", True), ("controls", False)]:
        if not (people["case"] == case).any():
            yield f"{config.samples} leaves no {arm} to analyse{_left_out(cohort)}. Add some."
    if people["case"].nunique() < 2:
        return
    design = {"": np.ones(len(people))}
    for column in [*people.filter(regex="^covariate:"), "case"]:
        values = people[column].to_numpy(float)
        values = (values - values.mean()) / (values.std() or 1)
        earlier = np.column_stack(list(design.values()))
        slopes = np.linalg.lstsq(earlier, values)[0]
        name = str(column).removeprefix("covariate:")
        if (values - earlier @ slopes).std() > 1e-4:
            design[name] = values
            continue
        involved = some(
            other for other, slope in zip(design, slopes, strict=True) if abs(slope) > 1e-3
        )
        if column == "case":
            yield f"Status follows exactly from the covariates {involved}. Remove one of them."
        else:
            yield f"The covariate {name} is collinear with {involved}. Remove one of them."


def _gene_name_problems(config: Config, genes: GeneModel) -> Iterator[str]:
    for name in sorted(set(config.ps4.gene_target_or) - set(genes.genes["gene"])):
        yield f"ps4.gene_target_or: no gene is named '{name}'. {suggest(name, genes.genes['gene'])}"


def _summary(config: Config, cohort: pd.DataFrame, genes: GeneModel) -> Iterator[str]:
    people = cohort[cohort["excluded"] == ""]
    cases = people["case"].sum()
    yield f"People: {cases:,} cases and {len(people) - cases:,} controls{_left_out(cohort)}"
    yield f"Batches: {_counted(people['batch'])}"
    yield f"Sex: {_counted(people['sex'].replace('', 'unknown'))}"
    if covariates := list(people.filter(regex="^covariate:").columns):
        yield f"Covariates: {some((name.partition(':')[2] for name in covariates), 30)}"
    bases = (genes.regions["end"] - genes.regions["start"]).sum()
    tested = (genes.genes["excluded"] == "").sum()
    yield f"Genes: {tested:,}, of {bases:,} bases{_left_out(genes.genes)}"
    yield f"Sites: {f'from {config.vcf.name}' if config.vcf else 'discovered from the reads'}"
    source = consequence_source(config, genes)
    yield f"Consequences: {f'from {source}' if source else 'unknown'}"
    masks = resolve_masks(config, genes, len(people))
    capped = (f"{name} (MAF up to {mask.max_maf})" for name, mask in masks.items())
    yield f"Masks: {some(capped, 30)}"
    if labels := group_labels(genes):
        words = {word for mask in masks.values() for word in mask.consequences}
        if unused := sorted(word for word in words - set(CLASSES) if word.lower() not in labels):
            yield f"Named in a mask, but the annotation of no variant: {some(unused)}"
        untested = (
            label for label in labels if not any(admits(m, [label], labels) for m in masks.values())
        )
        if listed := some(sorted(untested), 12):
            yield f"Annotations in no mask: {listed}"


def _left_out(table: pd.DataFrame) -> str:
    reasons = table["excluded"][table["excluded"] != ""]
    return f"; left out: {_counted(reasons)}" if len(reasons) else ""


def _counted(values: "pd.Series[str]") -> str:
    counts = values.value_counts().sort_index()
    return some((f"{value} ({count:,})" for value, count in counts.items()), 12)
