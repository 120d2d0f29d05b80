"""Which masks a study has, and which sites may enter each."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from readtrend.arrays import Floats
from readtrend.formats.annotations import Annotations
from readtrend.formats.groups import read_mask_file
from readtrend.formats.text import some, suggest
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.config.variants import Mask
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.terms import CLASSES, TERMS

CONTROL = "synonymous"
"""The mask of this name is the negative control."""

_SMALL_STUDY = 250
_DEFAULTS = {"lof": ["lof"], "lof_missense": ["lof", "missense"], CONTROL: ["synonymous"]}
_CLASS_LABELS = {name: {name, *terms} for name, terms in CLASSES.items()}
_CLASS_LABELS["lof"].add("plof")


def resolve_masks(config: Config, genes: GeneModel, n_people: int) -> dict[str, Mask]:
    """The config's masks and the mask file's, or else the defaults, all with a `max_maf`."""
    from_file = read_mask_file(config.groups.masks) if config.groups.masks else {}
    masks = {name: Mask(consequences=labels) for name, labels in from_file.items()} | config.masks
    # In a small study even a single carrier is close to a frequency of 1%.
    max_maf = 0.05 if n_people < _SMALL_STUDY else 0.01
    return {
        name: mask.model_copy(update={"max_maf": mask.max_maf or max_maf})
        for name, mask in (masks or _default_masks(config, genes)).items()
    }


def consequence_source(config: Config, genes: GeneModel) -> str:
    """Where consequences come from, in words, or "" if they are unknown."""
    if group_labels(genes):
        return "the group file"
    if genes.annotation:
        return f"INFO/{genes.annotation}"
    return "the gene model" if config.reference and len(genes.coding) else ""


def group_labels(genes: GeneModel) -> set[str]:
    return {label.lower() for label in genes.members["label"].unique() if label}


def mask_problems(config: Config, genes: GeneModel) -> list[str]:
    """What the config's masks ask for that the inputs do not hold."""
    words = [*CLASSES, *(sorted(group_labels(genes)) or TERMS)]
    fields = []
    if config.vcf:
        header = read_header(config.vcf)
        fields = [*header.info, *Annotations(header, genes.annotation).keys]
    problems = []
    if config.groups.masks:
        in_file = read_mask_file(config.groups.masks).values()
        if group_labels(genes).isdisjoint(word.lower() for labels in in_file for word in labels):
            problems.append(
                f"{config.groups.masks} names none of the annotations that the variants have "
                f"({some(sorted(group_labels(genes))) or 'they have none'})."
            )
    for name, mask in config.masks.items():
        if mask.consequences and not consequence_source(config, genes):
            problems.append(
                f"The mask {name} needs consequences, and none are known. Give `reference` and "
                "a GTF, GFF3 or refFlat file; or a VCF whose CSQ, ANN or BCSQ names the genes "
                "as `genes` does; or `groups`."
            )
        problems += [
            f"The mask {name} names an unknown consequence, '{word}'. {suggest(word, words)}"
            for word in mask.consequences
            if word.lower() not in map(str.lower, words)
        ]
        problems += [
            f"The mask {name} needs the field '{field}', which is not in the header of "
            f"{config.vcf or 'any VCF: give `sites`'}. {suggest(field, fields)}"
            for field in (mask.frequency, mask.score)
            if field and field not in fields
        ]
    return problems


def admits(mask: Mask, terms: Sequence[str], labels: Collection[str]) -> bool:
    """Whether the mask names one of a site's terms, or the class of the first and worst.

    A word that is among the group file's `labels` stands for that label alone.
    """
    words, own = {word.lower() for word in mask.consequences}, [term.lower() for term in terms]
    classes = words.intersection(CLASSES).difference(labels)
    in_class = any(_CLASS_LABELS[name].intersection(own[:1]) for name in classes)
    return not words or in_class or not words.isdisjoint(own)


def frequency_caps(mask: Mask, sites: pd.DataFrame, labels: Collection[str]) -> Floats:
    """The highest cohort frequency at which each site enters the mask, or NaN if it never does.

    `sites` has `terms` (the worst first), and "field:NAME" for each field that the mask reads.
    """
    assert mask.max_maf
    admitted = {terms: admits(mask, terms, labels) for terms in set(sites["terms"])}
    enters = np.array([admitted[terms] for terms in sites["terms"]], dtype=bool)
    if mask.min_score is not None:
        enters &= sites[f"field:{mask.score}"].to_numpy() >= mask.min_score
    if mask.max_score is not None:
        enters &= sites[f"field:{mask.score}"].to_numpy() <= mask.max_score
    if not mask.frequency:
        return np.where(enters, mask.max_maf, np.nan)
    # An allele that a population database lacks is rare.
    frequency = sites[f"field:{mask.frequency}"].fillna(0).to_numpy()
    rare = (frequency <= mask.max_maf) | ((frequency >= 1 - mask.max_maf) & (frequency <= 1))
    return np.where(enters & rare, 0.5, np.nan)


def _default_masks(config: Config, genes: GeneModel) -> dict[str, Mask]:
    if config.groups.given:
        known = bool(group_labels(genes) & (_CLASS_LABELS["lof"] | _CLASS_LABELS["missense"]))
    else:
        known = bool(consequence_source(config, genes))
    defaults = _DEFAULTS if known else {"rare": []}
    return {name: Mask(consequences=words) for name, words in defaults.items()}
