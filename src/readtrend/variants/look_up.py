"""Take from an annotation file what it says of a study's alleles."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Bools, Ints
from readtrend.errors import InputError
from readtrend.formats.annotation_files import AnnotationFile, Placing, Window
from readtrend.formats.contigs import match_contigs
from readtrend.formats.intervals import merge_intervals
from readtrend.formats.reference import Fetch, Genome, open_genome
from readtrend.variants.alleles import ALLELE, is_sequence, normalise
from readtrend.variants.entries import ABOUT, Field, read_entries

MAX_WRONG_REF_SHARE = 0.25
"""On another build, three in four reference bases differ."""
_SHIFT = 100
"""How far from its leftmost place a file may write an indel."""
_GAP = 4000
"""Sites that are closer are read in one go, since an index finds only every 16,384th base."""
_FIRST_ROWS = 2000


def look_up(
    file: AnnotationFile,
    alleles: pd.DataFrame,
    fields: Collection[Field],
    by_transcript: bool,
    build: str,
    reference: Path | None,
) -> pd.DataFrame:
    """The entries for some normalised alleles, with the columns of `ALLELE`."""
    alleles = alleles[list(ALLELE)].drop_duplicates()
    found, refusals = [], []
    with open_genome(reference) as genome:
        # In a study of an unknown build, those positions are taken that fit its alleles.
        for placing in _placings(file, build):
            reader = _Reader(file, alleles, fields, by_transcript, genome)
            entries = reader.entries(placing)
            try:
                _refuse_wrong_ref(file, pd.concat(reader.compared), "the study's sites")
                found.append(entries)
            except InputError as error:
                refusals.append(error)
    if not found:
        raise refusals[0]
    return max(found, key=len)


def first_entries(
    file: AnnotationFile, fields: Collection[Field], build: str, reference: Path | None
) -> pd.DataFrame:
    """A sample of the file's entries. Refuses it if they show that it is for another build."""
    placings = _placings(file, build)
    batches = file.read(placings[0], _columns(file, fields))
    if not (batch := next(batches, None)):
        raise InputError(f"{file.path} has no rows. Copy it again.")
    with open_genome(reference) as genome:
        rows = _records(batch.slice(0, _FIRST_ROWS).drop_null().to_pandas(), genome)
        places = zip(rows["chrom"], rows["vcf_pos"].tolist(), strict=True)
        ours = [fetch(pos - 1, pos) if (fetch := genome.fetcher(c)) else "" for c, pos in places]
    if len(placings) == 1:
        _refuse_wrong_ref(file, rows.assign(ours=pd.array(ours, dtype="str")), str(reference))
    return _entries(file, rows, fields, by_transcript=False)


class _Reader:
    """One pass over a file, in which only the rows near the alleles become Python objects."""

    def __init__(
        self,
        file: AnnotationFile,
        alleles: pd.DataFrame,
        fields: Collection[Field],
        by_transcript: bool,
        genome: Genome,
    ) -> None:
        self.file, self.alleles, self.fields = file, alleles, fields
        self.by_transcript, self.genome = by_transcript, genome
        self.contigs = pd.Index(alleles["chrom"].unique())
        places = self._axis(self.contigs.get_indexer(pd.Index(alleles["chrom"])), alleles["pos"])
        order = np.argsort(places)
        self.places, self.bases = places[order], alleles["ref"].str[0].take(order)
        self.indels = self.places[
            (alleles["ref"].str.len() != alleles["alt"].str.len()).take(order)
        ]
        self.compared: list[pd.DataFrame] = []

    def entries(self, placing: Placing) -> pd.DataFrame:
        columns = _columns(self.file, self.fields)
        batches = self.file.read(placing, columns, list(self._windows()))
        empty = pa.table({name: pa.array([], pa.large_string()) for name in ["chrom", *columns]})
        parts = [self._match(self._near(empty.append_column("pos", pa.array([], pa.int64()))))]
        parts += [self._match(near) for batch in batches if len(near := self._near(batch))]
        return pd.concat(parts, ignore_index=True).drop_duplicates(ignore_index=True)

    @staticmethod
    def _axis(contig: Ints, pos: "pd.Series[int] | pa.Array") -> Ints:
        return (contig.astype(np.int64) << 32) + np.asarray(pos)

    def _windows(self) -> Iterator[Window]:
        pos = self.alleles["pos"]
        near = self.alleles.assign(start=(pos - _SHIFT).clip(0), end=pos + _GAP)
        for chrom, start, end in merge_intervals(near, ["chrom"])[["chrom", "start", "end"]].values:
            yield chrom, start, end - _GAP + _SHIFT

    def _near(self, batch: pa.Table) -> pd.DataFrame:
        """The rows whose REF covers a site, and those of indels a little to the right of one."""
        names = batch["chrom"].combine_chunks().dictionary_encode()
        written = [name.strip() for name in names.dictionary.to_pylist()]
        spelling = match_contigs(written, self.contigs)
        codes = self.contigs.get_indexer(pd.Index([spelling.get(name) for name in written]))
        contig = codes[names.indices.to_numpy()]
        start = self._axis(contig, batch["pos"].fill_null(-_SHIFT))
        ref, alt = (pc.binary_length(batch[name]).to_numpy() for name in ("ref", "alt"))
        near = _any_within(self.places, start, start + ref)
        gaps = pc.or_(pc.equal(batch["ref"], "-"), pc.equal(batch["alt"], "-")).to_numpy()
        longer = np.flatnonzero((ref + alt > 2) | gaps)
        near[longer] |= _any_within(self.indels, start[longer] - _SHIFT, start[longer] + _SHIFT)
        rows: pd.DataFrame = batch.filter(near).to_pandas()
        here = np.minimum(np.searchsorted(self.places, start[near]), len(self.places) - 1)
        ours = self.bases.take(here).where(self.places[here] == start[near], "")
        return rows.assign(chrom=self.contigs.take(contig[near]), ours=ours.array)

    def _match(self, rows: pd.DataFrame) -> pd.DataFrame:
        records = _records(rows, self.genome)
        self.compared.append(records[["chrom", "vcf_pos", "vcf_ref", "ours"]])
        wanted = records[list(ALLELE)].reset_index().merge(self.alleles_near(records))["index"]
        # Neighbours that the study lacks can still tell whose entries are whose.
        is_indel = records["ref"].str.len() != records["alt"].str.len()
        records = records[records.index.isin(wanted) | is_indel]
        entries = _entries(self.file, records, self.fields, self.by_transcript)
        return records.loc[wanted, list(ALLELE)].join(entries)

    def alleles_near(self, records: pd.DataFrame) -> pd.DataFrame:
        return self.alleles[self.alleles["pos"].between(records["pos"].min(), records["pos"].max())]


def _any_within(sorted_points: Ints, starts: Ints, ends: Ints) -> Bools:
    following = np.append(sorted_points, np.iinfo(np.int64).max)
    within: Bools = following[np.searchsorted(sorted_points, starts)] < ends
    return within


def _placings(file: AnnotationFile, build: str) -> list[Placing]:
    if not build:
        return list(file.placings.values())
    if not (placing := file.placings.get(build) or file.placings.get("")):
        raise InputError(
            f"{file.path} is for the genome build {' and '.join(file.placings)}, but the study is "
            f"{build}. Use its release for {build}."
        )
    return [placing]


def _columns(file: AnnotationFile, fields: Collection[Field]) -> list[str]:
    if file.kind != "table":
        return list(file.columns)
    return [*{"ref", "alt", "gene"} & set(file.columns), *(field.column for field in fields)]


def _records(rows: pd.DataFrame, genome: Genome) -> pd.DataFrame:
    """A row for each alternate allele, both as it is written and normalised."""
    ref, alts = (rows[name].str.strip().str.upper() for name in ("ref", "alt"))
    rows = rows.assign(vcf_pos=rows["pos"], vcf_ref=ref, vcf_alts=alts, ref=ref, alt=alts, allele=1)
    if alts.str.contains(",").any():
        rows = rows.assign(alt=alts.str.split(",")).explode("alt").astype({"alt": "str"})
        rows = rows.assign(allele=rows.groupby(level=0).cumcount() + 1).reset_index(drop=True)
    rows = rows.assign(group=rows["chrom"])
    longer = rows[~(rows["ref"] + rows["alt"]).str.fullmatch("[ACGT]{2}")]
    alleles = zip(*(longer[name].tolist() for name in ALLELE), strict=True)
    normal = [_normalised(*allele, genome.fetcher(chrom)) for chrom, *allele in alleles]
    for name, values in zip(["pos", "ref", "alt"], zip(*normal, strict=True), strict=False):
        rows.loc[longer.index, name] = list(values)
    return rows


def _normalised(pos: int, ref: str, alt: str, fetch: Fetch | None) -> tuple[int, str, str]:
    if fetch and "-" in (ref, alt) and pos > 1:  # ANNOVAR's indels have no base before them
        pos -= alt == "-"
        ref, alt = (fetch(pos - 1, pos) + bases.strip("-") for bases in (ref, alt))
    return (
        normalise(pos, ref, alt, fetch)
        if is_sequence(ref) and is_sequence(alt)
        else (pos, ref, alt)
    )


def _entries(
    file: AnnotationFile, records: pd.DataFrame, fields: Collection[Field], by_transcript: bool
) -> pd.DataFrame:
    if file.kind != "table":
        return read_entries(records, file.layout, fields, by_transcript)
    entries = records.reindex(columns=ABOUT, fill_value="")
    if "gene" in records:
        entries["symbol"] = records["gene"].str.replace(";.*", "", regex=True)
    for field in fields:
        cells = records[field.column].str.strip().replace([".", "NA"], "")
        entries[field.column] = cells.str.replace(r"^(-?\d+),(\d+([eE].*)?)$", r"\1.\2", regex=True)
    return entries


def _refuse_wrong_ref(file: AnnotationFile, rows: pd.DataFrame, against: str) -> None:
    """`rows` has the file's chrom, vcf_pos and vcf_ref, and in `ours` the study's base or ""."""
    theirs = rows["vcf_ref"].str[:1]
    rows = rows.assign(theirs=theirs)[(rows["ours"] + theirs).str.fullmatch("[ACGT]{2}")]
    rows = rows.drop_duplicates(["chrom", "vcf_pos"])
    wrong = rows[rows["ours"] != rows["theirs"]]
    if len(wrong) > max(1, MAX_WRONG_REF_SHARE * len(rows)):
        raise InputError(
            f"{file.path}: its reference allele differs from {against} at {len(wrong):,} of "
            f"{len(rows):,} positions, first at {wrong['chrom'].iloc[0]}:"
            f"{wrong['vcf_pos'].iloc[0]}. Use its release for the study's genome build, with "
            "positions that count from 1."
        )
