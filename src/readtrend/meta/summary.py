"""The file `study.summary`: a ZIP archive of one JSON record and some Parquet tables."""

import json
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from readtrend.arrays import Ints
from readtrend.errors import InputError
from readtrend.files import atomic
from readtrend.formats.contigs import human_name, may_be_human, plain_name
from readtrend.variants.annotated import MaskFacts

FORMAT, VERSION, RECORD = "readtrend summary", 1, "study.json"
FIGURES = [
    *("score", "variance", "mean", "size", "chance", "risk", "exposure"),
    *("control_carriers", "case_carriers"),
]
_SCORED = dict.fromkeys(FIGURES, "float32") | {"conditioned_on": "string"}
_COLUMNS = {
    "genes": dict.fromkeys(["name", "gene_id", "chrom", "excluded"], "string")
    | dict.fromkeys(["start", "end"], "int64"),
    "sites": {"gene": "int32", "site": "int32", "pos": "int64", "flipped": "bool"}
    | dict.fromkeys(["ref", "alt", "copies", "consequence", "protein_change"], "string")
    | dict.fromkeys(["frequency", "chromosomes", "weight"], "float32"),
    "scores": {"gene": "int32", "site": "int32"} | _SCORED,
    "pairs": {"gene": "int32", "site": "int32", "other": "int32", "correlation": "float32"},
    "recessive": {"gene": "int32", "mask": "string", "n_sites": "int32"} | _SCORED,
}
OF_TRAIT = ["scores", "pairs", "recessive"]


class TraitFacts(NamedTuple):
    """A trait of one study."""

    name: str
    label: str
    binary: bool
    controls: int
    """Everybody, if the trait is quantitative."""
    cases: int
    variance: float
    """Of the trait's residuals, added up over people."""
    unit: float
    """The standard deviation of a quantitative trait, given the covariates."""
    response: list[float]
    """By how much each of `reduce.SHIFTS` would raise the mean normal score."""


class About(NamedTuple):
    """What is said of a study as a whole."""

    written_by: str
    model: str
    build: str
    lengths: dict[str, int]
    chromosomes: dict[str, float]
    """In all its people, for each value of a site's `copies`."""
    fingerprint: str
    """Of the carriers' reads."""
    masks: dict[str, MaskFacts]
    traits: list[TraitFacts]

    def schema(self, table: str) -> pa.Schema:
        kind = table.rpartition("/")[2]
        caps = {f"mask:{name}": "float64" for name in self.masks if kind == "sites"}
        return pa.schema(list((_COLUMNS[kind] | caps).items()))


def write_summary(about: About, tables: Mapping[str, Iterable[pd.DataFrame]], path: Path) -> None:
    """Write each table from its parts. One of a trait is named TRAIT/TABLE."""
    record = {"format": FORMAT, "version": VERSION} | about._asdict()
    record["masks"] = {name: mask._asdict() for name, mask in about.masks.items()}
    record["traits"] = [trait._asdict() for trait in about.traits]
    with atomic(path) as partial, ZipFile(partial, "w") as archive:
        archive.writestr(_member(RECORD), json.dumps(record, indent=1))
        for name, parts in tables.items():
            schema = about.schema(name)
            with (
                archive.open(_member(f"{name}.parquet"), "w", force_zip64=True) as file,
                pq.ParquetWriter(file, schema, compression="zstd") as writer,
            ):
                for part in filter(len, parts):
                    columns = [pa.array(part[field.name]) for field in schema]
                    writer.write_table(pa.table(columns, schema.names).cast(schema, safe=False))


def _member(name: str) -> ZipInfo:
    """Undated, so that one study gives the same bytes, and readable once it is unpacked."""
    member = ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member


class Study:
    """A summary, checked against its checksums and held in memory as it is packed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file, self._or_damaged(), ZipFile(file) as archive:
            self.about = self._about(archive)
            names = [f"{trait.name}/{kind}" for trait in self.about.traits for kind in OF_TRAIT]
            self._packed = {n: archive.read(f"{n}.parquet") for n in ["genes", "sites", *names]}
        self.genes, lengths = self.table("genes"), self.about.lengths
        contigs = dict.fromkeys([*self.genes["chrom"].unique(), *lengths])
        shared_name = human_name if may_be_human(contigs) else plain_name
        self.contigs = {contig: shared_name(contig) for contig in contigs}
        """The spelling of each that all studies share."""
        self.lengths = {self.contigs[contig]: lengths[contig] for contig in reversed(lengths)}
        self.lengths.pop("MT", None)  # hg19 and GRCh37 differ in their mitochondria alone.

    def table(self, name: str, genes: Ints | None = None) -> pd.DataFrame:
        """The rows of some genes, or all."""
        schema = self.about.schema(name)
        chosen = None if genes is None else [("gene", "in", [-1, *genes.tolist()])]
        with self._or_damaged():
            source = pa.BufferReader(self._packed[name])
            table = pq.read_table(source, columns=schema.names, filters=chosen, use_threads=False)
            rows: pd.DataFrame = table.cast(schema).to_pandas()
        return rows

    def _about(self, archive: ZipFile) -> About:
        record = json.loads(archive.read(RECORD))
        if record["format"] != FORMAT:
            raise ValueError(f"its format is {record['format']!r}")
        if record["version"] > VERSION:
            raise InputError(
                f"{self.path} has version {record['version']} of the format, and this readtrend "
                f"reads version {VERSION}. Upgrade readtrend."
            )
        about = About(*(record[field] for field in About._fields))
        traits = [TraitFacts(**trait) for trait in record["traits"]]
        # A trait's name becomes that of a folder.
        if not all(re.fullmatch(r"[\w+][\w.+-]*", trait.name) for trait in traits):
            raise ValueError("a trait's name is not one that readtrend gives")
        masks = {name: MaskFacts(**mask) for name, mask in record["masks"].items()}
        return about._replace(masks=masks, traits=traits)

    @contextmanager
    def _or_damaged(self) -> Iterator[None]:
        unpacking = BadZipFile, EOFError, OSError, RuntimeError, struct.error, zlib.error
        try:
            yield
        except (*unpacking, AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.path} is damaged or is not a study's summary ({error}). Give the "
                "study.summary of a run with `export_summary: true`, or copy that again."
            ) from None
