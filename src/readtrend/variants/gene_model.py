"""The genes to test, and the bases that belong to each."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from readtrend.files import atomic, load_table, write_table
from readtrend.formats.frames import among, typed_table
from readtrend.formats.intervals import merge_intervals

CODING = [
    *("gene", "transcript", "transcript_id", "canonical", "begins"),
    *("chrom", "strand", "phase", "start", "end"),
]
_TABLES = ["genes", "regions", "coding", "members", "conditions", "unwanted"]
_FACTS = ["lengths", "build", "annotation"]


def _table(name: str) -> "cached_property[pd.DataFrame]":
    return cached_property(lambda model: model.load(name))


@dataclass(frozen=True)
class GeneModel:
    genes = _table("genes")
    """In genome order: gene (unique), name, gene_id, aliases, chrom, start, end, excluded."""
    regions = _table("regions")
    """The bases of the genes that are not excluded: gene, chrom, start, end."""
    coding = _table("coding")
    """The coding parts of their transcripts, from left to right, in the columns of `CODING`."""
    members = _table("members")
    """The variants in group files: gene, id, label, weight, chrom, pos (0 if unknown), ref, alt."""
    conditions = _table("conditions")
    """The variants that tests are adjusted for: gene, name, chrom, pos, ref, alt."""
    unwanted = _table("unwanted")
    """Sites to leave out: chrom, start, end, and ref and alt where just one allele is meant."""

    load: Callable[[str], pd.DataFrame]
    """Gives a table when it is first used. Most jobs need one or two."""
    lengths: dict[str, int]
    """Of the contigs, where known."""
    build: str
    """The human genome build, or ""."""
    annotation: str
    """The INFO field of the study's VCF that gives consequences for these genes, or ""."""

    def shard(self, rows: range) -> "GeneModel":
        """The model of some consecutive genes."""
        names = self.genes["gene"].iloc[rows.start : rows.stop]

        def load(name: str) -> pd.DataFrame:
            table: pd.DataFrame = getattr(self, name)
            return table[among(table["gene"], names)] if "gene" in table else table

        return replace(self, load=load)

    @property
    def true_genes(self) -> pd.DataFrame:
        """`genes`, without those that only hold one of the `conditions` that lies in no gene."""
        return self.genes[~self.genes["gene"].isin(self.conditions["name"])]

    @cached_property
    def labels(self) -> set[str]:
        """The annotations in the group files, in lower case."""
        return {label.lower() for label in self.members["label"].unique() if label}

    def write(self, directory: Path) -> None:
        for name in _TABLES:
            write_table(getattr(self, name), directory / f"{name}.parquet")
        with atomic(directory / "genome.json") as partial:
            partial.write_text(json.dumps({name: getattr(self, name) for name in _FACTS}))

    @classmethod
    def read(cls, directory: Path) -> "GeneModel":
        facts = json.loads((directory / "genome.json").read_text())
        return cls(lambda name: load_table(directory / f"{name}.parquet"), **facts)

    def write_targets(self, path: Path) -> None:
        """Write all genes' bases as a three-column BED file, sorted and merged."""
        targets = self.regions.assign(order=pd.factorize(self.regions["chrom"])[0])
        targets = merge_intervals(targets, ["order"])[["chrom", "start", "end"]]
        with atomic(path) as partial:
            targets.to_csv(partial, sep="\t", header=False, index=False)


def plain_gene(name: str) -> str:
    """A gene's name in capitals, and an Ensembl id without its version."""
    name = name.upper()
    return name.partition(".")[0] if name.startswith("ENS") else name


def gene_names(genes: pd.DataFrame, *, aliases: bool = False) -> pd.DataFrame:
    """A row for each gene and plain `name` that it goes by. `alias` marks the unofficial ones."""
    rows = []
    for gene, name, gene_id, others in genes[["gene", "name", "gene_id", "aliases"]].to_numpy():
        # UK Biobank names its sets like PCSK9(ENSG00000169174).
        official = {gene, name, gene_id, *name.removesuffix(")").split("(")}
        rows += [(gene, plain_gene(each), False) for each in official if each]
        rows += [(gene, plain_gene(each), True) for each in others.split(",") if each and aliases]
    names = typed_table(rows, {"gene": "str", "name": "str", "alias": "bool"})
    return names.drop_duplicates(["gene", "name"])
