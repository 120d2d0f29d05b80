"""The evidence of having no normal copy: homozygotes, hemizygotes and compound heterozygotes.

Each site's homozygotes have evidence of their own. A set's compound heterozygotes count as one
further site. A pair of alleles is seen only if both are, so its sensitivity is their product.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, triu

from readtrend.arrays import Bools, Floats, Ints, Phase, ranges, stack, sum_by, take
from readtrend.association.analysis import Analysis
from readtrend.association.scores import Scores, Sets, pool, score_sites
from readtrend.association.skat import SetTests
from readtrend.genotypes.beliefs import NEGLIGIBLE
from readtrend.genotypes.evidence import CARRIER, HOMOZYGOTE, Evidence, Signal

TOGETHER = 0.8
"""Two alleles are on one haplotype if this share of the rarer one's carriers show both."""
FEWEST_TOGETHER = 1.5
RECESSIVE_NOISE = 0.25
"""Wider, because false evidence of two alleles comes in lumps, with one true allele behind it."""


@dataclass(frozen=True)
class Recessive(Analysis):
    """The analysis in which a set's carriers are those whom its variants leave no normal copy."""

    phase: Phase

    @classmethod
    def of(cls, additive: Analysis, phase: Phase) -> Self:
        return cls(additive.method, additive.evidence, additive.null, additive.read, phase)

    def pooled(self, sets: Sets) -> Scores:
        signal, extended = biallelic(self.evidence, sets, self.phase, self.null.stratum)
        return pool(score_sites(signal, self.null), extended)._replace(noise=RECESSIVE_NOISE)

    def pooled_for_gene_sets(self, sets: Sets) -> tuple[Scores, Scores]:
        return (scores := self.pooled(sets)), scores

    def weighted(self, sets: Sets, weights: Floats) -> SetTests:
        """There are none: a compound heterozygote belongs to no one site."""
        return SetTests(*np.full((len(SetTests._fields), len(sets.size)), np.nan))


def biallelic(evidence: Evidence, sets: Sets, phase: Phase, stratum: Ints) -> tuple[Signal, Sets]:
    """The homozygotes' signal with a further site for each set, and the sets with that site."""
    n_sites, n_sets = len(evidence.sites.flipped), len(sets.size)
    compound = _compound(evidence, sets, phase, stratum)
    signal = stack([evidence.signal(HOMOZYGOTE), compound._replace(site=compound.site + n_sites)])
    label = np.concatenate([sets.of_member, np.arange(n_sets)])
    site = np.concatenate([sets.site, n_sites + np.arange(n_sets)])
    extended = Sets(sets.start + np.arange(n_sets + 1), site[np.argsort(label, kind="stable")])
    return signal, extended


def _compound(evidence: Evidence, sets: Sets, phase: Phase, stratum: Ints) -> Signal:
    """For each set, evidence multiplied over its pairs of alleles, less the pairs in cis."""
    size, n_people, n_members = np.bincount(stratum), len(stratum), len(sets.site)
    first, end = np.searchsorted(evidence.cells.site, [sets.site, sets.site + 1])
    member = np.repeat(np.arange(n_members), end - first)
    cells = take(evidence.cells, ranges(first, end - first))
    keys, row = np.unique(sets.of_member[member] * n_people + cells.person, return_inverse=True)
    value = (cells.value[:, CARRIER] - cells.value[:, HOMOZYGOTE]).astype(float)

    def matrix(values: Floats) -> csr_array:
        """People in sets, by members of sets."""
        return csr_array((values.astype(float), (row, member)), (len(keys), n_members))

    place = member * len(size) + stratum[cells.person]
    by_stratum = sum_by(place, value, n_members * len(size)).reshape(n_members, len(size))
    total = by_stratum.sum(axis=1, keepdims=True)
    position = sum_by(member, value * cells.position, n_members)[:, None] / (total + 1e-300)
    # With one copy, as males have of X, nobody can show a pair.
    diploid = evidence.sites.diploid[sets.site]
    low, high = evidence.sites.sensitivity[sets.site, 0].swapaxes(0, 1) * diploid
    sensitivity = (1 - position) * low + position * high

    pairs = triu(matrix(value).T @ matrix(value), 1)
    a, b, together = pairs.row, pairs.col, pairs.data
    cis = _on_one_fragment(sets.site[a], sets.site[b], phase)
    for one, other in (a, b), (b, a):
        if_linked = np.sum(by_stratum[one] * sensitivity[other], axis=1)
        # Most people carry a common allele anyway.
        telling = (together >= FEWEST_TOGETHER) & (total[other, 0] < n_people / 2)
        cis |= telling & (together >= TOGETHER * if_linked)
    in_cis = csr_array((np.ones(cis.sum()), (a[cis], b[cis])), (n_members, n_members))

    def of_people(values: csr_array) -> Floats:
        every = (values.sum(axis=1) ** 2 - (values * values).sum(axis=1)) / 2
        return np.asarray(every - (values @ in_cis * values).sum(axis=1)).clip(0)

    def of_sets(label: Ints, values: Floats) -> Floats:
        return np.column_stack([sum_by(label, each, len(sets.size)) for each in values.T])

    def if_independent(values: Floats) -> Floats:
        every = (of_sets(sets.of_member, values) ** 2 - of_sets(sets.of_member, values**2)) / 2
        return every - of_sets(sets.of_member[a[cis]], values[a[cis]] * values[b[cis]])

    def by_pairs(values: Floats) -> Floats:
        """Pairs count as often as they are seen, and as chance would have them."""
        products = (together * ~cis)[:, None] * values[a] * values[b]
        return of_sets(sets.of_member[a], products) + if_independent(total * values) / n_people

    baseline = evidence.sites.baseline[sets.site]
    baseline = baseline[:, CARRIER] - baseline[:, HOMOZYGOTE]
    # The baseline is left only what is false: the products in which a non-carrier has a part.
    false = (baseline - high * baseline.max(axis=1, keepdims=True)).clip(0)
    by_mistake = if_independent(by_stratum / size) - if_independent(by_stratum / size - false)
    seen = (by_pairs(sensitivity) / (by_pairs(np.ones_like(total)) + 1e-9)).clip(0, 1)

    own, person = np.divmod(keys, n_people)
    paired, reported = of_people(matrix(value)), of_people(matrix(cells.carrier - cells.homozygous))
    listed = np.maximum(paired, reported) > NEGLIGIBLE
    unlisted = sum_by(own * len(size) + stratum[person], paired * ~listed, seen.size)
    return Signal(
        site=own[listed].astype(np.int32),
        person=person[listed].astype(np.int32),
        value=paired[listed].astype(np.float32),
        position=np.zeros(listed.sum(), np.float32),
        reported=reported[listed],
        called=np.zeros(listed.sum(), bool),
        sensitivity=np.stack([seen, seen], axis=1),
        baseline=by_mistake - unlisted.reshape(seen.shape) / size,
        unlisted=np.zeros_like(seen),
    )


def _on_one_fragment(site: Ints, other: Ints, phase: Phase) -> Bools:
    """Whether anybody's fragments show the two alleles together more often than apart."""
    shown = take(phase, phase.together > phase.apart)
    pairs = np.minimum(site, other).astype(np.int64) << 32 | np.maximum(site, other)
    return np.isin(pairs, shown.site.astype(np.int64) << 32 | shown.other_site)
