"""One pass over `sites` or `allele_depths`, into a file from which each shard takes its part."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.arrays import Ints
from readtrend.config import Config
from readtrend.errors import InputError
from readtrend.files import atomic
from readtrend.inputs.contigs import match_contigs
from readtrend.inputs.gene_model import GeneModel
from readtrend.inputs.intervals import IntervalIndex, spans
from readtrend.inputs.reference import Genome, open_genome
from readtrend.inputs.text import MEGABYTE, some
from readtrend.inputs.vcf import Record, read_header, read_records
from readtrend.sites.alleles import is_sequence, normalise

OUTSIDE = "outside every gene"
WRONG_REF = "REF differs from the reference"
MAX_WRONG_REF_SHARE = 0.1

_BATCH_BYTES = 64 * MEGABYTE
_BATCH_RECORDS = 50_000
_ALLELES = {
    "record": pa.int64(),
    "allele": pa.int64(),
    "chrom": pa.string(),
    "pos": pa.int64(),
    "id": pa.string(),
    "ref": pa.string(),
    "alt": pa.string(),
    "excluded": pa.string(),
    "vcf_pos": pa.int64(),
    "vcf_ref": pa.string(),
    "vcf_alts": pa.string(),
    "info": pa.large_string(),
}
_SCHEMA = pa.schema(
    _ALLELES
    | {"listed_row": pa.int64(), "first_gene": pa.int64(), "last_gene": pa.int64()}
    | {"in_gene": pa.bool_(), "counts": pa.large_binary()}
)


def index_sites(config: Config, genes_dir: Path, output: Path) -> None:
    """Write a row for each alternate allele: normalised, placed among the genes, with its reads."""
    assert config.vcf
    model = GeneModel.read(genes_dir)
    placer = GenePlacer(model)
    n_people = len(read_header(config.vcf).samples)
    n_rows, tally = 0, SiteTally(config)
    with (
        open_genome(config.reference) as genome,
        atomic(output) as partial,
        pq.ParquetWriter(
            partial,
            _SCHEMA,
            compression="zstd",
            use_dictionary=["chrom", "excluded"],
            write_statistics=["first_gene", "last_gene"],
        ) as writer,
    ):
        for records in _batches(read_records(config.vcf)):
            alleles = placer.place(split_records(records, genome, config))
            tally.add(alleles)
            counts = (
                _counts(config.vcf, records, alleles, n_people) if config.allele_depths else None
            )
            alleles = alleles.assign(
                counts=pd.Series(counts, dtype=object), listed_row=n_rows + alleles.index
            )
            table = pa.Table.from_pandas(alleles, _SCHEMA, preserve_index=False, nthreads=1)
            writer.write_table(table)
            n_rows += len(alleles)
        tally.refuse_wrong_reference()
        tally.refuse_unusable()


def read_listed(listed: Path, shard: range) -> pd.DataFrame:
    """The alleles that belong to a shard's genes, without their reads."""
    columns = [name for name in _SCHEMA.names if name != "counts"]
    filters = [("last_gene", ">=", shard.start), ("first_gene", "<", shard.stop)]
    return pd.read_parquet(listed, columns=columns, filters=filters)


def split_records(records: list[Record], genome: Genome, config: Config) -> pd.DataFrame:
    """A row for each alternate allele, normalised unless it is excluded."""
    rows = []
    for number, (chrom, pos, name, ref, alts, passed, info, *_) in enumerate(records):
        fetch = genome.fetcher(chrom)
        fault = ""
        if not is_sequence(ref) or pos == 0:
            fault = "REF is not a sequence of A, C, G and T"
        elif fetch and fetch(pos - 1, pos - 1 + len(ref)) != ref:
            fault = WRONG_REF
        for allele, alt in enumerate(alts, 1):
            excluded = fault or _fault_of_alternate(ref, alt)
            at, before, after = (pos, ref, alt) if excluded else normalise(pos, ref, alt, fetch)
            if not (excluded or passed or config.keep_filtered):
                excluded = "failed the caller's filters"
            source = pos, ref, ",".join(alts), info
            rows.append((number, allele, chrom, at, name, before, after, excluded, *source))
    return pd.DataFrame(rows, columns=list(_ALLELES))


def _fault_of_alternate(ref: str, alt: str) -> str:
    if alt in (".", ref):
        return "no alternate allele"
    if alt == "*":
        return "stands for a deletion that starts earlier"
    return "" if is_sequence(alt) else "symbolic allele"


class GenePlacer:
    """Gives alleles the first and last rows of the genes they touch, which decide their shards."""

    def __init__(self, model: GeneModel) -> None:
        self._contigs = [*model.regions["chrom"].unique(), *model.lengths]
        self._index = IntervalIndex(model.regions)
        self._gene_rows = pd.Index(model.genes["gene"]).get_indexer(pd.Index(model.regions["gene"]))

    def place(self, alleles: pd.DataFrame) -> pd.DataFrame:
        spelling = match_contigs(alleles["chrom"].unique(), self._contigs)
        alleles = alleles.assign(chrom=alleles["chrom"].replace(spelling))
        rows, regions = self._index.overlaps(spans(alleles))
        touched = pd.Series(self._gene_rows[regions]).groupby(rows)
        # The first shard takes the alleles in no gene.
        first = touched.min().reindex(alleles.index, fill_value=0)
        last = touched.max().reindex(alleles.index, fill_value=0)
        inside = alleles.index.isin(rows)
        return alleles.assign(
            first_gene=first,
            last_gene=last,
            in_gene=inside,
            excluded=alleles["excluded"].mask(~inside & (alleles["excluded"] == ""), OUTSIDE),
            info=alleles["info"].where(inside, ""),
        )


class SiteTally:
    """Notices a VCF that does not go with the other inputs."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._reasons: pd.Series[float] = pd.Series(dtype=float)
        self._example = ""

    def add(self, alleles: pd.DataFrame) -> None:
        self._reasons = self._reasons.add(alleles["excluded"].value_counts(), fill_value=0)
        for wrong in alleles[alleles["excluded"] == WRONG_REF].head(1).itertuples():
            self._example = self._example or f"{wrong.chrom!s}:{wrong.pos!s}"

    def refuse_wrong_reference(self) -> None:
        wrong, total = self._reasons.get(WRONG_REF, 0), self._reasons.sum()
        if wrong > max(2, MAX_WRONG_REF_SHARE * total):
            raise InputError(
                f"{self._config.vcf}: REF differs from {self._config.reference} at {wrong:,.0f} of "
                f"{total:,.0f} alleles read, first at {self._example}. Use one genome build."
            )

    def refuse_unusable(self) -> None:
        if "" not in self._reasons:
            reasons = (f"{count:,.0f} {reason}" for reason, count in self._reasons.items())
            raise InputError(
                f"{self._config.vcf} has no usable site ({some(reasons) or 'no records'}). "
                "Check that its contigs and genome build are those of the genes."
            )


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Lists of bounded size that keep the records of one position together."""
    batch: list[Record] = []
    size = 0
    for _, together in groupby(records, _position):
        for record in together:
            batch.append(record)
            size += len(record.samples) + len(record.info)
        if size > _BATCH_BYTES or len(batch) >= _BATCH_RECORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _position(record: Record) -> tuple[str, int]:
    return record.chrom, record.pos


def _counts(
    path: Path, records: list[Record], alleles: pd.DataFrame, n_people: int
) -> list[bytes | None]:
    """Each usable allele's reads. Alleles that turn out to have none are excluded in place."""
    from readtrend.sites.depths import allele_depths, counts_by_alternate  # numba is slow to load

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
    alleles.loc[lacking, "excluded"] = "AD is absent, or is not one count per allele"
    columns = (alleles[name].tolist() for name in ("record", "allele", "excluded"))
    return [
        None if excluded else blocks[record][allele - 1].tobytes()
        for record, allele, excluded in zip(*columns, strict=True)
    ]
