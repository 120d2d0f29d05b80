from itertools import product

import numpy as np
import pandas as pd
import pytest

from readtrend.arrays import MARKS, Marks, Phase, take
from readtrend.matrices.coverage import coverage_table, covered_share
from readtrend.matrices.file import MatrixFile
from readtrend.matrices.layout import BAND_SITES, MAX_DEPTH, Shown
from readtrend.matrices.writer import write_matrices


@pytest.mark.parametrize("people", [None, np.array([1, 2, 19, 20, 28])])
def test_what_is_written_by_people_comes_back_by_sites(tmp_path, people):
    rng, path = np.random.default_rng(1), tmp_path / "matrices.arrow"
    counts = rng.integers(200, size=(3, 600, 30))
    counts[::2] *= rng.random((2, 600, 30)) < 0.1
    counts[:, 300, 25] = 300, 1000, 256  # One tile needs both bytes.
    shown = Shown.among(np.arange(600), *counts[::2])
    site, person = np.nonzero(rng.random((600, 30)) < 0.03)
    marks = Marks(site, person, *rng.integers(300, size=(2, len(site), len(MARKS))))
    phase = Phase(person, site, site + 1, *rng.integers(9, size=(2, len(site))))

    def of(cells, people):
        return take(cells, np.isin(cells.person, people))

    with write_matrices(path, 600, 30) as writer:
        for run, start in product([range(20), range(20, 30)], range(0, 600, BAND_SITES)):
            band = np.arange(600)[start : start + BAND_SITES]
            tables = (of(take(c, np.isin(c.site, band)), run) for c in (shown, marks, phase))
            by_person = (take(cells, np.argsort(cells.person)) for cells in tables)
            writer.write_tile(run[0], band, counts[1][band][:, run], *by_person)
        assert not path.exists()
    columns = np.arange(30) if people is None else people
    with MatrixFile(path, people) as file:
        for rows in slice(90, 400), np.flatnonzero(rng.random(600) < 0.1), np.arange(0):
            np.testing.assert_equal(file.counts(rows), counts[:, rows][:, :, columns])
            wanted, found = np.arange(600)[rows], file.marks(rows)
            found = found._replace(site=wanted[found.site], person=columns[found.person])
            np.testing.assert_equal(found, of(take(marks, np.isin(site, wanted)), columns))
        np.testing.assert_equal(file.totals(), counts[:2].sum(axis=2))
        found = file.phase()
        np.testing.assert_equal(found._replace(person=columns[found.person]), of(phase, columns))


def test_where_the_reference_is_rare_other_alternates_do_not_pass_for_it(tmp_path):
    # Of three people, the first has two alternates, and the last one has the reference.
    common, rare, depth = np.array([[15, 30, 14], [15, 0, 0], [30, 30, 30]])
    with write_matrices(tmp_path / "matrices.arrow", 2, 3) as writer:
        writer.write(np.array([common, rare]), np.array([depth, depth]), np.array([rare, common]))
    with MatrixFile(tmp_path / "matrices.arrow") as file:
        alt, depth = file.reads(slice(None))
    assert ((depth - alt)[0].tolist(), alt[1].tolist()) == ([0, 0, 16], [15, 0, 0])


def test_a_shard_may_have_no_sites(tmp_path):
    with write_matrices(tmp_path / "matrices.arrow", 0, 2) as writer:
        writer.write(*np.zeros((3, 0, 2), dtype=int))
    with MatrixFile(tmp_path / "matrices.arrow") as file:
        assert file.reads(slice(None)).alt.shape == (0, 2)
        assert file.marks(slice(None)).alt.shape == (0, len(MARKS))
        assert not len(file.phase().site)


def test_counts_too_deep_for_the_file_keep_their_shares(tmp_path):
    marks = Marks(np.array([0]), np.array([0]), *np.full((2, 1, len(MARKS)), 50_000))
    alt, depth, other = np.array([[[100_000, 5]], [[200_000, 10]], [[0, 1]]], np.int32)
    with write_matrices(tmp_path / "matrices.arrow", 1, 2) as writer:
        writer.write_tile(0, np.arange(1), depth, Shown.among(np.arange(1), alt, other), marks)
    with MatrixFile(tmp_path / "matrices.arrow") as file:
        alt, depth = file.reads(slice(None))
        assert file.marks(slice(None)).alt[0, 0] == MAX_DEPTH // 4
    assert (alt.tolist(), depth.tolist()) == ([[MAX_DEPTH // 2, 5]], [[MAX_DEPTH, 10]])


def test_coverage_of_any_people_comes_from_that_of_their_batches():
    coverage = coverage_table(pd.DataFrame([[1, 0.2]], ["B"]), pd.Series(["A", "B"]), ["x", "y"])
    np.testing.assert_allclose(covered_share(coverage, pd.Series(list("xyyy"))), [np.nan, 0.4])
