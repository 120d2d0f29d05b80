import json
import zlib

import numpy as np
import pyarrow as pa
import pytest
import zstandard
from pileups import assembled, count

from readtrend.counts import container, layout
from readtrend.counts.block import Cells, Counts, Links
from readtrend.counts.container import is_whole, read_header
from readtrend.counts.header import Filters, Header
from readtrend.counts.layout import lay_out
from readtrend.counts.packing import pack, pack_depth, unpack, unpack_depth
from readtrend.counts.recut import recut_store
from readtrend.counts.store import Stores, write_store
from readtrend.errors import InputError
from readtrend.matrices.file import MatrixFile
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Variant, draw_genome
from readtrend.simulate.reads import Sequencing
from readtrend.variants.alleles import normalise

LAYOUT = list(lay_out([("chr1", 2, 7)]))
HEADER = Header("ann", [("a.bam", "sha256 00")], Filters(), {"chr1": "9 bases, ab"}, {"kept": 4})
COUNTS = Counts(
    depth=np.array([3, 4, 4, 300, 299]),
    opened=np.array([3, 4, 4, 4, 4, 4]),
    closed=np.array([0, 0, 1, 4, 4, 4]),
    cells=Cells(*np.array([[3, 5], [2, -2], [1, 70], [4, 150]])),
    marks=np.arange(24).reshape(2, 2, 6),
    links=Links(*np.array([[0], [1], [1], [2]])),
)


@pytest.fixture
def path(tmp_path):
    write_store(tmp_path / "ann.counts", LAYOUT, [COUNTS], lambda: HEADER)
    return tmp_path / "ann.counts"


def test_the_format_is_as_documented(path):
    """If this has to change, so has the version, and docs/counting.md."""
    table = pa.ipc.open_file(path).read_all()
    assert table.schema.metadata[b"readtrend counts version"] == b"4"
    block, last = (
        {name: zstandard.decompress(value) for name, value in row.items()}
        for row in table.to_pylist()
    )
    assert {name: value[4:] for name, value in block.items()} == {
        "header": b"",
        "contig": b"chr1",
        "targets": bytes([2, 0, 0, 0, 5, 0, 0, 0]),
        "depth_steps": bytes([0x8A, 0xF7, 0x06]),
        "depth_jumps": bytes([0xD0, 0x04]),
        "edges": bytes([6, 2, 0, 0, 0, 0, 7, 0, 2, 6, 0, 0]),
        "cells": bytes([6, 4, 4, 3, 2, 0x8C, 0x01, 8, 0xAC, 0x02]),
        "alt_marks": bytes([0, 12, 1, 13, 2, 14, 3, 15, 4, 16, 5, 17]),
        "other_marks": bytes([6, 18, 7, 19, 8, 20, 9, 21, 10, 22, 11, 23]),
        "links": bytes([0, 2, 2, 4]),
    }
    checked = table.schema.metadata[b"layout digest"] + b" 0 contig" + b"chr1"
    assert block["contig"][:4] == zlib.crc32(checked).to_bytes(4, "little")
    header = json.loads(last["header"][4:])
    assert (header["sample"], header["counting"], header["mean_depth"]) == ("ann", 3, 122)
    assert header["aligners"] == []
    assert header["filters"]["min_base_quality"] == 20


@pytest.mark.parametrize("marks", [COUNTS.marks, COUNTS.marks * 5000, None])
def test_counts_come_back_as_written(path, marks):
    write_store(path, LAYOUT, [COUNTS._replace(marks=marks)], lambda: HEADER)
    stores = Stores([path])
    assert stores.layout[0].targets.tolist() == [[2, 7]]
    np.testing.assert_equal(list(stores.counts(0, [0])), [COUNTS._replace(marks=marks)])


@pytest.mark.parametrize("bits", [2, 5, 20, 62])
def test_packing_loses_nothing(bits):
    values = np.random.default_rng(bits).integers(-(2**bits), 2**bits, size=1001)
    for as_steps in (True, False):
        assert unpack(pack(values, as_steps), as_steps).tolist() == values.tolist()
    depth = (values % 2**31 % 2**bits).astype(np.int32)
    assert unpack_depth(*pack_depth(depth))[:1001].tolist() == depth.tolist()


def test_a_few_long_values_may_lie_anywhere_among_short_ones():
    rng = np.random.default_rng(1)
    for first in range(245, 260):
        values = rng.integers(-64, 64, 1500)
        values[[first, first + 700]] = rng.integers(-(2**62), 2**62, 2)
        assert unpack(pack(values, False), False).tolist() == values.tolist()
        depth = np.abs(np.cumsum(rng.integers(-9, 10, first))).astype(np.int32)
        assert unpack_depth(*pack_depth(depth))[:first].tolist() == depth.tolist()


def test_no_flipped_bit_gives_other_counts(path):
    whole, header, refused = path.read_bytes(), read_header(path), 0
    for bit in np.random.default_rng(1).choice(8 * len(whole), 400, replace=False):
        data = bytearray(whole)
        data[bit // 8] ^= 1 << bit % 8
        path.write_bytes(data)
        try:
            stores = Stores([path])
            found = read_header(path), stores.layout[0].targets, next(stores.counts(0, [0]))
        except InputError:
            refused += 1
        else:
            np.testing.assert_equal(found, (header, [[2, 7]], COUNTS))
    assert refused > 100


def test_a_failed_count_leaves_the_earlier_store(path):
    def disk_fills():
        yield COUNTS
        raise OSError("No space left on device")

    before = path.read_bytes()
    with pytest.raises(OSError, match="No space"):
        write_store(path, LAYOUT * 2, disk_fills(), lambda: HEADER)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_store_of_a_later_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT", b"99")
        write_store(path, LAYOUT, [COUNTS], lambda: HEADER)
    with pytest.raises(InputError, match="has format version 99"):
        Stores([path])


def test_a_cut_store_is_refused(path):
    assert is_whole(path)
    path.write_bytes(path.read_bytes()[:-20])
    assert not is_whole(path)
    with pytest.raises(InputError, match="is damaged"):
        Stores([path])


def test_a_store_of_other_targets_is_not_read_as_the_study_s(path, tmp_path):
    write_store(tmp_path / "b.counts", list(lay_out([("chr1", 3, 8)])), [COUNTS], lambda: HEADER)
    with pytest.raises(InputError, match=r"b\.counts"):
        list(Stores([path, tmp_path / "b.counts"]).cells(1, [0]))


@pytest.mark.parametrize("seed", range(3))
def test_a_store_cut_to_other_targets_has_the_direct_counts_where_they_overlap(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(layout, "BLOCK_BASES", 500)
    rng = np.random.default_rng(seed)
    genome = draw_genome(3, 1, (2, 3), 700, rng)
    genome.write(tmp_path)
    bases, exons = genome.contigs["chr1"], genome.exons("chr1")
    variants = [
        Variant("chr1", at, *[(base, "AC"[base == "A"]), (bases[at : at + 3], base)][at % 3 == 0])
        for start, end in exons.tolist()
        for at in range(start + 5, end, 29)
        for base in [bases[at]]
    ]
    bam, reference = tmp_path / "a.bam", tmp_path / "genome.fa"
    write_person(bam, genome, [(v, 1) for v in variants], Sequencing(20, error=0.005), rng)
    alleles = [("chr1", *normalise(v[1] + 1, *v[2:], lambda a, b: bases[a:b])) for v in variants]
    wider = [("chr1", a - rng.integers(200), b + rng.integers(200)) for a, b in exons[:-1]]
    targets = [("chr1", *exon) for exon in exons[1:]]
    source = count([bam], reference, wider, tmp_path, "wider")
    direct = count([bam], reference, targets, tmp_path, "direct")
    recut_store(source, read_header(source), list(lay_out(targets)), tmp_path / "cut.counts")

    found = np.array(
        assembled(alleles, [direct, tmp_path / "cut.counts"], reference, targets, tmp_path)
    )
    in_both = np.array([position < exons[-2, 1] + 50 for _, position, *_ in alleles])
    assert found[0, in_both, 0].sum() > 100 and found[1, ~in_both, 0].sum() > 30
    assert found[:, in_both, 1].tolist() == found[:, in_both, 0].tolist()
    assert not found[:, ~in_both, 1].any()
    with MatrixFile(tmp_path / "matrices.arrow") as file:
        for table in file.marks(slice(None)), file.phase():
            rows = np.column_stack([column for column in table if column is not table.person])
            assert (table.person == 1).sum() > 10
            expected = rows[(table.person == 0) & in_both[table.site]]
            assert sorted(rows[table.person == 1].tolist()) == sorted(expected.tolist())
