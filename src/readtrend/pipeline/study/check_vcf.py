"""Find what is wrong with `sites` or `allele_depths`, from its header and first records."""

from pathlib import Path

import numpy as np

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs, plain_name
from readtrend.formats.problems import Problems
from readtrend.formats.reference import contig_lengths, open_genome
from readtrend.formats.text import some
from readtrend.formats.vcf import Header, Record, first_records, read_header
from readtrend.pipeline.config.schema import Config
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.records import GenePlacer, SiteTally, split_records

_FEWEST_TELLING_SITES = 10
_FEWEST_TELLING_PEOPLE = 3


def vcf_problems(config: Config, genes: GeneModel | None) -> list[str]:
    assert config.vcf
    header = read_header(config.vcf)
    records, is_whole = first_records(config.vcf)
    if not records:
        return [f"{config.vcf} has no records."]
    problems = Problems()
    if config.allele_depths:
        with problems.noted():
            _refuse_without_reads(config.vcf, header, records)
            _refuse_reads_of_carriers_only(config.vcf, header.samples, records)
    with problems.noted():
        if config.reference:
            _refuse_other_build(config.vcf, header, config.reference)
        with open_genome(config.reference) as genome:
            alleles = split_records(records, genome, config)
        tally = SiteTally(config)
        tally.add(GenePlacer(genes).place(alleles) if genes else alleles)
        tally.refuse_wrong_reference()
        if is_whole:
            tally.refuse_unusable()
    return problems


def _refuse_without_reads(path: Path, header: Header, records: list[Record]) -> None:
    if "Number=1," in header.formats.get("AD", ""):
        raise InputError(f"{path}: AD is a single number. It must hold the reads of every allele.")
    if not any("AD" in record.format for record in records):
        raise InputError(
            f"{path} has no FORMAT/AD, so it holds no reads. Give it as `sites`, "
            "with alignments, or call it again with allelic depths."
        )


def _refuse_reads_of_carriers_only(path: Path, samples: list[str], records: list[Record]) -> None:
    """Such people would seem to carry every variant, and their arm to be associated."""
    from readtrend.variants.depths import allele_depths  # numba is slow to load

    covered, carried = np.zeros((2, len(samples)), dtype=int)
    for record in records:
        if (depths := allele_depths(path, record, len(samples))) is not None:
            covered += depths.any(axis=0)
            carried += depths[1:].any(axis=0)
    telling = (covered >= _FEWEST_TELLING_SITES) & (covered < len(records) / 2)
    people = np.array(samples)[telling & (carried == covered)]
    if len(people) >= _FEWEST_TELLING_PEOPLE:
        raise InputError(
            f"{path}: {some(people, 3)} have reads only at the variants that they carry, as when "
            "single-sample VCFs are merged. Call everybody jointly, or give alignments."
        )


def _refuse_other_build(path: Path, header: Header, reference: Path) -> None:
    known = contig_lengths(reference)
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
