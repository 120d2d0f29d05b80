"""Read what the stages left for one trait, as the result tables want it."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.matrices.coverage import covered_share
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.inspect import inspect_gene, inspect_site
from readtrend.pipeline.people_files import PeopleFiles
from readtrend.pipeline.study.traits import Trait
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.results.detail import GeneDetail
from readtrend.results.genes import with_interval
from readtrend.results.inputs import Inputs
from readtrend.variants.annotated import read_masks
from readtrend.variants.gene_model import GeneModel

ANNOTATIONS = "class", "transcript", "protein_change", "copies", "field:", "found:"


class ShardFiles(NamedTuple):
    """One shard's results. Its tables of sites have the same rows."""

    sites: Path
    matrices: Path
    evidence: Path
    coverage: Path
    ltt_genes: Path
    ltt_variants: Path
    skat_cmat: Path
    ps4: Path | None = None


def read_inputs(
    config: Config,
    of_trait: TraitFiles,
    of_people: PeopleFiles,
    shards: list[ShardFiles],
    gene_sets: Path | None,
) -> Inputs:
    trait, model = Trait.read(of_trait.trait), GeneModel.read(of_trait.genes)
    people, stored = of_people.read(trait), StoredShards(config, of_trait, shards, trait)
    strand = model.coding.drop_duplicates("gene").set_index("gene")["strand"]
    sets = pd.read_parquet(gene_sets) if gene_sets else pd.DataFrame()
    return Inputs(
        trait={"name": trait.name, "label": trait.label, "binary": trait.binary},
        people=people,
        genes=with_interval(_read_genes(shards, people.analysed), trait.binary),
        gene_sets=with_interval(sets, trait.binary),
        shards=stored,
        masks={name: mask._asdict() for name, mask in read_masks(shards[0].sites).items()},
        exons=model.regions.assign(strand=model.regions["gene"].map(strand).fillna("")),
        settings=_describe(config, trait) | {"combined": stored.open(0).model.method.combined},
    )


class StoredShards:
    """The shards of a run's work folder. One at a time is open for a close look."""

    def __init__(
        self, config: Config, of_trait: TraitFiles, shards: list[ShardFiles], trait: Trait
    ) -> None:
        self.config, self.of_trait, self.shards, self.trait = config, of_trait, shards, trait
        self._open: dict[int, TraitShard] = {}

    def __len__(self) -> int:
        return len(self.shards)

    def variants(self, shards: range) -> pd.DataFrame:
        files = [self.shards[shard] for shard in shards]
        wanted = [
            name for name in pq.read_schema(files[0].sites).names if name.startswith(ANNOTATIONS)
        ]
        parts = [
            _read_together(own.ltt_variants for own in files),
            _read_together((own.sites for own in files), wanted),
            *([_read_together(own.ps4 for own in files if own.ps4)] if files[0].ps4 else []),
        ]
        rows = [pq.read_metadata(own.sites).num_rows for own in files]
        sites = pd.concat(parts, axis="columns").assign(
            shard=np.repeat(shards, rows), row=np.concatenate([np.arange(n) for n in rows])
        )
        return with_interval(sites, self.trait.binary)

    def gene(self, shard: int, gene: str, mask: str) -> GeneDetail:
        return inspect_gene(self.open(shard), gene, mask)

    def site(self, shard: int, row: int) -> GeneDetail:
        return inspect_site(self.open(shard), row)

    def open(self, shard: int) -> TraitShard:
        if shard not in self._open:
            sites, matrices, evidence, *_ = self.shards[shard]
            files = self.of_trait._replace(sites=sites, matrices=matrices, evidence=evidence)
            self._open = {shard: TraitShard(self.config, files)}
        return self._open[shard]


def _read_genes(shards: list[ShardFiles], people: pd.DataFrame) -> pd.DataFrame:
    coverage = _read_together(files.coverage for files in shards)
    covered = {
        f"{arm}_covered".lstrip("_"): covered_share(coverage, batch)
        for arm, batch in [("", people["batch"]), *people.groupby("status")["batch"]]
    }
    rows = [pq.read_metadata(files.ltt_genes).num_rows for files in shards]
    return (
        _read_together(files.ltt_genes for files in shards)
        .assign(shard=np.repeat(np.arange(len(shards)), rows))
        .merge(_read_together(files.skat_cmat for files in shards), on=["gene", "mask"], how="left")
        .merge(coverage[["gene"]].assign(**covered), on="gene", how="left")
    )


def _describe(config: Config, trait: Trait) -> dict[str, Any]:
    columns = trait.people.columns + "="  # A category's column is NAME=LEVEL.
    return {
        **config.model_dump(include={"model", "seed", "reads", "ps4", "condition_on"}),
        "covariates": [
            c for c in config.covariates if columns.str.startswith(f"covariate:{c}=").any()
        ],
        "version": version("readtrend"),
        "from_alignments": not config.allele_depths,
        "discovered": not config.vcfs,
        "grouped": config.groups.given,
    }


def _read_together(paths: Iterable[Path], columns: list[str] | None = None) -> pd.DataFrame:
    """One table from several, though an empty one may lack the others' types."""
    tables = [pq.ParquetFile(path).read(columns) for path in paths]
    joined = pa.concat_tables([t for t in tables if len(t)] or tables, promote_options="permissive")
    frame: pd.DataFrame = joined.to_pandas(ignore_metadata=True)
    return frame
