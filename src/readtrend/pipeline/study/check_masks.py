"""Find what is wrong with a study's masks, annotations and gene sets, and describe them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from readtrend.formats.annotations import Layout, keys_of
from readtrend.formats.groups import read_mask_file
from readtrend.formats.problems import Problems
from readtrend.formats.text import some, suggest
from readtrend.formats.vcf import first_records, read_header
from readtrend.pipeline.annotation_sources import OWN_VCF, Sources
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.masks import study_masks
from readtrend.variants.entries import RECORD, UNCLEAR, read_entries
from readtrend.variants.fields import highest_numbers
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.gene_sets import read_gene_sets
from readtrend.variants.look_up import first_entries
from readtrend.variants.masks import Between, Condition, Consequences, Mask, Rare
from readtrend.variants.terms import CLASSES, FROM_GENE_MODEL, TERMS, class_of

_MANY_ALLELES = 1000
"""A population has some of so many."""


def check_masks(config: Config, genes: GeneModel, n_people: int | None) -> list[str]:
    """Lines that describe them, or an InputError. `n_people` is None if it is not known."""
    sources, problems = Sources(config, genes), Problems()
    origins = ", or else ".join(sources.consequences)
    lines = [f"Consequences: from {origins}" if origins else "Consequences: unknown"]
    masks = study_masks(sources, n_people or 1)
    samples: dict[str, pd.DataFrame] = {}
    with problems.noted():
        samples = _samples(sources)
        lines += _about_fields(sources)
        problems += _unlike_parts(sources)
    # In a summary, cut-offs apply to the people of other studies too.
    all_people = None if config.export_summary else n_people
    for name, mask in masks.items():
        for condition in mask.conditions:
            faults = _faults(condition, sources, samples, all_people)
            problems += (f"The mask {name} {fault}" for fault in faults)
    if config.groups.masks:
        words = (word for each in read_mask_file(config.groups.masks).values() for word in each)
        if genes.labels.isdisjoint(map(str.lower, words)):
            problems.append(
                f"{config.groups.masks} names none of the annotations that the variants have "
                f"({some(sorted(genes.labels)) or 'they have none'})."
            )
    lines += _about_masks(masks, genes.labels)
    if config.gene_sets:
        with problems.noted():
            lines.append(_about_gene_sets(read_gene_sets(config.gene_sets, genes)))
    if len(genes.conditions):
        lines.append(f"Conditioned on: {some(genes.conditions['name'], 12)}")
    if config.exclude_sites:
        lines.append(f"Excluded sites: {len(genes.unwanted):,} alleles or regions near the genes")
    problems.raise_any()
    return lines


def _samples(sources: Sources) -> dict[str, pd.DataFrame]:
    """The first entries of each source. Reading them refuses a file of another build."""
    config, samples = sources.config, dict[str, pd.DataFrame]()
    for name, file in sources.files:
        fields = [f for f in sources.fields_of(name) if file.layout.has(f.name, f.nested)]
        entries = first_entries(file, fields, sources.model.build, config.reference)
        samples[name] = pd.concat([samples.get(name), entries]).fillna("")
    if fields := sources.fields_of(OWN_VCF):
        first = first_records(*config.vcfs)[0]
        rows = [(each.pos, each.ref, ",".join(each.alts), 1, each.info) for each in first]
        records = pd.DataFrame(rows, columns=RECORD).assign(group="")
        samples[OWN_VCF] = read_entries(records, sources.layouts[OWN_VCF], fields, False)
    return samples


def _faults(
    condition: Condition,
    sources: Sources,
    samples: Mapping[str, pd.DataFrame],
    n_people: int | None,
) -> Iterator[str]:
    """Why no site can meet a condition."""
    match condition:
        case Consequences(words, exact) if not exact:
            yield from _consequence_faults(words, sources)
        case Rare("", max_maf) if n_people and 2 * n_people * max_maf < 1 - 1e-9:
            yield (
                f"can take no site: one allele among {n_people:,} people has a frequency of "
                f"{1 / (2 * n_people):.3g}, above its `max_maf` of {max_maf:g}. Raise that, give "
                "`max_mac: 1` in its place for singletons, or name a population's `frequency`."
            )
        case Between(label, low, high) if low is not None and high is not None and low > high:
            yield f"can take no site: {label} cannot be at least {low:g} and at most {high:g}."
        case Between(label) | Rare(label) if label and samples:
            field = sources.fields[label]
            texts = samples[field.source][field.column]
            definition = sources.layouts[field.source].fields.get(field.name, "")
            if not field.nested and (keys := keys_of(field.name, definition)):
                yield (
                    f"needs one number in {label}, which holds {some(keys, 8)}. Name one of these, "
                    "in a file under `annotations` that has no other such field."
                )
            is_own_frequency = isinstance(condition, Rare) and field.source == OWN_VCF
            if is_own_frequency and len(texts) >= _MANY_ALLELES and (texts == "").all():
                yield (
                    f"would take every allele for rare: {label} has no value in the VCF's first "
                    "records. Annotate it again, with a file that spells the contigs as it does."
                )
            texts = texts[texts.str.contains(r"\w") & ~texts.isin([UNCLEAR, "NA"])]
            if len(texts) and np.isnan(highest_numbers(texts)).all():
                yield (
                    f"needs a number in {label}, which holds text such as '{texts.iloc[0]:.40}'. "
                    f"Choose by its values with `where: {{{label}: ...}}`."
                )


def _unlike_parts(sources: Sources) -> Iterator[str]:
    """The files of a study's VCF are read by one header, so they must be annotated alike."""
    parts = {path: Layout.of_vcf(read_header(path)) for path in sources.config.vcfs}
    frequencies = [sources.fields[label] for label in sources.frequencies]
    for path, layout in parts.items():
        whole, own = sources.layouts[OWN_VCF], (f for f in frequencies if f.source == OWN_VCF)
        if layout.keys and (layout.nested, layout.keys) != (whole.nested, whole.keys):
            yield f"{path}: its INFO/{layout.nested} is unlike the others'. Annotate all alike."
        elif lacking := some(each.name for each in own if not layout.has(each.name, each.nested)):
            yield f"{path} has no {lacking}, so its alleles would count as rare. Annotate it too."


def _consequence_faults(words: tuple[str, ...], sources: Sources) -> Iterator[str]:
    if not sources.consequences:
        yield (
            "needs consequences, and none are known. Give `reference` and a GTF, GFF3 or refFlat "
            "file; or a VCF whose CSQ, ANN or BCSQ names the genes as `genes` does; or `groups`."
        )
    known = [*CLASSES, *(sorted(sources.model.labels) or TERMS)]
    unknown = [word for word in words if word.lower() not in map(str.lower, known)]
    for word in unknown:
        yield f"names an unknown consequence, '{word}'. {suggest(word, known)}"
    modelled = map(str.lower, [*CLASSES, *FROM_GENE_MODEL, *unknown])
    if sources.consequences == ["the gene model"] and {*modelled}.isdisjoint(map(str.lower, words)):
        yield (
            f"can take no site: the gene model never gives {some(words)}. Add a VCF that VEP or "
            "SnpEff has annotated under `annotations`."
        )


def _about_fields(sources: Sources) -> Iterator[str]:
    """Say which field is meant where its name alone does not."""
    for label, field in sources.fields.items():
        layout = sources.layouts[field.source]
        twice = field.name in layout.fields and field.name in layout.keys and "/" not in label
        if twice or (field.source and not label.startswith(f"{field.source}.")):
            part = layout.nested if field.nested else "INFO" if twice else ""
            yield f"Field {label}: {part}{part and '/'}{field.name} of {field.source}"


def _about_masks(masks: Mapping[str, Mask], labels: set[str]) -> Iterator[str]:
    for name, mask in masks.items():
        yield f"Mask {name}: {mask}{'; a negative control' if mask.is_control else ''}"
    named = [c for mask in masks.values() for c in mask.conditions if isinstance(c, Consequences)]
    words = {word for each in named for word in each.words}
    given = labels | set(map(class_of, labels))
    if labels and (unused := sorted(word for word in words if word.lower() not in given)):
        yield f"Named in a mask, but the annotation of no variant: {some(unused)}"
    clauses = (clause for mask in masks.values() for clause in mask.clauses)
    asked = [[each for each in named if each in clause] for clause in clauses]
    untested = (
        label
        for label in sorted(labels)
        if not any(all(each.admits(label) for each in together) for together in asked)
    )
    if listed := some(untested, 12):
        yield f"Annotations in no mask: {listed}"


def _about_gene_sets(sets: pd.DataFrame) -> str:
    members = sets.sort_values("left_out").drop_duplicates("member")
    found = sets["set"][sets["gene"] != ""].nunique()
    line = (
        f"Gene sets: {found:,} of {sets['set'].nunique():,} have genes of the study; "
        f"{(members['gene'] != '').sum():,} of {len(members):,} names match"
    )
    for reason, lost in members[members["gene"] == ""].groupby("left_out")["member"]:
        line += f"; {reason!s}: {some(lost, 3)}"
    return line
