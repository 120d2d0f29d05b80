"""The read model and the evidence in a run's work folder, as folders of NumPy arrays."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import pandas as pd

from readtrend.arrays import Ints, SiteTraits, Table
from readtrend.association.method import Method, Robust
from readtrend.files import atomic
from readtrend.genotypes.evidence import Evidence
from readtrend.genotypes.read_model import ReadModel
from readtrend.pipeline.config.schema import Config

COPIES = {"two": (2, 2), "male one": (2, 1), "male only": (0, 1), "one": (1, 1)}


class StoredModel(NamedTuple):
    """The read model of a study."""

    read_model: ReadModel
    columns: Ints
    """The people who are kept, among those of the matrices."""
    sex_known: bool
    """Whether it is known for enough people to test the sex chromosomes."""

    def needs_sex(self, sites: pd.DataFrame) -> "pd.Series[bool]":
        """The rows of a table of sites that cannot be tested for want of people's sex."""
        return sites["copies"].str.startswith("male") & (not self.sex_known)

    def method(self, config: Config) -> Method:
        if config.model == "published":
            from readtrend.published.method import Published

            return Published(self.read_model, config.seed)
        return Robust(self.read_model)


class StoredEvidence(NamedTuple):
    """The evidence of the kept people."""

    rows: Ints
    """The place of each of its sites in a table of sites."""
    evidence: Evidence


def save(arrays: tuple[Any, ...], folder: Path) -> None:
    """Write a named tuple of arrays, or of further such tuples."""

    def write(node: Any, place: Path) -> None:
        if not isinstance(node, tuple):
            return np.save(place, node)
        place.mkdir()
        for name, inner in zip(get_type_hints(type(node)), node, strict=True):
            write(inner, place / name)

    shutil.rmtree(folder, ignore_errors=True)
    with atomic(folder) as partial:
        write(arrays, partial)


def load(kind: type[Table], folder: Path) -> Table:
    """Map what `save` wrote into memory, so that a stage reads only the parts that it uses."""

    def read(inner: Any, place: Path) -> Any:
        return (
            load(inner, place) if place.is_dir() else np.asarray(np.load(f"{place}.npy", "c"))[()]
        )

    return kind(*(read(inner, folder / name) for name, inner in get_type_hints(kind).items()))


def site_traits(sites: pd.DataFrame) -> SiteTraits:
    """The traits of each row of a table of sites."""
    regions = pd.Index(list(COPIES)).get_indexer(pd.Index(sites["copies"]))
    copies = np.array(list(COPIES.values()))[regions]
    indel = sites["ref"].str.len() != sites["alt"].str.len()
    return SiteTraits.of(indel.to_numpy(bool), sites["repeat"].to_numpy(), copies)
