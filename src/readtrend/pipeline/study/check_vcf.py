"""Find what is wrong with `sites` or `allele_depths`, from its header and first records."""

from itertools import islice
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.problems import Problems
from readtrend.formats.reference import contig_lengths, open_genome
from readtrend.formats.text import some
from readtrend.formats.vcf import Record, first_records_of, read_header, read_records
from readtrend.pipeline.study.check_merges import WhoHasReads
from readtrend.variants.depths import DepthReader
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import GenePlacer, Listing, SiteTally, split_records


def vcf_problems(
    listing: Listing, genes: GeneModel | None, cohort: pd.DataFrame | None
) -> list[str]:
    problems, tally, is_whole = Problems(), SiteTally(listing), True
    samples = read_header(*listing.paths).samples
    who_has_reads = WhoHasReads(samples)
    for path in listing.paths:
        records, was_whole = first_records_of(path, 1 / len(listing.paths))
        is_whole &= was_whole
        with problems.noted():
            if listing.with_reads and records:
                _refuse_other_people(path, samples)
                _refuse_without_reads(reader := DepthReader(path, samples), records)
                who_has_reads.add(reader, records)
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
            for fault in who_has_reads.faults(cohort.query("excluded == ''")):
                raise InputError(f"{some(listing.paths, 1)}: {fault}")
        if is_whole:
            tally.refuse_unusable()
    return problems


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
