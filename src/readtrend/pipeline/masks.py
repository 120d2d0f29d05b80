"""A study's masks and the sources of their fields, from its config."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from readtrend.errors import InputError
from readtrend.formats.annotation_files import AnnotationFile, open_annotation_file
from readtrend.formats.annotations import Layout
from readtrend.formats.groups import read_mask_file
from readtrend.formats.problems import Problems
from readtrend.formats.vcf import read_header
from readtrend.pipeline.config import variants as settings
from readtrend.pipeline.config.schema import Config
from readtrend.variants.entries import Field
from readtrend.variants.fields import find_field
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.masks import (
    CONTROL,
    Between,
    Clause,
    Condition,
    Consequences,
    Mask,
    OneOf,
    Rare,
)
from readtrend.variants.terms import class_of

_SMALL_STUDY = 250
_DEFAULTS = {"lof": ["lof"], "lof_missense": ["lof", "missense"], "synonymous": ["synonymous"]}


class Sources:
    """The files that describe a study's sites, by name. The study's own VCF is ""."""

    def __init__(self, config: Config, model: GeneModel) -> None:
        self.config, self.model = config, model

    @cached_property
    def files(self) -> dict[str, list[AnnotationFile]]:
        given = self.config.annotations
        if not all(given) or not all(given.values()):
            raise InputError("Give each entry of `annotations` a name and at least one file.")
        return {name: list(map(open_annotation_file, paths)) for name, paths in given.items()}

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        own = {"": Layout.of_vcf(read_header(*self.config.vcfs))} if self.config.vcfs else {}
        # gnomAD's files of X and Y have some fields that the others lack.
        return own | {
            name: Layout(
                {field: kind for file in files for field, kind in file.layout.fields.items()},
                files[0].layout.nested,
                files[0].layout.keys,
            )
            for name, files in self.files.items()
        }

    @cached_property
    def annotators(self) -> list[str]:
        """Those that give consequences. gnomAD's `vep` would give them for known alleles only."""
        return [
            name
            for name, layout in self.layouts.items()
            if (
                layout.key_for("terms") and layout.nested != "vep"
                if name
                else self.model.annotation
            )
        ]

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Those that masks use, by the names that they give them."""
        masks = self.config.masks
        fields, problems = {}, Problems()
        for label, name in settings.named_fields(
            {n: m.model_dump() for n, m in masks.items()}
        ).items():
            try:
                fields[label] = find_field(label, self.layouts)
            except InputError as error:
                problems.append(f"The mask {name} needs {error}")
        problems.raise_any()
        return fields

    def fields_of(self, source: str) -> list[Field]:
        return list(dict.fromkeys(each for each in self.fields.values() if each.source == source))

    @property
    def consequences(self) -> list[str]:
        """Where they come from, in words and in order."""
        if self.model.labels:
            return ["the group file"]
        annotators = [name or f"INFO/{self.model.annotation}" for name in self.annotators]
        return annotators + ["the gene model"] * bool(
            self.config.reference and len(self.model.coding)
        )


def study_masks(sources: Sources, n_people: int) -> dict[str, Mask]:
    """The mask file's masks and the config's, one for each cut-off; or else the defaults."""
    config, labels = sources.config, sources.model.labels
    usual = Rare("", _default_maf("", "additive", n_people))
    from_file = read_mask_file(config.groups.masks) if config.groups.masks else {}
    masks = {
        name: Mask(((Consequences(tuple(words), frozenset(labels)), usual),))
        for name, words in from_file.items()
        if name not in config.masks
    }
    for name, given in (config.masks or ({} if masks else _defaults(sources))).items():
        for suffix, mask in _expand(given, n_people):
            if masks.setdefault(name + suffix, mask) != mask:
                raise InputError(f"Two masks would be named {name + suffix}. Rename one.")
    if len(masks) > settings.MAX_MASKS:
        raise InputError(f"There are {len(masks):,} masks. The limit is {settings.MAX_MASKS}.")
    return {name: replace(mask, named_control=name == CONTROL) for name, mask in masks.items()}


def _defaults(sources: Sources) -> Mapping[str, settings.Mask]:
    if sources.config.groups.given:
        known = not {"lof", "missense"}.isdisjoint(map(class_of, sources.model.labels))
    else:
        known = bool(sources.consequences)
    defaults = _DEFAULTS if known else {"rare": []}
    return {name: settings.Mask(consequences=words) for name, words in defaults.items()}


def _default_maf(frequency: str, inheritance: str, n_people: int) -> float:
    """In a small study even a single carrier is close to a frequency of 1%, or above it."""
    usual = 0.05 if n_people < _SMALL_STUDY or inheritance == "recessive" else 0.01
    return usual if frequency else max(usual, 1 / (2 * max(n_people, 1)))


def _expand(given: settings.Mask, n_people: int) -> Iterator[tuple[str, Mask]]:
    """A mask for each cut-off, with the suffix of its name."""

    def mask(max_maf: float | None, max_mac: int | None) -> Mask:
        parts = given.any_of or [settings.Conditions()]
        clauses = (_clause(given, part, max_maf, n_people, bool(max_mac)) for part in parts)
        return Mask(tuple(clauses), max_mac, given.inheritance)

    if not isinstance(given.max_maf, list):
        yield "", mask(given.max_maf, given.max_mac)
        return
    lowest = min((each for each in given.max_maf if isinstance(each, float)), default=None)
    for cut_off in given.max_maf:
        if isinstance(cut_off, float):
            yield f"_{cut_off:.12f}".rstrip("0"), mask(cut_off, given.max_mac)
        else:
            yield f"_{cut_off}", mask(lowest if given.frequency else None, 1)


def _clause(
    mask: settings.Mask,
    part: settings.Conditions,
    max_maf: float | None,
    n_people: int,
    counted: bool,
) -> Clause:
    """The conditions of a mask together with those of one entry of its `any_of`."""
    conditions: list[Condition] = []
    for each in (part, mask):
        if each.consequences:
            conditions.append(Consequences(tuple(each.consequences)))
        if each.score:
            conditions.append(Between(each.score, each.min_score, each.max_score))
        for field, wanted in each.where.items():
            if isinstance(wanted, list):
                conditions.append(OneOf(field, tuple(wanted)))
            else:
                conditions.append(Between(field, wanted.min, wanted.max))
    frequency = part.frequency or mask.frequency or ""
    if max_maf and (mask.frequency or part.max_maf):
        conditions.append(Rare(mask.frequency or "", max_maf))
    if (cut_off := part.max_maf or max_maf) or frequency or not counted:
        usual = _default_maf(frequency, mask.inheritance, n_people)
        conditions.append(Rare(frequency, cut_off or usual))
    return tuple(dict.fromkeys(conditions))
