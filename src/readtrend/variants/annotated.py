"""The table of a shard's sites with their annotations and masks, as later stages read it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.files import atomic, load_table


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
    arrow = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    facts = json.dumps({name: mask._asdict() for name, mask in masks.items()})
    with atomic(path) as partial:
        pq.write_table(arrow.replace_schema_metadata({"masks": facts}), partial)


def read_masks(path: Path) -> dict[str, MaskFacts]:
    facts = json.loads(pq.read_schema(path).metadata[b"masks"])
    return {name: MaskFacts(**mask) for name, mask in facts.items()}


def read_annotated(
    path: Path, columns: Sequence[str] | None = None
) -> tuple[pd.DataFrame, dict[str, MaskFacts]]:
    return load_table(path, columns), read_masks(path)


def count_sites(table: pd.DataFrame) -> pd.DataFrame:
    """By class, the usable `sites`, and those under "mask:NAME" and "lacks:NAME".

    A mask's sites are counted before the cohort's frequencies cap them.
    """
    usable = table[table["excluded"] == ""]
    lacks = ~usable.filter(regex="^found:").rename(columns=lambda name: f"lacks{name[5:]}")
    counted = usable.filter(regex="^mask:").notna().join(lacks).assign(sites=True)
    return counted.groupby(usable["class"]).sum()
