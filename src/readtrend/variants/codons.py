"""Substitutions in one codon that people carry together."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from readtrend.arrays import Ints, Phase, Reads, blocks, sum_by, take

_FEWEST_READS = 2
_LEAST_SHARE = 0.15
"""Of a person's reads. Fewer alternate ones are taken for errors."""


def companions(
    sites: pd.DataFrame, phase: Phase, read: Callable[[Ints], Reads], n_people: int
) -> dict[int, list[int]]:
    """For a substitution's row, the others within two bases that most of its reads show too.

    So a rare allele that arose beside a common one has it as companion, but not the reverse.
    """
    pos, gene = sites["pos"].to_numpy(), pd.factorize(sites["gene"])[0]
    single = (sites["ref"].str.len() + sites["alt"].str.len() == 2) & (sites["excluded"] == "")
    one, other = phase.site, phase.other_site
    close = np.isin(abs(pos[one] - pos[other]), (1, 2)) & (gene[one] == gene[other])
    close &= single.to_numpy()[one] & single.to_numpy()[other]
    phase = take(phase, close & (phase.together >= _FEWEST_READS))
    pairs, pair = np.unique([phase.site, phase.other_site], axis=1, return_inverse=True)
    together = sum_by(pair.ravel(), phase.together.astype(float))

    rows, carried = np.unique(pairs), np.zeros(len(sites))
    for block in blocks(len(rows), n_people) if len(rows) else []:
        alt, depth = read(rows[block])
        clear = (alt >= _FEWEST_READS) & (alt >= _LEAST_SHARE * depth)
        carried[rows[block]] = (alt * clear).sum(axis=1)
    found: dict[int, list[int]] = {}
    for own, companion in (pairs, pairs[::-1]):
        usual = together > carried[own] / 2
        for row, partner in zip(own[usual].tolist(), companion[usual].tolist(), strict=True):
            found.setdefault(row, []).append(partner)
    return found
