"""Take from an annotation file what it says of a study's alleles."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from readtrend.arrays import Ints
from readtrend.errors import InputError
from readtrend.formats.annotation_files import AnnotationFile, Placing, Window
from readtrend.formats.contigs import match_contigs
from readtrend.formats.frames import typed_table
from readtrend.formats.intervals import MAX_POSITION, merge_intervals
from readtrend.formats.reference import Genome, open_genome
from readtrend.formats.text import MEGABYTE
from readtrend.variants.alleles import ALLELE, is_sequence, normalise
from readtrend.variants.entries import Field, read_entries

MAX_WRONG_REF_SHARE = 0.25
"""On another build, three in four reference bases differ."""
_SHIFT = 100
"""How far from its leftmost place a file may write an indel."""
_GAP = 4000
"""Sites that are closer are read in one go, since an index finds only every 16,384th base."""
_FIRST_ROWS = 2000
_BYTES_AT_ONCE = 50 * MEGABYTE
_DECIMAL_COMMA = r"^(-?\d+),(\d+([eE].*)?)$"


def look_up(
    file: AnnotationFile,
    alleles: pd.DataFrame,
    fields: Collection[Field],
    by_transcript: bool,
    build: str,
    reference: Path | None,
) -> pd.DataFrame:
    """The entries for some normalised alleles, with the columns of `ALLELE`.

    Their `attrs` list the "contigs" on which the file has any record, as it spells them.
    """
    sites, results = _Sites(alleles), []
    with open_genome(reference) as genome:
        for placing in _placings(file, build):
            found, compared = [], []
            for rows in _rows_near(file, placing, _columns(file, fields), sites):
                records = _records(rows, genome, sites.anchors)
                compared.append(records[["chrom", "vcf_pos", "vcf_ref", "ours"]])
                wanted = sites.among(records)
                # Neighbours that the study lacks can still tell whose entries are whose.
                is_indel = records["ref"].str.len() != records["alt"].str.len()
                records = records[records.index.isin(wanted) | is_indel]
                entries = read_entries(records, file.layout, fields, by_transcript)
                found.append(records[list(ALLELE)].loc[wanted].join(entries))
            results.append((pd.concat(found).drop_duplicates(), pd.concat(compared)))
    # In a study of an unknown build, those positions are taken that fit its alleles best.
    entries, bases = max(results, key=lambda result: len(result[0]))
    _refuse_wrong_ref(file, bases, "the study's sites")
    entries.attrs["contigs"] = sorted(sites.contigs_seen)
    return entries


def first_entries(
    file: AnnotationFile, fields: Collection[Field], build: str, reference: Path | None
) -> pd.DataFrame:
    """A sample of the file's entries. Refuses it if they show that it is for another build."""
    placings = _placings(file, build)
    batches = file.read(placings[0], _columns(file, fields))
    if not (batch := next(batches, None)):
        raise InputError(f"{file.path} has no rows. Copy it again.")
    with open_genome(reference) as genome:
        rows = _records(batch.slice(0, _FIRST_ROWS).drop_null().to_pandas(), genome, {})
        places = zip(rows["chrom"], rows["vcf_pos"].tolist(), strict=True)
        ours = [fetch(pos - 1, pos) if (fetch := genome.fetcher(c)) else "" for c, pos in places]
    if len(placings) == 1:
        _refuse_wrong_ref(file, rows.assign(ours=pd.array(ours, dtype="str")), str(reference))
    return read_entries(rows, file.layout, fields, by_transcript=False)


class _Sites:
    """The study's alleles on one axis, so that few of a file's rows need to be looked at."""

    def __init__(self, alleles: pd.DataFrame) -> None:
        alleles = alleles[list(ALLELE)].drop_duplicates()
        self.contigs, self.contigs_seen = pd.Index(alleles["chrom"].unique()), set[str]()
        self.alleles = alleles.take(np.argsort(self._places(alleles)))
        # Each ends in a place beyond all others, at which a search stops.
        places = self._places(self.alleles)
        is_indel = self.alleles["ref"].str.len() != self.alleles["alt"].str.len()
        self.places, self.indels = (np.append(each, 2**62) for each in (places, places[is_indel]))
        indels = self.alleles[is_indel]
        self.anchors = {(chrom, pos): ref[0] for chrom, pos, ref, _ in indels.to_numpy()}
        """The first base of each indel, which a study without a reference knows no other way."""

    def windows(self) -> list[Window]:
        pos = self.alleles["pos"]
        near = self.alleles.assign(start=(pos - _SHIFT).clip(0), end=pos + _GAP)
        merged = merge_intervals(near, ["chrom"])[["chrom", "start", "end"]].to_numpy()
        return [(chrom, start, end - _GAP + _SHIFT) for chrom, start, end in merged]

    def near(self, batch: pa.Table) -> pd.DataFrame:
        """The rows whose REF covers a site, and those of indels close to one.

        `ours` is the study's reference base at a row's position, if it has a site there.
        """
        names = batch["chrom"].combine_chunks().dictionary_encode()
        written = [name.strip() for name in names.dictionary.to_pylist()]
        self.contigs_seen.update(written)
        spelling = match_contigs(written, self.contigs)
        codes = self.contigs.get_indexer(pd.Index([spelling.get(name) for name in written]))
        contig = codes[names.indices.to_numpy()].astype(np.int64)
        start = (contig << 32) + batch["pos"].fill_null(-MAX_POSITION).to_numpy()
        ref, alt = (pc.binary_length(batch[name]).to_numpy() for name in ("ref", "alt"))
        following = np.searchsorted(self.places, start)
        near = self.places[following] < start + ref
        gaps = pc.or_(pc.equal(batch["ref"], "-"), pc.equal(batch["alt"], "-")).to_numpy()
        longer = np.flatnonzero((ref + alt > 2) | gaps)
        nearest = self.indels[np.searchsorted(self.indels, start[longer] - _SHIFT)]
        near[longer] |= nearest < start[longer] + _SHIFT
        ours = self.alleles["ref"].take(following[near].clip(max=len(self.alleles) - 1)).str[:1]
        ours = ours.where(self.places[following[near]] == start[near], "")
        rows: pd.DataFrame = batch.filter(near).to_pandas()
        return rows.assign(chrom=self.contigs.take(contig[near]), ours=ours.array)

    def among(self, records: pd.DataFrame) -> "pd.Index[int]":
        """The index of those records whose normalised allele is one of these."""
        places = self._places(records)
        ends = [places.min(initial=2**62), places.max(initial=0) + 1]
        stretch = self.alleles.iloc[slice(*np.searchsorted(self.places, ends))]
        return records[list(ALLELE)].reset_index().merge(stretch).set_index("index").index

    def _places(self, alleles: pd.DataFrame) -> Ints:
        contig = self.contigs.get_indexer(pd.Index(alleles["chrom"])).astype(np.int64)
        places: Ints = (contig << 32) + alleles["pos"].to_numpy()
        return places


def _rows_near(
    file: AnnotationFile, placing: Placing, columns: list[str], sites: _Sites
) -> Iterator[pd.DataFrame]:
    """At least one table, each large enough to be worth pandas' overhead."""
    types = dict.fromkeys(["chrom", *columns, "ours"], "str") | {"pos": "int64"}
    empty = typed_table([], types)
    parts, size = [empty], 0
    for batch in file.read(placing, columns, sites.windows()):
        if len(rows := sites.near(batch)):
            parts.append(rows)
            size += rows.memory_usage().sum()
        if size > _BYTES_AT_ONCE:
            yield pd.concat(parts, ignore_index=True)
            parts, size = [empty], 0
    yield pd.concat(parts, ignore_index=True)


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
    wanted = ["ref", "alt", "gene", "info", *(field.column for field in fields)]
    return [name for name in wanted if name in file.columns]


def _records(
    rows: pd.DataFrame, genome: Genome, anchors: Mapping[tuple[str, int], str]
) -> pd.DataFrame:
    """A row for each alternate allele, both as it is written and normalised."""

    def normalised(chrom: str, pos: int, ref: str, alt: str) -> tuple[int, str, str]:
        fetch = genome.fetcher(chrom)
        if "-" in (ref, alt) and pos > 1:  # ANNOVAR's indels have no base before them
            pos -= alt == "-"
            anchor = fetch(pos - 1, pos) if fetch else anchors.get((chrom, pos), "N")
            ref, alt = anchor + ref.strip("-"), anchor + alt.strip("-")
        is_plain = is_sequence(ref) and is_sequence(alt)
        return normalise(pos, ref, alt, fetch) if is_plain else (pos, ref, alt)

    ref, alts = (rows[name].str.strip().str.upper() for name in ("ref", "alt"))
    rows = rows.assign(vcf_pos=rows["pos"], vcf_ref=ref, vcf_alts=alts, ref=ref, alt=alts, allele=1)
    several = alts.str.contains(",")
    for column in rows.filter(regex="^field:"):
        cells = rows[column].str.strip().replace("NA", "")
        rows[column] = cells.where(several, cells.str.replace(_DECIMAL_COMMA, r"\1.\2", regex=True))
    if several.any():
        rows = rows.assign(alt=alts.str.split(",")).explode("alt").astype({"alt": "str"})
        rows = rows.assign(allele=rows.groupby(level=0).cumcount() + 1).reset_index(drop=True)
    longer = rows[list(ALLELE)][~(rows["ref"] + rows["alt"]).str.fullmatch("[ACGT]{2}")]
    normal = map(normalised, *(longer[name].tolist() for name in ALLELE))
    for name, values in zip(["pos", "ref", "alt"], zip(*normal, strict=True), strict=False):
        rows.loc[longer.index, name] = list(values)
    return rows.assign(group=rows["chrom"])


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
