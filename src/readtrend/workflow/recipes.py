"""What each rule depends on, besides the outputs of the rules before it.

A recipe is a small input file of its rule, rewritten only when it changes. Unlike `params`, it
needs no record in .snakemake to be noticed.
"""

from collections.abc import Mapping
from pathlib import Path

from readtrend.pipeline.config.schema import Config
from readtrend.workflow.fingerprints import digest, stage_digest

# Ingredients are keys of the config, or these digests of the checked inputs:
#   targets   the bases to count        gene_model   the genes and their transcripts
#   people    who is in which batch     cohort       the same, with covariates and exclusions
#   shards    genes per job             stores       whose counts are in which store
INGREDIENTS = {
    "count_reads": ["targets", "reference", "reads"],
    "gather_counts": ["stores"],
    "index_sites": ["gene_model", "reference", "sites", "allele_depths", "groups", "keep_filtered"],
    "select_sites": [
        "gene_model",
        "reference",
        "people",
        "shards",
        "masks",
        "groups",
        "annotations",
        "exclude_sites",
    ],
    "assemble_matrices": [],
    "estimate_read_model": ["cohort", "model", "seed"],
    "fit_ltt": ["traits", "gene_sets", "condition_on", "export_summary"],
    "compute_posteriors": ["ps4", "export_vcf"],
    "join_vcf": [],
    "run_skat_cmat": [],
    "aggregate": ["config"],
    "report": [],
    "record_run": [],
}


def settings(config: Config, fingerprints: Mapping[str, str]) -> dict[str, object]:
    """The config with fingerprints in place of paths, so that a study can be moved."""

    def described(value: object) -> object:
        if isinstance(value, dict):
            # As pairs, because the order of the masks is the order of the results.
            return [(key, described(item)) for key, item in value.items()]
        return fingerprints[str(value)] if isinstance(value, Path) else value

    values = config.model_dump(exclude={"outdir"})
    described_values = {key: described(value) for key, value in values.items()}
    return described_values | {"config": digest(described_values)}


def recipe(rule: str, ingredients: Mapping[str, object]) -> dict[str, object]:
    """The rule's code, and those of the ingredients that it uses."""
    used = {name: ingredients[name] for name in INGREDIENTS[rule]}
    return {"code": stage_digest(rule), **used}
