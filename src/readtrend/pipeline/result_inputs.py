"""Read what the stages left for one trait, as the result tables want it."""

from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.files import load_table
from readtrend.matrices.coverage import covered_share
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.inspect import inspect_gene, inspect_site
from readtrend.pipeline.people_files import PeopleFiles
from readtrend.pipeline.study.traits import Trait
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.results.detail import GeneDetail
from readtrend.results.genes import with_interval
from readtrend.results.inputs import Inputs
from readtrend.variants.gene_model import GeneModel


class ResultFiles(NamedTuple):
    """What the stages found for a trait. The lists go by shard."""

    coverage: list[Path]
    ltt_genes: list[Path]
    ltt_variants: list[Path]
    skat_cmat: list[Path]
    ps4: list[Path] | None
    gene_sets: Path | None


def read_inputs(
    config: Config, of_trait: TraitFiles, of_people: PeopleFiles, found: ResultFiles
) -> Inputs:
    shards, model = StoredShards(config, of_trait.by_shard(), found), GeneModel.read(of_trait.genes)
    first = shards.open(0)
    trait, strand = (
        first.model.trait,
        model.coding.drop_duplicates("gene").set_index("gene")["strand"],
    )
    people = of_people.read(trait)
    sets = load_table(found.gene_sets) if found.gene_sets else pd.DataFrame()
    return Inputs(
        trait={"name": trait.name, "label": trait.label, "binary": trait.binary},
        people=people,
        genes=with_interval(_read_genes(found, people.analysed), trait.binary),
        gene_sets=with_interval(sets, trait.binary),
        shards=shards,
        masks={name: mask._asdict() for name, mask in first.masks.items()},
        exons=model.regions.assign(strand=model.regions["gene"].map(strand).fillna("")),
        settings=_describe(config, trait) | {"combined": first.model.method.combined},
    )


class StoredShards:
    """The shards of a run's work folder. One at a time is open for a close look."""

    def __init__(self, config: Config, shards: list[TraitFiles], found: ResultFiles) -> None:
        self.found, self._sites = found, [files.sites for files in shards]
        self.open = lru_cache(1)(lambda shard: TraitShard(config, shards[shard]))
        self._rows_of = lru_cache(1)(lambda shard: self.open(shard).sites.groupby("gene").indices)

    def __len__(self) -> int:
        return len(self.found.ltt_variants)

    def variants(self, shards: range) -> pd.DataFrame:
        sites = _read_together(shards, self._sites, self.found.ltt_variants, self.found.ps4)
        return with_interval(sites, binary=bool(self.found.ps4))

    def gene(self, shard: int, gene: str, mask: str) -> GeneDetail:
        rows = np.asarray(self._rows_of(shard).get(gene, []), dtype=int)
        return inspect_gene(self.open(shard), rows, mask)

    def site(self, shard: int, row: int) -> GeneDetail:
        return inspect_site(self.open(shard), row)


def _read_genes(found: ResultFiles, people: pd.DataFrame) -> pd.DataFrame:
    shards = range(len(found.coverage))
    coverage = _read_together(shards, found.coverage)
    covered = {
        f"{arm}_covered".lstrip("_"): covered_share(coverage, batch)
        for arm, batch in [("", people["batch"]), *people.groupby("status")["batch"]]
    }
    genes = _read_together(shards, found.ltt_genes, found.skat_cmat)
    return genes.merge(coverage[["gene"]].assign(**covered), on="gene", how="left")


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


def _read_together(shards: range, *kinds: list[Path] | None) -> pd.DataFrame:
    """Each shard's tables side by side, as they have the same rows, with `shard` and `row`.

    Of two columns with one name, the later counts.
    """
    tables = []
    for shard in shards:
        parts = [pq.ParquetFile(files[shard]).read(use_threads=False) for files in kinds if files]
        columns = {name: part[name] for part in parts for name in part.column_names}
        row = np.arange(len(parts[0]))
        tables.append(pa.table(columns | {"shard": np.full_like(row, shard), "row": row}))
    # An empty table may lack the others' types.
    joined = pa.concat_tables([t for t in tables if len(t)] or tables, promote_options="permissive")
    frame: pd.DataFrame = joined.to_pandas(use_threads=False, split_blocks=True)
    return frame
