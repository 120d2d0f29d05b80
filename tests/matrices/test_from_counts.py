import numpy as np
import pandas as pd
import pytest
from pileups import assembled, count, mpileup_bases, regions_of, write_bam, write_fasta

from readtrend.counts import layout
from readtrend.matrices import from_counts
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.from_counts import assemble_from_counts
from readtrend.simulate.deep import write_deep_study

GENOME = {"c": "ACGT" * 50}


def reads_of(*middles):
    """Reads of bases 40 to 59, with the given base in place of the A at 48."""
    return [
        (f"r{n}", 0, "c", 40, "20M", f"ACGTACGT{b}CGTACGTACGT", None) for n, b in enumerate(middles)
    ]


@pytest.fixture
def study(tmp_path):
    """Three people: A/C at 10x, C/G at 9x and A/A at 2x."""
    reference, targets = write_fasta(tmp_path / "g.fa", GENOME), [("c", 30, 55), ("c", 150, 160)]
    stores = [
        count(
            [write_bam(tmp_path / "x.bam", GENOME, reads_of(*m))], reference, targets, tmp_path, m
        )
        for m in ("AAAAAACCCC", "CCCCGGGGG", "AA")
    ]
    return stores, reference, targets


def test_a_carrier_of_one_alternate_shows_no_reads_of_the_other(study, tmp_path):
    alt, depth, other = assembled([("c", 49, "A", base) for base in "GCT"], *study, tmp_path)
    assert alt.tolist() == [[0, 5, 0], [4, 4, 0], [0, 0, 0]]
    assert depth.tolist() == [[10, 9, 2]] * 3
    assert other.tolist() == [[4, 4, 0], [0, 5, 0], [4, 9, 0]]


def test_coverage_by_batch_and_excluded_sites(study, tmp_path):
    stores, reference, targets = study
    sites = pd.DataFrame({"chrom": "c", "pos": 49, "ref": "A", "alt": ["<DEL>", "C", "C"]})
    sites["excluded"] = ["symbolic", "", ""]
    batch = np.array([1, 0, 0])
    output = tmp_path / "matrices.arrow"
    coverage = assemble_from_counts({output: sites}, regions_of(targets), stores, batch, reference)
    assert coverage.T.to_dict("list") == {"G0": [15 / 25 / 2, 15 / 25], "G1": [0, 0]}
    with MatrixFile(output) as matrices:
        assert matrices.reads(slice(None)).alt.tolist() == [[0, 0, 0], [4, 4, 0], [4, 4, 0]]


def test_shards_that_are_assembled_together_are_as_each_alone(study, tmp_path):
    _, reference, targets = study
    reads = [(f"r{n}", 0, "c", 40, "20M", "ACGTTCGTCCGTGCGTACGT", None) for n in range(9)]
    stores = [
        *study[0],
        count([write_bam(tmp_path / "y.bam", GENOME, reads)], *study[1:], tmp_path),
    ]
    sites = pd.DataFrame({"chrom": "c", "pos": [45, 49, 49, 53], "ref": "A", "alt": list("TCCG")})
    sites["excluded"] = ""
    shards = {tmp_path / "a": sites[:2], tmp_path / "b": sites[:0], tmp_path / "c": sites[1:]}

    def read(path):
        with MatrixFile(path) as file:
            return file.counts(slice(None)), file.marks(slice(None)), file.phase()

    given = regions_of(targets), stores, np.zeros(4, int), reference
    assemble_from_counts(shards, *given)
    assert [len(read(path)[2].site) for path in shards] == [1, 0, 2]
    for path, table in shards.items():
        assemble_from_counts({tmp_path / "alone": table}, *given)
        np.testing.assert_equal(read(path), read(tmp_path / "alone"))


def test_a_deep_person_after_shallow_ones_leaves_everybody_their_depth(study, tmp_path):
    stores, *rest = study
    deep = count([write_bam(tmp_path / "y.bam", GENOME, reads_of(*"AC" * 150))], *rest, tmp_path)
    alt, depth, _ = assembled([("c", 49, "A", "C")], [*stores, deep, stores[0]], *rest, tmp_path)
    assert (alt.tolist(), depth.tolist()) == ([[4, 4, 0, 150, 4]], [[10, 9, 2, 300, 10]])


def test_no_sites(study, tmp_path):
    assert [m.shape for m in assembled([], *study, tmp_path)] == [(0, 3)] * 3


@pytest.mark.parametrize("bound", ["_CELLS_AT_ONCE", "_FOUND_AT_ONCE"])
def test_matrices_equal_mpileup_across_blocks_and_runs(tmp_path, monkeypatch, bound):
    monkeypatch.setattr(layout, "BLOCK_BASES", 1000)
    monkeypatch.setattr(from_counts, bound, 2)
    write_deep_study(tmp_path, people=3, genes=3, depth=20)
    reference, bams = tmp_path / "genome.fa", sorted(tmp_path.glob("bams/*.bam"))
    targets = pd.read_table(tmp_path / "exons.bed", header=None).to_numpy()[:, :3].tolist()
    stores = [count([bam], reference, targets, tmp_path, bam.stem) for bam in bams]
    piles = [mpileup_bases([bam], reference, tmp_path) for bam in bams]
    seen = sorted({key for pile in piles for key in pile if key[2] != "depth"}, reverse=True)
    alleles = [(contig, pos, "N", base) for contig, pos, base in seen]
    alt, depth, _ = assembled(alleles, stores, reference, targets, tmp_path)
    assert len(seen) > 50
    assert alt.tolist() == [[pile[key] for pile in piles] for key in seen]
    assert depth.tolist() == [
        [pile[contig, pos, "depth"] for pile in piles] for contig, pos, _ in seen
    ]
