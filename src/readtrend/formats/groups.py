"""regenie's and SAIGE's lists of the variants in each gene."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.frames import typed_table
from readtrend.formats.rows import Row, read_rows
from readtrend.formats.text import some

Member = tuple[str, str, str, float]
MEMBER_COLUMNS = {"name": "str", "id": "str", "label": "str", "weight": "float64"}
"""The set's name, the variant as it is written, its annotation or "", its weight or NaN."""

_SAIGE_KINDS = ("var", "anno", "weight")


def read_members(
    saige: Path | None = None, annotations: Path | None = None, set_list: Path | None = None
) -> pd.DataFrame:
    """A row for each variant of each set, from SAIGE's file or either or both of regenie's."""
    source = saige or annotations or set_list
    rows = _saige(saige) if saige else _regenie(annotations, set_list)
    members = typed_table(rows, MEMBER_COLUMNS)
    if source and members.empty:
        raise InputError(f"{source} lists no variants.")
    members = members.drop_duplicates(ignore_index=True)
    if (twice := members.duplicated(["name", "id"])).any():
        raise InputError(
            f"{source}: {some(members['id'][twice])} is in one set twice, with different "
            "annotations or weights. Keep one."
        )
    return members


def read_mask_file(path: Path) -> dict[str, list[str]]:
    """The annotations in each of regenie's masks."""
    masks = {}
    for line, (name, *labels) in _words(path):
        if len(labels) != 1 or name in masks:
            raise InputError(
                f"{path}, line {line}: expected a new mask's name and its annotations, "
                "such as `M1 LoF,missense`."
            )
        masks[name] = _items(labels[0])
    if not masks:
        raise InputError(f"{path} defines no masks. Give one on each line.")
    return masks


def _regenie(annotations: Path | None, set_list: Path | None) -> list[Member]:
    labelled = list(_annotations(annotations)) if annotations else []
    if not set_list:
        return labelled
    by_variant = defaultdict(list)
    for member in labelled:
        by_variant[member[:2]].append(member)
    members, default = [], "NULL" if labelled else ""  # as regenie's masks name the unannotated
    for line, cells in _words(set_list):
        if len(cells) != 4 or not cells[2].isdecimal():
            raise InputError(
                f"{set_list}, line {line}: expected a set's name, chromosome, position "
                "and comma-separated variants, with no header."
            )
        for variant in _items(cells[3]):
            members += by_variant.get((cells[0], variant), [(cells[0], variant, default, math.nan)])
    if labelled and by_variant.keys().isdisjoint(member[:2] for member in members):
        raise InputError(
            f"{annotations} annotates no variant of the sets in {set_list}. "
            "Use the same set names and variant ids in both."
        )
    return members


def _annotations(path: Path) -> Iterator[Member]:
    """Variant, set and annotation. A domain may come before the annotation, a weight after it."""
    width = 0
    for line, cells in _words(path):
        width = width or len(cells)
        if len(cells) != width or width < 3:
            raise InputError(
                f"{path}, line {line}: expected a variant, its set and its annotation, "
                "with the same columns on every line and no title."
            )
        has_domain = width > 3 and not re.fullmatch(r"[-+.,\deE]+|NA", cells[3])
        yield cells[1], cells[0], cells[3 if has_domain else 2], math.nan


def _saige(path: Path) -> list[Member]:
    sets: dict[str, dict[str, Row]] = defaultdict(dict)
    for line, (name, *cells) in _words(path):
        if cells and cells[0].lower() in _SAIGE_KINDS:
            lists = {cells[0].lower(): cells[1:]}
        elif cells and all(re.search(r"\d", cell) for cell in cells):
            # The older layout: one line for a gene, with any weight after a semicolon.
            variants, _, weights = zip(*(cell.partition(";") for cell in cells), strict=True)
            lists = {"var": list(variants)} | ({"weight": list(weights)} if any(weights) else {})
        else:
            raise InputError(
                f"{path}, line {line}: expected a gene, then `var`, `anno` or `weight`, "
                "then a value for each variant."
            )
        for kind, values in lists.items():
            if sets[name].setdefault(kind, (line, values))[1] != values:
                raise InputError(f"{path}, line {line}: {name} has a second `{kind}` line.")
    return [member for name, lists in sets.items() for member in _saige_set(path, name, lists)]


def _saige_set(path: Path, name: str, lists: dict[str, Row]) -> Iterator[Member]:
    variants = lists.get("var", (0, []))[1]
    for kind, (line, values) in lists.items():
        if len(values) != len(variants):
            raise InputError(
                f"{path}, line {line}: {name} has {len(variants)} variants on its `var` line "
                f"but {len(values)} values of `{kind}`."
            )
    labels = lists.get("anno", (0, [""] * len(variants)))[1]
    line, weights = lists.get("weight", (0, []))
    for text in weights:
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text):
            raise InputError(f"{path}, line {line}: the weight '{text}' is not a number like 0.5.")
    numbers = [float(text) for text in weights] or [math.nan] * len(variants)
    return ((name, *member) for member in zip(variants, labels, numbers, strict=True))


def _words(path: Path) -> Iterator[Row]:
    for line, cells in read_rows(path, lambda cells: len(cells) > 1):
        words = " ".join(cells).replace(", ", ",").split()
        if not "".join(words).isprintable():
            raise InputError(f"{path}, line {line}: there is a control character. Remove it.")
        yield line, words


def _items(text: str) -> list[str]:
    return [item for item in text.split(",") if item]
