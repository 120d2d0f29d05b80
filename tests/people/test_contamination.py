import numpy as np
import pandas as pd
import pytest
from populations import World, alternating, genotypes, left_out, surveyed

from readtrend.arrays import Reads
from readtrend.simulate.kit import contaminate


def test_contamination_is_found_at_any_depth_in_a_mixed_cohort():
    world, case = World(n_sites=6000), alternating(100)
    share = np.r_[0.06, 0.03, 0.25, 0.25, np.zeros(96)]
    mixed = contaminate(genotypes(world.people(30, 70)), share, np.arange(100) // 2 + 10)
    reads = world.reads(mixed, case)
    found = surveyed(reads, case)
    assert found.contamination == pytest.approx(share, abs=0.02, rel=0.3)
    assert left_out(found) == {2: "contaminated", 3: "contaminated"}
    assert surveyed(reads, case, max_contamination=1, drop_relatives=False).kept.all()


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_real_mixtures(shared_data, share):
    table = pd.read_table(
        shared_data / f"contamination/mixture-{share}.tsv.gz", skiprows=1, dtype=str
    )
    table = table[table["contig"].str.isdigit()].astype(float)[::2]
    world, case = World(), alternating(61)
    strangers = world.rng.binomial(2, table[["allele_frequency"]], (len(table), 61))
    alt, depth = world.reads(strangers, case)
    alt[:, 1], depth[:, 1] = table["alt_count"], table["alt_count"] + table["ref_count"]
    found = surveyed(Reads(alt, depth), case).contamination
    assert found[1] == pytest.approx(share, abs=0.015)
    assert found[3::2].max() < 0.01
