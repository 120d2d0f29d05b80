import numpy as np

from readtrend.matrices.file import MAX_DEPTH, MatrixFile, write_matrices


def test_blocks_come_back_by_slices_and_by_scattered_rows(tmp_path):
    rng = np.random.default_rng(1)
    counts = rng.integers(300, size=(3, 500, 300))
    with write_matrices(tmp_path / "matrices.arrow", 500, 300) as writer:
        writer.write(*counts[:, :, :200])
        writer.write(*counts[:, 100:, 200:], first_site=100, first_person=200)
        assert not (tmp_path / "matrices.arrow").exists()
    counts[:, :100, 200:] = 0
    with MatrixFile(tmp_path / "matrices.arrow") as matrices:
        for rows in slice(90, 400), np.flatnonzero(rng.random(500) < 0.1), np.arange(0):
            np.testing.assert_equal([*matrices.reads(rows), matrices.other(rows)], counts[:, rows])


def test_counts_too_deep_for_the_file_keep_their_shares(tmp_path):
    with write_matrices(tmp_path / "matrices.arrow", 1, 2) as writer:
        writer.write(*np.array([[[100_000, 5]], [[200_000, 10]], [[0, 1]]], dtype=np.int32))
    with MatrixFile(tmp_path / "matrices.arrow") as matrices:
        alt, depth = matrices.reads(slice(None))
    assert (alt.tolist(), depth.tolist()) == ([[MAX_DEPTH // 2, 5]], [[MAX_DEPTH, 10]])
