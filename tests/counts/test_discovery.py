import numpy as np
import pandas as pd
import pytest
from pileups import count, regions_of, write_fasta

from readtrend.counts.block import Cells, Counts
from readtrend.counts.header import Filters, Header
from readtrend.counts.layout import BIN, lay_out
from readtrend.counts.store import write_store
from readtrend.variants import discover
from readtrend.variants.discover import discover_sites

GENOME = "ACGT" * 500
TARGETS = [("c", 0, 1500)]
T, DELETION = 3, -1


@pytest.fixture
def found(tmp_path):
    """Discover from people who are each a list of (0-based position, allele, reads, depth)."""

    def sites(people, regions=TARGETS):
        (block,) = lay_out(TARGETS)
        stores = [tmp_path / f"{number}.arrow" for number in range(len(people))]
        edges = np.zeros(block.size // BIN, dtype=int)
        for store, rows in zip(stores, people, strict=True):
            cells = Cells(*np.array(sorted(rows), dtype=int).reshape(-1, 4).T)
            counts = Counts(np.full(1500, 4), edges, edges, cells)
            write_store(store, [block], [counts], lambda: Header("", [], Filters(), {}))
        reference = write_fasta(tmp_path / "genome.fa", {"c": GENOME})
        table = discover_sites(stores, regions_of(regions), reference)
        return list(zip(table.pos, table.ref, table.alt, strict=True))

    return sites


def test_one_clear_carrier_is_enough_and_stray_reads_are_not(found):
    carrier = [(100, T, 2, 4), (200, T, 1, 2), (300, T, 3, 40), (400, T, 7, 40)]
    assert found([carrier, [], []]) == [(101, "A", "T"), (401, "A", "T")]


def test_weak_carriers_add_up_in_any_order_and_batches(found, monkeypatch):
    people = [[(100, T, 1, 2)]] * 4 + [[(200, T, 1, 2)]] + [[]] * 15
    assert found(people) == [(101, "A", "T")]
    monkeypatch.setattr(discover, "_PEOPLE_AT_ONCE", 3)
    assert found(people[::-1]) == [(101, "A", "T")]


def test_each_allele_of_a_position_is_a_site(found):
    people = [[(100, allele, 9, 20)] for allele in (1, T, -2, 0b1_11_10)]
    expected = [(101, "ACG", "A"), (101, "A", "C"), (101, "A", "T"), (101, "A", "ATG")]
    assert found(people) == expected


def test_a_person_with_many_wrong_indels_needs_more_reads_for_one(found):
    person = [(100, DELETION, 2, 4), (200, T, 2, 4), (300, DELETION, 7, 8)]
    noise = [(position, DELETION, 1, 4) for position in range(400, 1400, 40)]
    assert [pos for pos, *_ in found([person])] == [101, 201, 301]
    assert [pos for pos, *_ in found([person + noise])] == [201, 301]


def test_only_alleles_that_touch_a_region_are_given(found):
    person = [(96, -3, 9, 20), (96, -4, 9, 20), (99, 0, 9, 20), (109, T, 9, 20), (110, T, 9, 20)]
    assert found([person], [("c", 100, 110)]) == [(97, "ACGTA", "A"), (110, "C", "T")]
    assert found([person], [("elsewhere", 100, 110)]) == []
    assert found([[]]) == []


def test_real_reads_give_the_sites_that_gotcloud_called(shared_data, tmp_path):
    folder, targets = shared_data / "1kg-chr20", [("20", 20_000_000, 20_120_000)]
    files = pd.read_table(folder / "files.tsv").groupby("sample")["alignment"]
    stores = [
        count([folder / name for name in names], folder / "20.fa.gz", targets, tmp_path, sample)
        for sample, names in files
    ]
    sites = discover_sites(stores, regions_of(targets), folder / "20.fa.gz")
    called = pd.read_table(folder / "gotcloud.sites.vcf.gz", comment="#", header=None)
    passed = called[called[6] == "PASS"].rename(columns={1: "pos", 3: "ref", 4: "alt"})
    print(f"{len(passed.merge(sites))} of {len(passed)} PASS sites, among {len(sites)} discovered")
    assert len(passed.merge(sites)) >= 0.95 * len(passed) > 300
    assert len(sites) < 2 * len(called)
