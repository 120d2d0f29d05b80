"""The genes to test, and the bases that belong to each."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from readtrend.files import atomic, write_table
from readtrend.formats.frames import among
from readtrend.formats.intervals import merge_intervals

_TABLES = ["genes", "regions", "coding", "members"]
_FACTS = ["lengths", "build", "annotation"]


@dataclass(frozen=True)
class GeneModel:
    genes: pd.DataFrame
    """In genome order: gene (unique), name, gene_id, chrom, start, end, excluded."""
    regions: pd.DataFrame
    """The bases of the genes that are not excluded: gene, chrom, start, end."""
    coding: pd.DataFrame
    """The coding parts of their transcripts: gene, transcript, chrom, strand, start, end, phase."""
    members: pd.DataFrame
    """The variants in group files: gene, id, label, weight, chrom, pos (0 if unknown), ref, alt."""
    lengths: dict[str, int]
    """Of the contigs, where known."""
    build: str
    """The human genome build, or ""."""
    annotation: str
    """The INFO field of the study's VCF that gives consequences for these genes, or ""."""

    def shard(self, rows: range) -> "GeneModel":
        """The model of some consecutive genes."""
        names = self.genes["gene"].iloc[rows.start : rows.stop]
        tables = {name: getattr(self, name) for name in _TABLES}
        return replace(self, **{name: t[among(t["gene"], names)] for name, t in tables.items()})

    def write(self, directory: Path) -> None:
        for name in _TABLES:
            write_table(getattr(self, name), directory / f"{name}.parquet")
        with atomic(directory / "genome.json") as partial:
            partial.write_text(json.dumps({name: getattr(self, name) for name in _FACTS}))

    @classmethod
    def read(cls, directory: Path) -> "GeneModel":
        facts = json.loads((directory / "genome.json").read_text())
        return cls(
            **facts | {name: pd.read_parquet(directory / f"{name}.parquet") for name in _TABLES}
        )

    def write_targets(self, path: Path) -> None:
        """Write all genes' bases as a three-column BED file, sorted and merged."""
        targets = self.regions.assign(order=pd.factorize(self.regions["chrom"])[0])
        targets = merge_intervals(targets, ["order"])[["chrom", "start", "end"]]
        with atomic(path) as partial:
            targets.to_csv(partial, sep="\t", header=False, index=False)
