"""Find what is wrong with `sites` or `allele_depths`, from its header and first records."""

from itertools import groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Ints
from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.problems import Problems
from readtrend.formats.reference import contig_lengths, open_genome
from readtrend.formats.text import some
from readtrend.formats.vcf import Record, first_records_of, read_header, read_records
from readtrend.variants.depths import DepthReader
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import GenePlacer, Listing, SiteTally, split_records

_FEWEST_TELLING_SITES = 10
_FEWEST_TELLING_PEOPLE = 3
_TELLING_SHARE_OF_BATCH = 0.25
_CARRIERS_SHARE_OF_READS = 0.1
_MOST_BARE_CALLS_OF_BATCH = 0.1


def vcf_problems(
    listing: Listing, genes: GeneModel | None, cohort: pd.DataFrame | None
) -> list[str]:
    problems, tally, is_whole = Problems(), SiteTally(listing), True
    samples = read_header(*listing.paths).samples
    who_has_reads = _WhoHasReads(samples)
    for path in listing.paths:
        records, was_whole = first_records_of(path, 1 / len(listing.paths))
        is_whole &= was_whole
        with problems.noted():
            if listing.with_reads and records:
                _refuse_other_people(path, samples)
                who_has_reads.add(DepthReader(path, samples), records)
        with problems.noted():
            if listing.reference:
                _refuse_other_build(path, listing.reference)
            with open_genome(listing.reference) as genome:
                alleles = split_records(records, genome, listing.keep_filtered)
            alleles = GenePlacer(genes).place(alleles) if genes and records else alleles
            tally.add(alleles)
    if problems:
        return problems
    with problems.noted():
        tally.refuse_faulty()
        if listing.with_reads and cohort is not None:
            people = cohort.query("excluded == ''")
            who_has_reads.refuse_bare_calls(some(listing.paths, 1), people)
            who_has_reads.refuse_carriers_only(some(listing.paths, 1), people)
        if is_whole:
            tally.refuse_unusable()
    return problems


class _WhoHasReads:
    """Notices people who have reads only where they carry a variant, as merged VCFs leave them.

    Their batch would seem to carry every variant. Only positions at which most people are not
    carriers can tell, and there, carrying the allele of any record counts.
    """

    def __init__(self, samples: list[str]) -> None:
        self._samples, self._records, self._positions = samples, 0, 0
        self._covered, self._carried, self._bare = np.zeros((3, len(samples)), dtype=int)

    def add(self, reader: DepthReader, records: list[Record]) -> None:
        _refuse_without_reads(reader, records)
        for _, together in groupby(records, lambda record: record[:2]):
            if usable := [
                each for each in map(reader.depths, together) if not isinstance(each, str)
            ]:
                self._add_position(usable)
        self._bare += reader.bare_calls()
        self._records += len(records)

    def _add_position(self, depths: list[Ints]) -> None:
        alternate = np.vstack([each[1:] for each in depths]).sum(axis=0)
        total = depths[0][0] + alternate
        carrier = alternate > _CARRIERS_SHARE_OF_READS * total
        if 2 * np.count_nonzero(carrier) < len(carrier):
            self._positions += 1
            self._covered += total > 0
            self._carried += carrier

    def refuse_bare_calls(self, files: str, people: pd.DataFrame) -> None:
        shares = pd.Series(self._bare / max(self._records, 1), self._samples)
        shares = people["sample"].map(shares).groupby(people["batch"]).mean()
        if shares.max() > _MOST_BARE_CALLS_OF_BATCH:
            raise InputError(
                f"{files}: in the batch '{shares.idxmax()}', {shares.max():.0%} of the first calls "
                "are 0/0 with neither AD nor DP. Only the carriers would count, and seem common. "
                "Export the file with FORMAT/DP for everybody, or give alignments."
            )

    def refuse_carriers_only(self, files: str, people: pd.DataFrame) -> None:
        counts = pd.DataFrame({"covered": self._covered, "carried": self._carried}, self._samples)
        people = people.join(counts, on="sample").query("covered > 0")
        covered, carried = people["covered"], people["carried"]
        suspect = (2 * carried > covered) & (2 * covered < self._positions)
        # Somebody with a few variants tells nothing, but a batch of such people does.
        in_batch = suspect.groupby(people["batch"]).transform("mean") >= _TELLING_SHARE_OF_BATCH
        telling = carried >= _FEWEST_TELLING_SITES
        found = people[suspect & (in_batch | telling)]
        if len(found) >= _FEWEST_TELLING_PEOPLE or (suspect & in_batch & telling).any():
            raise InputError(
                f"{files}: {some(found['sample'], 3)} have reads only at the variants that they "
                f"carry (batch {some(sorted(set(found['batch'])), 3)}), as when single-sample VCFs "
                "are merged. Call everybody jointly, or give alignments."
            )


def _refuse_other_people(path: Path, samples: list[str]) -> None:
    absent = set(samples) - set(read_header(path).samples)
    [first] = islice(read_records(path, samples=False), 1)
    if absent and plain_name(first.chrom) != "Y":
        raise InputError(
            f"{path} has no column for {some(sorted(absent), 3)}. The files of `allele_depths` "
            "must be parts of the genome, each with everybody. Call the people jointly."
        )


def _refuse_without_reads(reader: DepthReader, records: list[Record]) -> None:
    if any(map(reader.has_depths, records)):
        return
    keys = {key for record in records for key in record.format}
    if "AD" in keys:
        cause = ": AD is a single number. It must hold the reads of every allele."
    elif "LAD" in keys:
        cause = ": LAD comes without LAA, which names its alleles. Export it with AD."
    else:
        cause = (
            " has no FORMAT/AD, nor LAD or RO and AO, so it holds no reads. Give it as `sites`, "
            "with alignments, or call it again with allelic depths."
        )
    raise InputError(f"{reader.path}{cause}")


def _refuse_other_build(path: Path, reference: Path) -> None:
    header, known = read_header(path), contig_lengths(reference)
    # hg19 and GRCh37 differ only in their mitochondria, which the REF check covers.
    differing = [
        f"{name} ({header.lengths[name]:,} bases against {known[match]:,})"
        for name, match in match_contigs(header.lengths, known).items()
        if header.lengths[name] not in (0, known[match]) and plain_name(name) != "MT"
    ]
    if differing:
        raise InputError(
            f"{path} is for another genome build than {reference}: {some(differing, 2)}. "
            "Use one build."
        )
