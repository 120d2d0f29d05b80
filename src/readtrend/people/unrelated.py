"""Choose the largest set of people among whom there is no related pair."""

import numpy as np
from scipy.sparse import csr_array

from readtrend.arrays import Bools, Floats, Ints, take
from readtrend.people.kinship import Pairs

LARGEST_SOLVED = 100
"""In a larger family, those with fewest relatives are taken one after another."""


def largest_unrelated_set(pairs: Pairs, among: Bools, case: Bools, depth: Floats) -> Bools:
    """Of sets of one size, that with most cases is taken, and then that with most depth."""
    pairs = take(pairs, among[pairs.person] & among[pairs.other])
    related, family = pairs.families(len(among))
    merit = np.column_stack([case, depth / (depth.max() + 1)])
    kept = among.copy()
    for label in np.unique(family[pairs.person]):
        members = np.flatnonzero(family == label)
        kept[members] = _best_of_family(related[members][:, members], merit[members])
    return kept


def _best_of_family(related: csr_array, merit: Floats) -> Bools:
    size = len(merit)
    # No number of cases outweighs one more person, and no depth one more case.
    worth = (size + 1) * (size + 1 + merit[:, 0]) + merit[:, 1]
    if related.nnz == size * (size - 1):
        return np.asarray(np.arange(size) == worth.argmax())
    if size > LARGEST_SOLVED:
        return _least_related_first(related, worth)
    from scipy.optimize import Bounds, LinearConstraint, milp  # Slow to import, and seldom needed.

    person, other = np.nonzero(np.triu(related.toarray()))
    one_of_each_pair = LinearConstraint(np.eye(size)[person] + np.eye(size)[other], ub=1)
    best = milp(
        -worth,
        integrality=np.ones(size, int),
        bounds=Bounds(0, 1),
        constraints=one_of_each_pair,
        options={"mip_rel_gap": 0},
    )
    return np.asarray(best.x) > 0.5


def _least_related_first(related: csr_array, worth: Floats) -> Bools:
    kept, waiting = np.zeros(len(worth), bool), np.ones(len(worth), bool)
    rank = np.diff(related.indptr) - worth / (worth.max() + 1)
    while waiting.any():
        best = np.where(waiting, rank, np.inf).argmin()
        relatives: Ints = related.indices[related.indptr[best] : related.indptr[best + 1]]
        gone = [best, *relatives[waiting[relatives]]]
        kept[best], waiting[gone] = True, False
        rank -= related[gone].sum(axis=0)
    return kept
