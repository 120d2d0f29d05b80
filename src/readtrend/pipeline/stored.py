"""The read model and the evidence in a run's work folder, as NumPy archives."""

from collections.abc import Iterator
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


def save(arrays: tuple[Any, ...], path: Path) -> None:
    """Write a named tuple of arrays, or of further such tuples."""

    def leaves(node: Any, prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in node._asdict().items():
            if isinstance(value, tuple):
                yield from leaves(value, f"{prefix}{name}.")
            else:
                yield prefix + name, value

    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **dict(leaves(arrays, "")))


def load(kind: type[Table], path: Path) -> Table:
    """Read what `save` wrote."""

    def built(node: Any, name: str) -> Any:
        if name in archive:
            return archive[name][()]
        fields = get_type_hints(node).items()
        return node(*(built(inner, f"{name}.{field}".lstrip(".")) for field, inner in fields))

    with np.load(path) as archive:
        loaded: Table = built(kind, "")
    return loaded


def site_traits(sites: pd.DataFrame) -> SiteTraits:
    """The traits of each row of a table of sites."""
    regions = pd.Index(list(COPIES)).get_indexer(pd.Index(sites["copies"]))
    copies = np.array(list(COPIES.values()))[regions]
    indel = sites["ref"].str.len() != sites["alt"].str.len()
    return SiteTraits.of(indel.to_numpy(bool), sites["repeat"].to_numpy(), copies)
