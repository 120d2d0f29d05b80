"""The fields that masks name: which file has each, and its values as numbers or words."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Bools, Floats
from readtrend.errors import InputError
from readtrend.formats.annotations import Layout
from readtrend.formats.text import suggest
from readtrend.variants.entries import Field

_NUMBER = r"^(?:\w+\()?(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\)?$"
"""SIFT and PolyPhen write theirs like deleterious(0.01)."""
_SYNONYMS = [{"true", "yes"}, {"false", "no", ""}]


def find_field(label: str, layouts: Mapping[str, Layout]) -> Field:
    """What FIELD or NAME.FIELD stands for. The layout under "" is that of the study's VCF."""
    spellings = {source: _spellings(source, layout) for source, layout in layouts.items()}
    qualified = {
        f"{source}.{name}": field
        for source, own in spellings.items()
        for name, field in own.items()
    }
    known = [*qualified, *(name for own in spellings.values() for name in own)]
    alike = {name for name in known if name.lower() == label.lower()}
    label = alike.pop() if len(alike) == 1 else label
    if label in qualified:
        return qualified[label]
    found = [each[label] for each in spellings.values() if label in each]
    if not found:
        choices = suggest(label, (name.lstrip(".") for name in qualified if "/" not in name))
        raise InputError(
            f"the field '{label}', which is not in the header of `sites`, `allele_depths` or a "
            f"file under `annotations`. {choices}"
        )
    first, layout = found[0], layouts[found[0].source]
    if not first.source and not first.nested and label in layout.keys:
        choices = f"INFO/{label} or {layout.nested}/{label}"
    elif first.source and len(found) > 1 and not all(field.nested for field in found):
        choices = " or ".join(f"{field.source}.{label}" for field in found)
    else:
        # Of several annotators, the first that gives consequences goes with them.
        return min(
            found, key=lambda each: bool(each.source) and layouts[each.source].nested == "vep"
        )
    raise InputError(f"the field '{label}', of which there are several. Write {choices}.")


def _spellings(source: str, layout: Layout) -> dict[str, Field]:
    keys = {name: Field(source, name, nested=True) for name in layout.keys}
    plain = {name: Field(source, name, nested=False) for name in layout.fields}
    prefixed = {f"{layout.nested}/{name}": field for name, field in keys.items()}
    return keys | plain | prefixed | {f"INFO/{name}": field for name, field in plain.items()}


def highest_numbers(texts: "pd.Series[str]") -> Floats:
    """The highest of the numbers that each text lists; NaN if it has none."""
    items = pc.split_pattern_regex(pa.array(texts, pa.large_string()), "[&,;|]")
    found = pc.struct_field(pc.extract_regex(pc.list_flatten(items), _NUMBER), "number")
    highest = np.full(len(texts), np.nan)
    numbers = pc.cast(found, pa.float64()).to_numpy(zero_copy_only=False)
    np.fmax.at(highest, pc.list_parent_indices(items).to_numpy(), numbers)
    return highest


def has_word(texts: "pd.Series[str]", words: Collection[str]) -> Bools:
    """Whether each text is or lists one of the words. "" asks for no value."""
    wanted = {word.lower() for word in words}
    wanted = wanted.union(*(alike for alike in _SYNONYMS if wanted & alike - {""}))
    choices = "|".join(re.escape(word.replace(" ", "_")) for word in sorted(wanted - {""}))
    texts = texts.str.lower().str.replace(" ", "_")
    listed = texts.str.contains(f"(?:^|[&,;|/])(?:{choices})(?:\\.0+)?(?:$|[&,;|/(])") & bool(
        choices
    )
    return listed.mask(texts == "", "" in wanted).to_numpy(bool)
