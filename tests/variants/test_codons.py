from functools import partial

import numpy as np
import pandas as pd

from readtrend.arrays import Phase, Reads, take
from readtrend.variants.codons import companions


def test_a_rare_allele_goes_with_a_common_neighbour_but_not_the_reverse():
    sites = pd.DataFrame({"pos": [5, 6, 9], "ref": "A", "alt": "C", "gene": "G", "excluded": ""})
    # Stray reads in many people must not outweigh the one carrier.
    alt = np.array([[30, 15, 15, *[0] * 50], [15, 0, 0, *[1] * 50], [15, *[0] * 52]])
    phase = Phase(*np.array([(0, 0, 1, 15, 15), (0, 1, 2, 15, 0)]).T)
    read = partial(take, Reads(alt, np.full(alt.shape, 30)))
    assert companions(sites, phase, read, alt.shape[1]) == {1: [0]}
