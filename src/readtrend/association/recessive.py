"""The evidence of having no normal copy: homozygotes, hemizygotes and compound heterozygotes.

Each site's homozygotes have evidence of their own. A set's compound heterozygotes count as one
further site. A pair of alleles is seen only if both are, so its sensitivity is their product.
"""

import numpy as np
from scipy.sparse import csc_array

from readtrend.arrays import Bools, Floats, Ints, Phase, sum_by
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Sets
from readtrend.genotypes.beliefs import NEGLIGIBLE
from readtrend.genotypes.evidence import CARRIER, HOMOZYGOTE, Evidence, Signal

TOGETHER = 0.8
"""Two alleles are on one haplotype if this share of the rarer one's carriers show both."""
FEWEST_TOGETHER = 1.5
INBREEDING_Z = 4.0
INBREEDING_GAP = 0.005
"""A smaller difference in inbreeding is less than the error that unequal depths leave in it."""


def goes_with_inbreeding(inbreeding: Floats, null: NullModel) -> bool:
    """Whether it differs between the arms, or over a standard deviation of the trait."""
    known = np.isfinite(inbreeding) & null.present
    if not known.any():
        return False
    values = np.where(known, inbreeding, inbreeding[known].mean())
    values -= null.covariates @ ((null.variance * values) @ null.covariates)
    score, variance = null.residual @ values, null.residual**2 @ values**2
    return bool(
        score**2 > max(INBREEDING_Z**2 * variance, (INBREEDING_GAP * null.variance.sum()) ** 2)
    )


def biallelic(evidence: Evidence, sets: Sets, phase: Phase, stratum: Ints) -> tuple[Signal, Sets]:
    """The homozygotes' signal with a further site for each set, and the sets with that site."""
    n_sites, n_sets = len(evidence.sites.flipped), len(sets.size)
    cells = evidence.cells

    def matrix(values: Floats) -> csc_array:
        return csc_array((values, (cells.person, cells.site)), (len(stratum), n_sites))

    heterozygous = matrix(cells.value[:, CARRIER] - cells.value[:, HOMOZYGOTE])
    reported = matrix(cells.carrier - cells.homozygous)
    weight = cells.value[:, CARRIER].astype(float) + 1e-12
    position = sum_by(cells.site, weight * cells.position, n_sites)
    position = (position / (sum_by(cells.site, weight, n_sites) + 1e-300))[:, None]
    low, high = evidence.sites.sensitivity[:, 0].swapaxes(0, 1)
    sensitivity = (1 - position) * low + position * high
    baseline = evidence.sites.baseline[:, CARRIER] - evidence.sites.baseline[:, HOMOZYGOTE]
    shown = phase.together > phase.apart
    linked = csc_array((shown[shown], (phase.site[shown], phase.other_site[shown])), (n_sites,) * 2)

    parts = [evidence.signal(HOMOZYGOTE)]
    for number in range(n_sets):
        own = sets.members(number)
        on_fragments = linked[:, own][own].toarray()
        found = _compound(
            heterozygous[:, own],
            reported[:, own],
            sensitivity[own],
            baseline[own],
            on_fragments | on_fragments.T,
            stratum,
        )
        parts.append(found._replace(site=found.site + n_sites + number))
    label = np.concatenate([sets.of_member, np.arange(n_sets)])
    site = np.concatenate([sets.site, n_sites + np.arange(n_sets)])
    extended = Sets(sets.start + np.arange(n_sets + 1), site[np.argsort(label, kind="stable")])
    return Signal(*map(np.concatenate, zip(*parts, strict=True))), extended


def _compound(
    heterozygous: csc_array,
    reported: csc_array,
    sensitivity: Floats,
    baseline: Floats,
    on_fragments: Bools,
    stratum: Ints,
) -> Signal:
    """One site, whose evidence is the sum over pairs of alleles that may be in trans."""
    size = np.bincount(stratum)
    together = (heterozygous.T @ heterozygous).toarray()
    by_stratum = heterozygous.T @ np.eye(len(size))[stratum]
    total = by_stratum.sum(axis=1)
    if_linked = by_stratum @ sensitivity.T
    in_cis = together >= np.maximum(TOGETHER * if_linked, FEWEST_TOGETHER)
    in_cis &= total < len(stratum) / 2  # Most people carry a common allele anyway.
    trans = ~(in_cis | in_cis.T | on_fragments | np.eye(len(total), dtype=bool))

    def pairs(values: csc_array) -> Floats:
        people = np.unique(values.indices)
        dense, sums = values[people].toarray(), np.zeros(len(stratum), np.float32)
        sums[people] = np.sum(dense @ trans * dense, axis=1) / 2
        return sums

    value, posterior = pairs(heterozygous), pairs(reported)
    listed = np.maximum(value, posterior) > NEGLIGIBLE
    surplus = (total - baseline @ size) / (sensitivity @ size + 1e-9)
    expected = baseline + sensitivity * surplus[:, None]
    by_chance = np.sum(trans @ expected * expected, axis=0) / 2
    weights = trans * (together + np.outer(total, total) / len(stratum))
    seen = np.sum(weights @ sensitivity * sensitivity, axis=0) / (weights.sum() + 1e-300)
    person = np.flatnonzero(listed)
    return Signal(
        site=np.zeros(len(person), np.int32),
        person=person.astype(np.int32),
        value=value[person],
        position=np.zeros(len(person), np.float32),
        reported=posterior[person],
        called=np.zeros(len(person), bool),
        sensitivity=np.tile(seen, (1, 2, 1)),
        baseline=(by_chance - sum_by(stratum, value * ~listed) / size)[None],
        unlisted=np.zeros((1, len(size))),
    )
