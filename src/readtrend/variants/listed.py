"""One pass over `sites` or `allele_depths`, into a file from which each shard takes its part."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.arrays import Ints
from readtrend.files import atomic
from readtrend.formats.reference import open_genome
from readtrend.formats.text import MEGABYTE
from readtrend.formats.vcf import Record, read_header, read_records
from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import ALLELE_COLUMNS, OUTSIDE, GenePlacer, SiteTally, split_records

MAX_LISTED_OUTSIDE = 500_000
"""Further alleles in no gene are only counted, or a whole genome's would fill the memory."""

_BATCH_BYTES = 128 * MEGABYTE
_BATCH_RECORDS = 20_000
_SCHEMA = pa.schema(
    ALLELE_COLUMNS
    | {"listed_row": pa.int64(), "first_gene": pa.int64(), "last_gene": pa.int64()}
    | {"in_gene": pa.bool_(), "counts": pa.large_binary()}
)


def index_sites(config: Config, genes_dir: Path, output: Path) -> None:
    """Write a row for each alternate allele: normalised, placed among the genes, with its reads."""
    n_rows = 0
    with (
        atomic(output) as partial,
        pq.ParquetWriter(
            partial,
            _SCHEMA,
            compression="zstd",
            use_dictionary=["chrom", "excluded"],
            write_statistics=["first_gene", "last_gene"],
        ) as writer,
    ):
        for alleles in _with_few_outside(_alleles(config, GeneModel.read(genes_dir))):
            numbered = alleles.assign(listed_row=range(n_rows, n_rows + len(alleles)))
            writer.write_table(pa.Table.from_pandas(numbered, _SCHEMA, nthreads=1))
            n_rows += len(alleles)
        writer.add_key_value_metadata({"samples": json.dumps(read_header(*config.vcfs).samples)})


def read_listed(listed: Path, shard: range) -> pd.DataFrame:
    """The alleles that belong to a shard's genes, without their reads."""
    columns = [name for name in _SCHEMA.names if name != "counts"]
    filters = [("last_gene", ">=", shard.start), ("first_gene", "<", shard.stop)]
    return pd.read_parquet(listed, columns=columns, filters=filters)


@contextmanager
def listed_counts(listed: Path, samples: "pd.Series[str]") -> Iterator[Callable[[Ints], Ints]]:
    """Yield a function from listed rows to their alt, depth and other reads. Row -1 has none."""
    with pq.ParquetFile(listed) as file:
        stored = pd.Index(json.loads(file.metadata.metadata[b"samples"]))
        people = stored.get_indexer(pd.Index(samples))
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        starts = np.cumsum([0, *sizes])

        @lru_cache(2)
        def blobs_of(group: int) -> pa.Array:
            return file.read_row_group(group, ["counts"], use_threads=False)["counts"]

        def counts_of(rows: Ints) -> Ints:
            counts = np.zeros((3, len(rows), len(people)), dtype=np.uint32)
            groups = np.searchsorted(starts, rows, side="right") - 1
            for place in np.argsort(rows)[np.sum(rows < 0) :]:
                blob = blobs_of(groups[place])[rows[place] - starts[groups[place]]].as_buffer()
                # Each site is stored in the narrowest integers that hold it.
                integers = np.frombuffer(blob, f"u{len(blob) // (3 * len(stored))}")
                counts[:, place] = integers.reshape(3, -1).take(people, axis=1)
            return counts

        yield counts_of


def _alleles(config: Config, model: GeneModel) -> Iterator[pd.DataFrame]:
    assert config.vcf
    placer, tally = GenePlacer(model), SiteTally(config)
    n_people = len(read_header(config.vcf).samples)
    with open_genome(config.reference) as genome:
        for records in _batches(read_records(config.vcf)):
            alleles = placer.place(split_records(records, genome, config)).assign(counts=None)
            if config.allele_depths:
                alleles = _with_counts(config.vcf, records, alleles, n_people)
            tally.add(alleles)
            yield alleles
    tally.refuse_wrong_reference()
    tally.refuse_unusable()


def _with_few_outside(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Of the alleles past the limit on those in no gene, the last stands for all."""
    n_outside, last = 0, None
    for alleles in batches:
        outside = ~alleles["in_gene"]
        omitted = outside & (n_outside + outside.cumsum() > MAX_LISTED_OUTSIDE)
        n_outside += outside.sum()
        if omitted.any():
            last, alleles = alleles[omitted].tail(1), alleles[~omitted]
        if len(alleles):
            yield alleles
    if last is not None:
        unlisted = n_outside - MAX_LISTED_OUTSIDE - 1
        yield last.assign(excluded=f"{OUTSIDE}, as are {unlisted:,} more that have no row")


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Lists of bounded size that keep the records of one position together."""
    batch: list[Record] = []
    size = 0
    for _, together in groupby(records, _position):
        for record in together:
            batch.append(record)
            size += len(record.samples) * len(record.alts) + len(record.info)
        if size > _BATCH_BYTES or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _position(record: Record) -> tuple[str, int]:
    return record.chrom, record.pos


def _with_counts(
    path: Path, records: list[Record], alleles: pd.DataFrame, n_people: int
) -> pd.DataFrame:
    """Give each usable allele its reads, and exclude those that turn out to have none."""
    from readtrend.variants.depths import (  # numba is slow to load
        allele_depths,
        counts_by_alternate,
    )

    wanted = set(alleles["record"][alleles["excluded"] == ""])
    blocks: dict[int, Ints] = {}
    for _, together in groupby(range(len(records)), lambda number: _position(records[number])):
        numbers = list(together)
        if wanted.isdisjoint(numbers):
            continue
        parsed = {number: allele_depths(path, records[number], n_people) for number in numbers}
        depths = {number: found for number, found in parsed.items() if found is not None}
        counted = counts_by_alternate([records[number] for number in depths], list(depths.values()))
        blocks.update(zip(depths, counted, strict=True))
    lacking = (alleles["excluded"] == "") & ~alleles["record"].isin(blocks)
    excluded = alleles["excluded"].mask(lacking, "AD is absent, or is not one count per allele")
    rows = zip(
        alleles["record"].tolist(), alleles["allele"].tolist(), excluded.tolist(), strict=True
    )
    counts = [None if why else blocks[record][allele - 1].tobytes() for record, allele, why in rows]
    return alleles.assign(excluded=excluded, counts=pd.Series(counts, dtype=object))
