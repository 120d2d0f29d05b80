"""The table of a shard's sites with their annotations and masks, as later stages read it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from readtrend.files import load_table, write_table


class MaskFacts(NamedTuple):
    """What is left to know of a mask once its column "mask:NAME" is made."""

    max_maf: float
    """Its highest cut-off, in the cohort or elsewhere. The column holds each site's own cap."""
    max_mac: int | None = None
    """The most minor alleles that the cohort may have at a site."""
    inheritance: str = "additive"
    """Or "recessive"."""
    control: bool = False
    """Whether it is a negative control."""
    description: str = ""


def write_annotated(table: pd.DataFrame, masks: Mapping[str, MaskFacts], path: Path) -> None:
    table = table.copy(deep=False)
    table.attrs = {name: mask._asdict() for name, mask in masks.items()}
    write_table(table, path)


def read_annotated(
    path: Path, columns: Sequence[str] | None = None
) -> tuple[pd.DataFrame, dict[str, MaskFacts]]:
    table = load_table(path, columns)
    facts, table.attrs = table.attrs, {}
    return table, {str(name): MaskFacts(**mask) for name, mask in facts.items()}


def count_sites(table: pd.DataFrame) -> pd.DataFrame:
    """By class, the usable `sites`, and those under "mask:NAME" and "lacks:NAME".

    A mask's sites are counted before the cohort's frequencies cap them.
    """
    usable = table[table["excluded"] == ""]
    lacks = ~usable.filter(regex="^found:").rename(columns=lambda name: f"lacks{name[5:]}")
    counted = usable.filter(regex="^mask:").notna().join(lacks).assign(sites=True)
    return counted.groupby(usable["class"]).sum()
