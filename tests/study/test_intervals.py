import numpy as np
import pandas as pd
import pytest

from readtrend.formats.contigs import match_contigs
from readtrend.formats.intervals import IntervalIndex, merge_intervals


def random_intervals(rng, contigs):
    start = rng.integers(0, 200, rng.integers(0, 30))
    end = start + rng.integers(1, 30, len(start))
    return pd.DataFrame({"chrom": rng.choice(contigs, len(start)), "start": start, "end": end})


def bases(intervals):
    return [{(chrom, at) for at in range(start, end)} for chrom, start, end in intervals.to_numpy()]


@pytest.mark.parametrize("seed", range(25))
def test_overlaps_and_merges_agree_with_sets_of_bases(seed):
    rng = np.random.default_rng(seed)
    known, queries = random_intervals(rng, ["1", "2"]), random_intervals(rng, ["1", "2", "3"])
    expected = [
        (i, j) for i, a in enumerate(bases(queries)) for j, b in enumerate(bases(known)) if a & b
    ]
    assert sorted(zip(*IntervalIndex(known).overlaps(queries), strict=True)) == expected
    merged = bases(merge_intervals(known, ["chrom"]))
    assert sorted(base for part in merged for base in part) == sorted(set().union(*bases(known)))


def test_contig_spellings():
    names = ["chr20", "NC_000023.11", "chrM", "1", "chr1", "GL1"]
    assert match_contigs(names, ["1", "chr1", "20", "X", "MT"]) == {
        "chr20": "20",
        "NC_000023.11": "X",
        "chrM": "MT",
        "1": "1",
        "chr1": "chr1",
    }
