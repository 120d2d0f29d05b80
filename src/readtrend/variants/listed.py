"""One pass over `sites` or `allele_depths`, into a file from which each shard takes its part."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.arrays import Ints
from readtrend.files import atomic
from readtrend.formats.reference import open_genome
from readtrend.formats.vcf import Header, Record, read_header, read_records
from readtrend.variants.depths import DepthReader
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import (
    ALLELE_COLUMNS,
    OUTSIDE,
    GenePlacer,
    Listing,
    SiteTally,
    split_records,
)

MAX_LISTED_OUTSIDE = 500_000
"""Further alleles in no gene are only counted, or a whole genome's would fill the memory."""
MARKER_SPACING, MARKER_SHARE = 10_000, 0.05
"""Outside genes, one SNV in so many bases with such a share of minor reads keeps its reads."""

_BATCH_CALLS, _BATCH_RECORDS = 4_000_000, 20_000
_SCHEMA = pa.schema(
    ALLELE_COLUMNS
    | {"listed_row": pa.int64(), "first_gene": pa.int64(), "last_gene": pa.int64()}
    | {"in_gene": pa.bool_(), "counts": pa.large_binary()}
)


def write_listed(listing: Listing, model: GeneModel, output: Path) -> None:
    """Write a row for each alternate allele: normalised, placed among the genes, with its reads."""
    headers = {path: read_header(path) for path in listing.paths if listing.with_reads}
    samples = list(dict.fromkeys(chain.from_iterable(each.samples for each in headers.values())))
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
        for alleles in _with_few_outside(_alleles(listing, model, headers, samples)):
            numbered = alleles.assign(listed_row=range(n_rows, n_rows + len(alleles)))
            writer.write_table(pa.Table.from_pandas(numbered, _SCHEMA, nthreads=1))
            n_rows += len(alleles)
        writer.add_key_value_metadata({"samples": json.dumps(samples)})


def read_listed(listed: Path, shard: range) -> pd.DataFrame:
    """The alleles that belong to a shard's genes, without their reads."""
    columns = [name for name in _SCHEMA.names if name != "counts"]
    filters = [("last_gene", ">=", shard.start), ("first_gene", "<", shard.stop)]
    return pd.read_parquet(listed, columns=columns, filters=filters)


class ListedCounts:
    """Reads the stored counts of some people."""

    def __init__(self, listed: Path, samples: "pd.Series[str]") -> None:
        self._file = pq.ParquetFile(listed)
        about = self._file.metadata
        stored = pd.Index(json.loads(about.metadata[b"samples"]))
        self._n_stored, self._people = len(stored), stored.get_indexer(pd.Index(samples))
        sizes = [about.row_group(group).num_rows for group in range(about.num_row_groups)]
        self._starts = np.cumsum([0, *sizes])
        self._group = lru_cache(2)(self._read_group)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def take(self, rows: Ints) -> tuple[Ints, Ints]:
        """Which of the rows have reads, and their alt, depth and other, each sites by people."""
        groups = np.searchsorted(self._starts, rows, side="right") - 1
        found = {}
        for place in np.argsort(rows).tolist():
            if blob := self._group(groups[place])[rows[place] - self._starts[groups[place]]]:
                # Each site is stored in the narrowest integers that hold it.
                integers = np.frombuffer(blob, f"u{len(blob) // (3 * self._n_stored)}")
                found[place] = integers.reshape(3, -1).take(self._people, axis=1)
        places = sorted(found)
        none = np.zeros((3, 0, len(self._people)), dtype=np.uint8)
        return np.array(places, dtype=int), np.hstack([none, *(found[p][:, None] for p in places)])

    def _read_group(self, group: int) -> list[bytes | None]:
        return list(self._file.read_row_group(group, ["counts"], use_threads=False)[0].to_pylist())


def _alleles(
    listing: Listing, model: GeneModel, headers: dict[Path, Header], samples: list[str]
) -> Iterator[pd.DataFrame]:
    placer, tally = GenePlacer(model), SiteTally(listing)
    marked: set[tuple[str, int]] = set()
    with open_genome(listing.reference) as genome:
        for path in listing.paths:
            reader = DepthReader(path, samples, headers[path]) if listing.with_reads else None
            for records in _batches(read_records(path, samples=listing.with_reads), len(samples)):
                alleles = placer.place(split_records(records, genome, listing.keep_filtered))
                alleles = (
                    _with_counts(reader, records, alleles, marked)
                    if reader
                    else alleles.assign(counts=None)
                )
                tally.add(alleles)
                records.clear()  # Their memory serves the next batch.
                yield alleles
    tally.refuse_faulty()
    tally.refuse_unusable()


def _with_few_outside(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Of the alleles past the limit on those in no gene, the last stands for all."""
    n_outside, last = 0, None
    for alleles in batches:
        outside = ~alleles["in_gene"] & alleles["counts"].isna()
        omitted = outside & (n_outside + outside.cumsum() > MAX_LISTED_OUTSIDE)
        n_outside += outside.sum()
        if omitted.any():
            last, alleles = alleles[omitted].tail(1), alleles[~omitted]
        if len(alleles):
            yield alleles
    if last is not None:
        unlisted = n_outside - MAX_LISTED_OUTSIDE - 1
        yield last.assign(excluded=f"{OUTSIDE}, as are {unlisted:,} more that have no row")


def _batches(records: Iterable[Record], n_people: int) -> Iterator[list[Record]]:
    """Lists of bounded size that keep the records of one position together."""
    batch: list[Record] = []
    size = 0
    for _, together in groupby(records, lambda record: record[:2]):
        for record in together:
            batch.append(record)
            size += n_people * len(record.alts) + len(record.info) // 25
        if size > _BATCH_CALLS or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _with_counts(
    reader: DepthReader, records: list[Record], alleles: pd.DataFrame, marked: set[tuple[str, int]]
) -> pd.DataFrame:
    """Give each usable allele its reads, and exclude those that turn out to have none.

    `marked` gains the stretches that have their common variant outside genes.
    """
    excluded, number = alleles["excluded"].tolist(), alleles["record"].to_numpy()
    counts: list[bytes | None] = [None] * len(alleles)
    place = np.cumsum([0, *(one[:2] != other[:2] for one, other in pairwise(records))])[number]
    # An excluded allele may still hold reads of the others at its position.
    rows = np.flatnonzero(np.isin(place, place[alleles["excluded"] == ""]))
    wanted = np.unique(number[rows]).tolist()
    found = dict(zip(wanted, reader.counts([records[each] for each in wanted]), strict=True))
    for row, record, allele in np.c_[rows, number[rows], alleles["allele"].iloc[rows]].tolist():
        if isinstance(reads := found[record], str):
            excluded[row] = excluded[row] or reads
        elif not excluded[row]:
            counts[row] = reads[allele - 1].tobytes()
    is_alone = np.bincount(place)[place] == 1
    for row in np.flatnonzero(is_alone & (alleles["excluded"] == OUTSIDE)).tolist():
        record = records[number[row]]
        window = record.chrom, record.pos // MARKER_SPACING
        if window not in marked and len(record.ref) == len(record.alts[0]) == 1:
            [reads] = reader.counts([record])
            if not isinstance(reads, str) and _is_common(reads[0]):
                counts[row] = reads.tobytes()
                marked.add(window)
    return alleles.assign(excluded=excluded, counts=pd.Series(counts, dtype=object))


def _is_common(counts: Ints) -> bool:
    alt, depth, _ = counts.sum(axis=1)
    return bool(min(alt, depth - alt) > MARKER_SHARE * depth)
