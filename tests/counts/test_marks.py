from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pysam
import pytest
from pileups import assembled, count, write_bam, write_fasta

from readtrend.arrays import MARKS
from readtrend.counts.alleles import BASES, is_indel
from readtrend.counts.store import Stores
from readtrend.matrices.file import MatrixFile
from readtrend.simulate.artefacts import Artefact
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Variant, draw_genome, random_bases
from readtrend.simulate.reads import Sequencing


def bases_read_by_read(bam, reference):
    """For each position: the name, base and marks of every read that passes the default filters."""
    pile = defaultdict(list)
    for read in pysam.AlignmentFile(str(bam)):
        pairs = [
            (index, position)
            for index, position in read.get_aligned_pairs(matches_only=True)
            if read.query_qualities[index] >= 20
        ]
        bases, qualities = read.query_sequence, read.query_qualities
        wrong = {index for index, position in pairs if bases[index] != reference[position]}
        for index, position in pairs:
            inward = min(index - read.query_alignment_start, read.query_alignment_end - 1 - index)
            marks = [read.is_reverse, read.is_reverse == read.is_read1, inward < 10]
            marks += [qualities[index] < 30, read.mapping_quality < 40]
            flaws = len(wrong) + 2 * ("S" in read.cigarstring)
            pile[position].append((read.query_name, bases[index], marks, flaws))
    return pile


class Person:
    """Simulated reads of one exon, whose mates never overlap."""

    def __init__(self, directory, depth, copies=(), artefacts=()):
        rng = np.random.default_rng(1)
        genome = draw_genome(1, 1, (1, 1), 100, rng)
        genome.write(directory)
        self.bases, self.bam = genome.contigs["chr1"], directory / "p.bam"
        self.reference, self.targets = directory / "genome.fa", [("chr1", *genome.exons("chr1")[0])]
        carried = [(self.variant(*site), n) for *site, n in copies]
        spoiled = [Artefact(self.variant(*site), share, kind) for *site, share, kind in artefacts]
        write_person(self.bam, genome, carried, Sequencing(depth, 40, 300, 0.01), rng, spoiled)
        self.store = count([self.bam], self.reference, self.targets, directory)
        self.counts = next(Stores([self.store]).counts(0, [0]))

    def variant(self, position, deleted=0):
        ref = self.bases[position : position + 1 + deleted]
        return Variant("chr1", position, ref, ref[0] if deleted else "CGTA"["ACGT".index(ref)])


def test_marks_and_links_equal_those_of_each_read(tmp_path):
    """At a depth beyond what one byte counts."""
    sites = [1010, 1015, 1030, 1070]
    spoiled = [(1050, 0.05, "paralogue")]
    person = Person(tmp_path, 400, [(site, 1) for site in sites], spoiled)
    with pysam.AlignmentFile(str(person.bam)) as file:
        apart = [read for read in file if abs(read.template_length) > 90]
        with pysam.AlignmentFile(str(tmp_path / "apart.bam"), "wb", template=file) as out:
            for read in apart:
                out.write(read)
    pysam.index(str(tmp_path / "apart.bam"))
    store = count([tmp_path / "apart.bam"], person.reference, person.targets, tmp_path)
    counts = next(Stores([store]).counts(0, [0]))
    pile = bases_read_by_read(tmp_path / "apart.bam", person.bases)

    assert counts.depth.max() > 300
    assert counts.marks.any(axis=0).all()
    for position, allele, marks in zip(*counts.cells[:2], counts.marks, strict=True):
        expected = np.zeros((2, len(MARKS)), dtype=int)
        for _, base, own, flaws in pile[position]:
            shows = base == BASES[allele]
            expected[int(not shows)] += [*own, flaws - shows >= 2]
        assert marks.tolist() == expected.tolist()

    shown = defaultdict(dict)
    for read in apart:
        for index, position in read.get_aligned_pairs(matches_only=True):
            if position in sites:
                alt = person.variant(position).alt
                shown[read.query_name][position] = read.query_sequence[index] == alt
    fragments = Counter(
        (a, b, fragment[a] + fragment[b])
        for fragment in shown.values()
        for a, b in combinations(sorted(fragment), 2)
    )
    pairs = sorted({(a, b) for a, b, n in fragments if n})
    first, later, together, alone = counts.links
    found = zip(*counts.cells.position[[first, later]], together, alone, strict=True)
    assert len(pairs) >= 3
    assert list(found) == [(a, b, fragments[a, b, 2], fragments[a, b, 1]) for a, b in pairs]


@pytest.mark.parametrize(
    ("kind", "mark", "share"),
    [
        ("strand", "reverse strand", 0),
        ("orientation", "pair orientation", 1),
        ("read end", "read end", 1),
        ("low quality", "low base quality", 1),
        ("paralogue", "low mapping quality", 1),
    ],
)
def test_each_artefact_shows_in_its_mark(tmp_path, kind, mark, share):
    counts = Person(tmp_path, 200, artefacts=[(1040, 0.3, kind)]).counts
    cell, column = counts.cells.reads.argmax(), MARKS.index(mark)
    position, _, reads, depth = (values[cell] for values in counts.cells)
    assert (position, reads / depth) == (1040, pytest.approx(0.3, abs=0.1))
    assert counts.marks[cell, 0, column] / reads == pytest.approx(share, abs=0.1)
    assert abs(counts.marks[cell, 1, column] / (depth - reads) - share) > 0.5


def test_an_indel_has_the_marks_of_its_fragments(tmp_path):
    counts = Person(tmp_path, 400, artefacts=[(1040, 1, 0.3, "strand")]).counts
    (cell,) = np.flatnonzero(is_indel(counts.cells.allele))
    reads, others = counts.cells.reads[cell], (counts.cells[3] - counts.cells.reads)[cell]
    assert counts.marks[cell, 0] / reads == pytest.approx([0, 0.5, 0, 0, 0, 0], abs=0.15)
    assert counts.marks[cell, 1] / others == pytest.approx([0.7, 0.5, 0, 0, 0, 0], abs=0.15)


def test_marks_and_phase_reach_the_matrices(tmp_path):
    """Two alleles on the two mates of three fragments, and a third on two other fragments."""
    genome = random_bases(600, np.random.default_rng(1))
    changed = {at: "CGTA"["ACGT".index(genome[at])] for at in (120, 125, 330)}

    def pair(name, *sites):
        bases = "".join(changed[at] if at in sites else base for at, base in enumerate(genome))
        mates = (99, 100, 300), (147, 300, 100)
        return [(name, flag, "c", at, "50M", bases[at : at + 50], to) for flag, at, to in mates]

    reads = [read for name in "abc" for read in pair(name, 120, 330)]
    reads += [read for name in "de" for read in pair(name, 125)]
    reference, targets = write_fasta(tmp_path / "g.fa", {"c": genome}), [("c", 110, 340)]
    stores = [
        count([write_bam(tmp_path / "a.bam", {"c": genome}, own)], reference, targets, tmp_path, n)
        for n, own in [("plain", pair("z")), ("carrier", reads)]
    ]
    alleles = [("c", at + 1, genome[at], changed[at]) for at in (330, 120, 125, 120)]
    assembled(alleles, stores, reference, targets, tmp_path)
    with MatrixFile(tmp_path / "matrices.arrow") as file:
        marks, phase = file.marks(slice(None)), file.phase()
    assert (marks.site.tolist(), marks.person.tolist()) == ([0, 1, 2, 3], [1] * 4)
    assert (marks.alt[:, 0].tolist(), marks.rest[:, 0].tolist()) == ([3, 0, 0, 0], [2, 0, 0, 0])
    assert sorted(zip(*phase, strict=True)) == [
        (1, 0, 1, 3, 0),
        (1, 0, 2, 0, 5),
        (1, 0, 3, 3, 0),
        (1, 1, 2, 0, 5),
        (1, 2, 3, 0, 5),
    ]
