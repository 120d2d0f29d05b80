import re

import numpy as np
import pytest
from pileups import assembled, count, sort_and_index, write_bam, write_fasta

from readtrend.counts.alleles import decode_allele, encode_allele
from readtrend.counts.indels import left_align
from readtrend.counts.store import Stores
from readtrend.simulate.genome import as_numbers, random_bases
from readtrend.variants.alleles import normalise

FLANK = random_bases(200, np.random.default_rng(1))
# The repeat starts at 0-based 101, so its indels are at VCF position 101.
GENOME = FLANK[:100] + "G" + "CA" * 8 + "T" + FLANK[100:]
TARGETS = [("c", 90, 130)]
SHORTER, LONGER = ("c", 101, "GCA", "G"), ("c", 101, "G", "GCA")


def read(name, start, end, at=0, change=0, flag=0, mate=None):
    """A read from start to end, with bases deleted or repeated at some place."""
    cigar, bases = f"{end - start}M", GENOME[start:end]
    if change:
        cigar = f"{at - start}M{abs(change)}{'DI'[change > 0]}{end - at + min(change, 0)}M"
        bases = GENOME[start:at] + GENOME[at - change : end]
    return name, flag, "c", start, cigar, bases, mate


@pytest.fixture
def counts_of(tmp_path):
    def counts(reads, *alleles):
        reference = write_fasta(tmp_path / "genome.fa", {"c": GENOME})
        bam = write_bam(tmp_path / "a.bam", {"c": GENOME}, reads)
        store = count([bam], reference, TARGETS, tmp_path)
        return np.hstack(assembled(alleles, [store], reference, TARGETS, tmp_path)).tolist()

    return counts


def test_every_placement_in_a_repeat_is_one_allele(counts_of):
    reads = [read(f"d{at}", 60, 160, at, -2) for at in range(101, 116)]
    reads += [read(f"i{at}", 60, 160, at, 2) for at in range(103, 118, 2)]
    reads += [read(f"r{n}", 60, 160) for n in range(4)]
    assert counts_of(reads, SHORTER, LONGER) == [[15, 27, 8], [8, 27, 15]]


def test_reads_that_end_in_the_repeat_count_for_neither_allele(counts_of):
    reads = [read("spans", 60, 160), read("shows", 60, 160, 101, -2)]
    reads += [read("ends", 20, 112), read("starts", 105, 200), read("guesses", 20, 115, 101, -2)]
    assert counts_of(reads, SHORTER, LONGER) == [[1, 2, 0], [0, 2, 1]]


@pytest.mark.parametrize("length", [70, 90])
@pytest.mark.parametrize(("change", "allele"), [(-8, ("GCACACACA", "G")), (8, ("G", "GCACACACA"))])
def test_both_alleles_give_reads_at_one_rate(counts_of, length, change, allele):
    """Otherwise carriers would be deeper than others, and more so in the arm of shorter reads."""
    reads = [read(f"r{start}", start, start + length) for start in range(120)]
    starts = range(118 + change - length, 108)
    reads += [read(f"a{start}", start, start + length - change, 109, change) for start in starts]
    ((alt, depth, _),) = counts_of(reads, ("c", 101, *allele))
    assert depth == 2 * alt > 0


def test_overlapping_mates_show_an_indel_once(counts_of):
    reads = [read("a", 50, 150, 101, -2, 99, 70), read("a", 70, 170, 109, -2, 147, 50)]
    reads += [read("b", 50, 150, flag=99, mate=70), read("b", 70, 170, flag=147, mate=50)]
    assert counts_of(reads, SHORTER) == [[1, 2, 0]]


def test_an_indel_that_nobody_shows_still_has_depth(counts_of):
    assert counts_of([read(f"r{n}", 60, 160) for n in range(3)], LONGER) == [[0, 3, 0]]


def test_left_alignment_agrees_with_that_of_listed_sites():
    rng = np.random.default_rng(1)
    for _ in range(500):
        genome = "G" + "".join(rng.choice(list("AC"), 40, p=[0.75, 0.25]))
        at, length = int(rng.integers(1, 30)), int(rng.integers(1, 7))
        ref, alt = genome[at : at + 1 + length], genome[at]
        if rng.random() < 0.5:
            ref, alt = alt, alt + "".join(rng.choice(list("AC"), length, p=[0.75, 0.25]))
        anchor, code = left_align(1 << as_numbers(genome), 0, at, encode_allele(ref, alt))
        expected = normalise(at + 1, ref, alt, lambda a, b, genome=genome: genome[a:b])
        assert (anchor + 1, *decode_allele(code, genome[anchor:])) == expected


@pytest.mark.parametrize(
    ("ref", "alt"), [("AC", "GT"), ("A", "A" * 33), ("A" * 52, "A"), ("AC", "G"), ("A", "N")]
)
def test_alleles_that_are_not_counted_have_no_code(ref, alt):
    assert encode_allele(ref, alt) is None


@pytest.mark.parametrize(("ref", "alt"), [("A", "T"), ("A", "A" + "T" * 31), ("A" * 51, "A")])
def test_the_longest_alleles_have_a_code(ref, alt):
    assert decode_allele(int(np.int64(encode_allele(ref, alt))), ref) == (ref, alt)


@pytest.mark.parametrize(
    ("case", "allele", "by_bcftools"),
    [
        (1, ("000000F", 537, "AC", "A"), 57),
        (1, ("000000F", 538, "CT", "C"), 61),
        (2, ("11", 75, "G", "GTAAAA"), 6),
    ],
)
def test_real_heterozygotes(shared_data, tmp_path, case, allele, by_bcftools):
    """The AD of bcftools mpileup 1.16 is a little higher: it takes reads that end near the gap."""
    source = shared_data / "1kg-chr17" / f"indel-AD.{case}.bam"
    bam, reference = sort_and_index(source, tmp_path / "a.bam"), source.with_suffix(".fa")
    targets = [(allele[0], allele[1] - 5, allele[1] + 5)]
    store = count([bam], reference, targets, tmp_path)
    alt, depth, _ = np.ravel(assembled([allele], [store], reference, targets, tmp_path))
    assert 0.8 * by_bcftools <= alt <= by_bcftools
    assert alt / depth == pytest.approx(0.5, abs=0.05)


def cells_of(store):
    stores = Stores([store])
    return [cell for cells in stores.cells(0, [0]) for cell in zip(*cells, strict=True)]


@pytest.mark.parametrize(
    ("cigar", "bases", "allele"),
    [
        ("41M2D6M2D50M", GENOME[60:101] + GENOME[105:161], -4),
        ("43M2I4M2I50M", GENOME[60:105] + GENOME[101:157], encode_allele("G", "GCACA")),
    ],
)
def test_a_gap_in_pieces_is_one_allele(tmp_path, cigar, bases, allele):
    bam = write_bam(tmp_path / "a.bam", {"c": GENOME}, [("r", 0, "c", 60, cigar, bases, None)])
    store = count([bam], write_fasta(tmp_path / "g.fa", {"c": GENOME}), TARGETS, tmp_path)
    assert cells_of(store) == [(100, allele, 1, 1)]


def test_two_true_gaps_stay_two(tmp_path):
    bases = GENOME[20:60] + GENOME[62:80] + GENOME[81:140]
    reads = [("r", 0, "c", 20, "40M2D18M1D59M", bases, None)]
    bam = write_bam(tmp_path / "a.bam", {"c": GENOME}, reads)
    store = count([bam], write_fasta(tmp_path / "g.fa", {"c": GENOME}), [("c", 50, 90)], tmp_path)
    assert [cell[1:] for cell in cells_of(store)] == [(-2, 1, 1), (-1, 1, 1)]


def test_a_real_insertion_that_bwa_wrote_in_many_ways(shared_data, tmp_path):
    """NA12878 has two copies of each of these insertions, and no other indel near them."""
    bam = shared_data / "deep-chr20" / "NA12878.10.0-10.1Mb.bam"
    reference, targets = shared_data / "1kg-chr20" / "20.fa.gz", [("20", 10_037_090, 10_037_200)]
    cells = cells_of(count([bam], reference, targets, tmp_path))
    most = [(at + 1, allele) for at, allele, reads, depth in cells if reads > depth / 4]
    assert most == [
        (10_037_110, encode_allele("T", "TGATA")),
        (10_037_144, encode_allele("T", "TGATAGATA")),
    ]


def test_a_deletion_does_not_help_reads_to_span_the_window_of_an_insertion(counts_of):
    """Or only its carriers would have depth there, and none of them the insertion."""
    insertion, starts = ("c", 101, "G", "G" + "CA" * 6), range(40, 105)
    plain = [read(f"r{start}", start, start + 60) for start in starts]
    shorter = [read(f"d{start}", start, start + 72, 105, -12) for start in starts[15:]]
    assert counts_of(plain, insertion) == [[0, 0, 0]]
    assert counts_of(shorter, insertion) == [[0, 0, 0]]


def test_bases_written_as_equal_to_the_reference_give_the_same_indels(counts_of):
    def with_equal_signs(name, flag, contig, start, cigar, bases, mate):
        before, gap = map(int, re.findall(r"\d+", cigar)[:2])
        signs = "=" * before + bases[before : before + gap] + "=" * (len(bases) - before - gap)
        return name, flag, contig, start, cigar, signs, mate

    reads = [read(f"i{at}", 60, 160, at, 2) for at in range(103, 118, 2)]
    assert counts_of([with_equal_signs(*each) for each in reads], LONGER) == [[8, 8, 0]]
