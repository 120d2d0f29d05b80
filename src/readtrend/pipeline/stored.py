"""The model's files in a run's work folder. They are remade whenever the code changes."""

import functools
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from zipfile import ZipFile

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Floats, Ints, SiteTraits, blocks, take
from readtrend.association.design import Design, fit_design
from readtrend.association.study import GeneFit, ReadRows, Study
from readtrend.files import atomic
from readtrend.genotypes.read_model import ReadModel
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.cohort import analysed

COPIES = {"two": (2, 2), "male one": (2, 1), "male only": (0, 1), "one": (1, 1)}


class StoredModel(NamedTuple):
    """The read model of a study."""

    read_model: ReadModel
    sex_known: bool
    """Whether it is known for enough people to test the sex chromosomes."""

    def write(self, path: Path) -> None:
        with atomic(path) as partial:
            partial.write_bytes(pickle.dumps(self))

    @classmethod
    def read(cls, path: Path) -> "StoredModel":
        return cls(*pickle.loads(path.read_bytes()))


class StoredGene(NamedTuple):
    """A fitted gene. Its arrays have an entry for each of its counted sites."""

    name: str
    rows: Ints
    """In the shard's table of sites."""
    fit: GeneFit
    weights: Floats
    masks: dict[str, Bools]
    tested: list[str]
    """The masks that have an LTT."""


def write_genes(genes: Iterable[StoredGene], path: Path) -> None:
    """Store genes as they come, so that a shard's are never in memory together."""
    with atomic(path) as partial, ZipFile(partial, "w") as archive:
        for gene in genes:
            archive.writestr(quote(gene.name, safe=""), pickle.dumps(gene))


def read_genes(path: Path, name: str | None = None) -> Iterator[StoredGene]:
    """Every stored gene in order, or only the named one."""
    with ZipFile(path) as archive:
        for entry in archive.namelist() if name is None else [quote(name, safe="")]:
            yield pickle.loads(archive.read(entry))


def gene_reader(file: MatrixFile, rows: Ints) -> ReadRows:
    """Fetch from among a gene's rows; from memory, if they all fit in one block."""
    if len(blocks(len(rows), file.shape[1])) == 1:
        return functools.partial(take, file.reads(rows))
    return lambda some: file.reads(rows[some])


def site_traits(sites: pd.DataFrame) -> SiteTraits:
    """The traits of each row of a table of sites."""
    kinds = pd.Index(list(COPIES)).get_indexer(pd.Index(sites["copies"]))
    indel = sites["ref"].str.len() != sites["alt"].str.len()
    return SiteTraits(indel.to_numpy(bool), np.array(list(COPIES.values()))[kinds])


def read_design(cohort: Path) -> Design:
    """Regress status on the covariates of the analysed people."""
    people = analysed(cohort)
    return fit_design(
        people["case"].to_numpy(bool), people.filter(regex="^covariate:").to_numpy(float)
    )


def read_study(config: Config, cohort: Path, read_model: Path) -> Study:
    """Put together what every gene's tests share."""
    return Study(
        config.model, read_design(cohort), StoredModel.read(read_model).read_model, config.seed
    )
