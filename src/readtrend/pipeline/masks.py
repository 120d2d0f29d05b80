"""A study's masks, from its config."""

from collections.abc import Iterator, Mapping

from readtrend.errors import InputError
from readtrend.formats.groups import read_mask_file
from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.config import variants as settings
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


def study_masks(sources: Sources, n_people: int) -> dict[str, Mask]:
    """The mask file's masks and the config's, one for each cut-off; or else the defaults."""
    config, labels = sources.config, sources.model.labels
    usual = Rare("", _default_maf("", "additive", n_people))
    from_file = read_mask_file(config.groups.masks) if config.groups.masks else {}
    masks = {
        name: Mask(
            ((Consequences(tuple(words), frozenset(labels)), usual),), named_control=name == CONTROL
        )
        for name, words in from_file.items()
        if name not in config.masks
    }
    for name, given in (config.masks or ({} if masks else _defaults(sources))).items():
        for suffix, mask in _expand(given, n_people, name == CONTROL):
            if masks.setdefault(name + suffix, mask) != mask:
                raise InputError(f"Two masks would be named {name + suffix}. Rename one.")
    if len(masks) > settings.MAX_MASKS:
        raise InputError(f"There are {len(masks):,} masks. The limit is {settings.MAX_MASKS}.")
    return masks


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


def _expand(given: settings.Mask, n_people: int, named_control: bool) -> Iterator[tuple[str, Mask]]:
    """A mask for each cut-off, with the suffix of its name."""

    def mask(max_maf: float | None, max_mac: int | None) -> Mask:
        parts = given.any_of or [settings.Conditions()]
        clauses = (_clause(given, part, max_maf, n_people, bool(max_mac)) for part in parts)
        return Mask(tuple(clauses), max_mac, given.inheritance, named_control)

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
    elif mask.frequency and mask.frequency != frequency:
        usual = _default_maf(mask.frequency, mask.inheritance, n_people)
        conditions.append(Rare(mask.frequency, usual))
    if (cut_off := part.max_maf or max_maf) or frequency or not counted:
        usual = _default_maf(frequency, mask.inheritance, n_people)
        conditions.append(Rare(frequency, cut_off or usual))
    return tuple(dict.fromkeys(conditions))
