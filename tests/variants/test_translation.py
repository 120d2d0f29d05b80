"""Transcripts that are not read from an ATG to the first stop codon, on either strand."""

import pandas as pd
import pytest
from study_files import configure, rows, select, vcf

from readtrend.pipeline.genes import read_genes
from readtrend.variants.transcripts import reverse_complement

FLANK = "C" * 10


def effects(tmp_path, strand, bases, genes, alleles):
    """`genes` makes the gene file from a function that places an interval of `bases` in it."""
    genome = FLANK + bases + FLANK

    def place(start, end):
        start, end = start + len(FLANK), end + len(FLANK)
        return (start, end) if strand == "+" else (len(genome) - end, len(genome) - start)

    forward = genome if strand == "+" else reverse_complement(genome)
    records = []
    for name, (at, length, new) in enumerate(alleles):
        start, end = place(at, at + length)
        alt = forward[start - 1] + (new if strand == "+" else reverse_complement(new))
        records.append(f"1 {start} {name} {forward[start - 1 : end]} {alt} . . . AD 1,1 1,1 1,1")
    text = vcf(*sorted(records, key=lambda record: int(record.split()[1])))
    config = configure(
        tmp_path, reference=f">1\n{forward}\n", genes=genes(place), allele_depths=text
    )
    return rows(select(config).sort_values("id", key=pd.to_numeric), "consequence protein_change")


def gtf(strand, *parts, tag="basic"):
    about = f'gene_id "G"; transcript_id "T"; tag "{tag}";'
    return lambda place: "".join(
        f"1\tx\t{kind}\t{place(*span)[0] + 1}\t{place(*span)[1]}\t.\t{strand}\t0\t{about}\n"
        for kind, *span in parts
    )


@pytest.fixture(params="+-")
def strand(request):
    return request.param


def test_selenocysteine_is_no_stop(tmp_path, strand):
    genes = gtf(strand, ("CDS", 0, 12), ("stop_codon", 12, 15))
    alleles = [(7, 1, "A"), (8, 1, "G"), (14, 1, "G"), (13, 1, "A")]
    assert effects(tmp_path, strand, "ATGGCTTGAGCTTGA", genes, alleles) == [
        ("stop_gained", "p.Sec3Ter"),
        ("missense_variant", "p.Sec3Trp"),
        ("stop_lost", "p.Ter5Trp"),
        ("stop_retained_variant", "p.Ter5="),
    ]


def test_a_change_that_spares_the_stop_codon_is_judged_by_the_protein(tmp_path, strand):
    genes = gtf(strand, ("CDS", 0, 12), ("stop_codon", 12, 15))
    alleles = [
        (7, 6, ""),
        (10, 5, "GGTAG"),
        (9, 6, "TAGTAG"),
        (11, 4, "CTAG"),
        (3, 12, "GCTTAGTAG"),
    ]
    assert [term for term, _ in effects(tmp_path, strand, "ATGGCTTCGTATTAA", genes, alleles)] == [
        "inframe_deletion",
        "missense_variant",
        "stop_gained",
        "stop_retained_variant",
        "stop_gained",
    ]


def test_the_frame_follows_a_ribosome_that_slips(tmp_path, strand):
    # Read as ATG GCT, then T again: TCA GAA TAA.
    genes = gtf(strand, ("CDS", 0, 6), ("CDS", 5, 11), ("stop_codon", 11, 14))
    alleles = [(7, 1, "G"), (8, 1, "T"), (5, 1, "C")]
    assert effects(tmp_path, strand, "ATGGCTCAGAATAA", genes, alleles) == [
        ("synonymous_variant", "p.Ser3="),
        ("stop_gained", "p.Glu4Ter"),
        ("missense_variant", "p.Ser3Pro"),
    ]


@pytest.mark.parametrize(
    ("first", "more", "tag", "new", "term"),
    [
        ("ATG", [], "basic", "A", "start_lost"),
        ("ATG", [], "cds_start_NF", "A", "missense_variant"),
        ("CTG", [("start_codon", 0, 3)], "basic", "A", "start_lost"),
        ("CTG", [("exon", -5, 9)], "basic", "A", "start_lost"),
        ("CTG", [("exon", 0, 9)], "basic", "A", "synonymous_variant"),
    ],
)
def test_only_a_start_codon_can_be_lost(tmp_path, strand, first, more, tag, new, term):
    genes = gtf(strand, ("CDS", 0, 9), *more, tag=tag)
    assert effects(tmp_path, strand, first + "GCTTAA", genes, [(2, 1, new)])[0][0] == term


def test_refseq_marks_a_missing_start_by_its_range(tmp_path, strand):
    def genes(place):
        (start, end), side = place(0, 9), "start" if strand == "+" else "end"
        return f"1\tx\tCDS\t{start + 1}\t{end}\t.\t{strand}\t0\tID=c;gene=G;{side}_range=.,1\n"

    found = effects(tmp_path, strand, "ATGGCTTAA", genes, [(2, 1, "A")])
    assert found == [("missense_variant", "p.Met1Ile")]


@pytest.mark.parametrize("bin_column", ["585\t", ""])
@pytest.mark.parametrize(("frame", "lead"), [(1, "CA"), (2, "A")])
def test_ucsc_frames_of_an_incomplete_transcript(tmp_path, strand, bin_column, frame, lead):
    bases = lead + "CTACTA" + "GTCCCCCCCCAG" + "CTATAA"
    intron = len(lead) + 6, len(lead) + 18

    def genes(place):
        along = 1 if strand == "+" else -1
        (a, b), (c, d) = [place(0, intron[0]), place(intron[1], len(bases))][::along]
        states, frames = "\t".join(["incmpl", "cmpl"][::along]), f"{frame},0"[::along]
        exons = f"{a}\t{d}\t{a}\t{d}\t2\t{a},{c},\t{b},{d},"
        return f"{bin_column}T\t1\t{strand}\t{exons}\t0\tG\t{states}\t{frames},\n"

    alleles = [(len(lead) + 2, 1, "G"), (intron[1] + 2, 1, "G")]
    assert effects(tmp_path, strand, bases, genes, alleles) == [
        ("synonymous_variant", "p.Leu2="),
        ("synonymous_variant", "p.Leu4="),
    ]


def test_protein_changes_worked_by_hand(tmp_path, strand):
    #        Met   Lys   Gln   Gln   Trp   Asp   Cys
    bases = "ATG" "AAA" "CAG" "CAG" "TGG" "GAT" "TGC" "TAA"  # fmt: skip
    expected = {
        (13, 1, "C"): "p.Trp5Ser",
        (6, 3, ""): "p.Gln4del",
        (12, 6, ""): "p.Trp5_Asp6del",
        (15, 0, "CCC"): "p.Trp5_Asp6insPro",
        (13, 3, ""): "p.Trp5_Asp6delinsTyr",
        (14, 1, ""): "p.Asp6fs",
        (18, 0, "TAG"): "p.Cys7Ter",
        (0, 1, "G"): "p.Met1?",
    }
    found = effects(tmp_path, strand, bases, gtf(strand, ("CDS", 0, 24)), expected)
    assert [change for _, change in found] == list(expected.values())


def test_the_canonical_transcript_is_named_unless_another_is_hit_harder(tmp_path):
    genes = "".join(
        f'1\tx\tCDS\t{start}\t12\t.\t+\t0\tgene_id "G"; transcript_id "{name}"; tag "{tag}";\n'
        for start, name, tag in [(1, "long", "basic"), (4, "main", "MANE_Select")]
    )
    text = vcf(*(f"1 {site} . . . AD 1,1 1,1 1,1" for site in ["2 . T C", "8 . C A"]))
    config = configure(tmp_path, reference=">1\nATGATGGCTTAA\n", genes=genes, allele_depths=text)
    assert rows(select(config), "transcript protein_change") == [
        ("long", "p.Met1?"),
        ("main", "p.Ala2Asp"),
    ]


@pytest.mark.parametrize(
    ("more", "regions"),
    [("2\t5,5,\t0,25,", [(20, 25), (45, 50)]), ("7\t0.5\tpeak", [(20, 50)])],
)
def test_bed12_without_a_strand_keeps_its_blocks(tmp_path, more, regions):
    model = read_genes(configure(tmp_path, genes=f"1\t20\t50\tA\t0\t.\t20\t50\t0\t{more}\n"))
    assert rows(model.regions, "start end") == regions
