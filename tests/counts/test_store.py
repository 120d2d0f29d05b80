import hashlib

import numpy as np
import pyarrow as pa
import pytest

from readtrend.counts import container, store
from readtrend.counts.container import content_digest
from readtrend.counts.gather import read_manifest, write_manifest
from readtrend.counts.layout import lay_out
from readtrend.counts.packing import pack, pack_depth, unpack, unpack_depth
from readtrend.counts.store import Cells, Counts, Stores, write_store
from readtrend.errors import InputError

LAYOUT = list(lay_out([("chr1", 2, 7)]))
COUNTS = Counts(
    depth=np.array([3, 4, 4, 300, 299]),
    opened=np.array([3, 4, 4, 4, 4, 4]),
    closed=np.array([0, 0, 1, 4, 4, 4]),
    cells=Cells(*np.array([[3, 5], [2, -2], [1, 70], [4, 150]])),
)


@pytest.fixture
def path(tmp_path):
    write_store(tmp_path / "person.arrow", LAYOUT, [COUNTS])
    return tmp_path / "person.arrow"


def test_the_format_is_as_documented(path):
    """If this has to change, so has the version, and docs/counting.md."""
    table = pa.ipc.open_file(path).read_all()
    assert table.schema.metadata[b"readtrend counts version"] == b"1"
    row = {
        "contig": b"chr1",
        "targets": bytes([4, 10]),
        "depth_steps": bytes([0x8A, 0xF7, 0x06]),
        "depth_jumps": bytes([0xD0, 0x04]),
        "edges": bytes([6, 2, 0, 0, 0, 0, 7, 0, 2, 6, 0, 0]),
        "cells": bytes([6, 4, 4, 3, 2, 0x8C, 0x01, 8, 0xAC, 0x02]),
    }
    layout = b"chr1" + np.array([2, 7], dtype="<i8").tobytes()
    digest = hashlib.sha256(layout + b"".join(row.values())).hexdigest()
    assert table.to_pylist() == [{"digest": digest.encode(), **row}]
    assert content_digest(path) == digest


def test_counts_come_back_as_written(path):
    stores = Stores([path])
    assert stores.layout[0].targets.tolist() == [[2, 7]]
    np.testing.assert_equal(list(stores.counts(0, [0])), [COUNTS])


@pytest.mark.parametrize("bits", [2, 5, 20, 62])
def test_packing_loses_nothing(bits):
    values = np.random.default_rng(bits).integers(-(2**bits), 2**bits, size=1001)
    for as_steps in (True, False):
        assert unpack(pack(values, as_steps), as_steps).tolist() == values.tolist()
    depth = (values % 2**31 % 2**bits).astype(np.int32)
    assert unpack_depth(*pack_depth(depth))[:1001].tolist() == depth.tolist()


def test_a_failed_count_leaves_the_earlier_store(path):
    def disk_fills():
        yield COUNTS
        raise OSError("No space left on device")

    before = path.read_bytes()
    with pytest.raises(OSError, match="No space"):
        write_store(path, LAYOUT * 2, disk_fills())
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_store_of_another_version_is_refused(path, monkeypatch):
    monkeypatch.setattr(store, "FORMAT", {container.VERSION: b"99"})
    write_store(path, LAYOUT, [COUNTS])
    with pytest.raises(InputError, match="has format version 99"):
        Stores([path])


def test_a_cut_store_is_refused(path):
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a readable store"):
        Stores([path])


def test_a_store_of_other_targets_is_refused(path, tmp_path):
    write_store(tmp_path / "other.arrow", list(lay_out([("chr1", 3, 8)])), [COUNTS])
    with pytest.raises(InputError, match="counted on other genes"):
        list(Stores([path, tmp_path / "other.arrow"]).cells(1, [0]))


def test_the_manifest_changes_with_the_counts(path, tmp_path):
    manifest = tmp_path / "manifest.json"
    write_manifest({"007": path}, manifest)
    before = manifest.read_text()
    write_store(path, LAYOUT, [COUNTS._replace(depth=COUNTS.depth + 1)])
    write_manifest({"007": path}, manifest)
    assert manifest.read_text() != before
    assert read_manifest(manifest) == {"007": path}
