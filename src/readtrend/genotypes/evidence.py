"""Sparse genotype evidence: all that any test of any trait needs to know of the reads.

A posterior c moves from its prior q by the sensitivity S for each true carrier:

    E[c - q] = S (pi - q),      where pi is the true share of carriers.

Possible carriers are listed one by one. Of everybody else, each stratum keeps S and the mean of
q - c, its baseline. Listed evidence less the baseline so has expectation S (pi - q).

A score takes both times a gain, which is above 1 where a site is in doubt. It makes the variance
that a carrier adds equal to its mean, as it is under a fair prior.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from readtrend.arrays import Bools, Floats, Ints, ranges, stack
from readtrend.genotypes.artefacts import NAMES

CARRIER, ALLELES, HOMOZYGOTE = range(3)
"""Ways to code a genotype: any minor allele, their number, and no other allele."""


class Sites(NamedTuple):
    """A row for each site. Where the last axis is strata, it holds means over their people."""

    flipped: Bools
    """The reference allele is the minor one."""
    frequency: Floats
    """Posterior expectation of the minor allele's."""
    chromosomes: Floats
    diploid: Bools
    """Sites by strata."""
    depth: Floats
    """Sites by strata."""
    error: Floats
    """Sites by strata."""
    unlisted: Floats
    """Sites by strata: the reported chance of being a carrier who is not among the cells."""
    sensitivity: Floats
    """Sites by (carrier, homozygote) by the site's (lowest, highest) prior by strata."""
    gain: Floats
    """Sites by those priors by strata: what a carrier's evidence is multiplied by in a score."""
    baseline: Floats
    """Sites by codings by strata."""
    artefact: Ints
    """The likeliest one, in the batch that most likely has any."""
    artefact_probability: Floats
    """That this batch has any."""
    converged: Bools

    def artefact_names(self) -> NDArray[np.object_]:
        """In words, where an artefact is likelier than not, and otherwise empty."""
        likely = self.artefact_probability > 0.5
        return np.array(["", *NAMES], object).take((self.artefact + 1) * likely)


class Cells(NamedTuple):
    """Possible carriers, by site and person."""

    site: Ints
    person: Ints
    value: Floats
    """Cells by codings: the expectation under the prior that the tests use."""
    position: Floats
    """Where that prior lies between the site's lowest and highest, from 0 to 1."""
    gain: Floats
    carrier: Floats
    """P(carrier), as it is reported."""
    homozygous: Floats
    """P(no other allele), as it is reported."""
    called: Bools
    """A carrier by hard calls."""
    minor: Ints
    depth: Ints
    """Reads, scaled down where they are more than the read model takes."""


class Signal(NamedTuple):
    """The evidence under one coding."""

    site: Ints
    person: Ints
    value: Floats
    position: Floats
    reported: Floats
    called: Bools
    sensitivity: Floats
    """Sites by (lowest, highest) prior by strata."""
    baseline: Floats
    unlisted: Floats


class Evidence(NamedTuple):
    """Of some sites."""

    sites: Sites
    cells: Cells

    def signal(self, coding: int) -> Signal:
        """The evidence of being a carrier, of the number of alleles, or of being a homozygote."""
        sites, cells, recessive = self.sites, self.cells, coding == HOMOZYGOTE
        gain, of_cell = (each.gain ** (not recessive) for each in (sites, cells))
        return Signal(
            cells.site,
            cells.person,
            cells.value[:, coding] * of_cell,
            cells.position,
            cells.homozygous if recessive else cells.carrier,
            cells.called & (not recessive),
            sites.sensitivity[:, int(recessive)] * gain,
            sites.baseline[:, coding] * gain[:, 1],
            sites.unlisted * (not recessive),
        )

    def of_sites(self, chosen: Bools) -> "Evidence":
        """The evidence of the chosen sites alone."""
        rows = np.flatnonzero(chosen).astype(self.cells.site.dtype)
        first, end = np.searchsorted(self.cells.site, [rows, rows + 1])
        site = np.repeat(np.arange(len(rows), dtype=np.int32), end - first)
        kept = ranges(first, end - first)
        cells = Cells._make([site, *(column.take(kept, axis=0) for column in self.cells[1:])])
        return Evidence(Sites._make(column.take(rows, axis=0) for column in self.sites), cells)

    def rare_enough(self, max_maf: Floats | float, max_mac: float | None = None) -> Bools:
        return rare_enough(self.sites.frequency, self.sites.chromosomes, max_maf, max_mac)

    @classmethod
    def join(cls, parts: list["Evidence"]) -> "Evidence":
        """The evidence of consecutive blocks of sites."""
        offsets = np.cumsum([0] + [len(part.sites.flipped) for part in parts], dtype=np.int32)
        cells = [
            part.cells._replace(site=part.cells.site + offset)
            for part, offset in zip(parts, offsets[:-1], strict=True)
        ]
        return cls(stack([part.sites for part in parts]), stack(cells))


def rare_enough(
    frequency: Floats, chromosomes: Floats, max_maf: Floats | float, max_mac: float | None
) -> Bools:
    """Which sites pass the caps, as estimated or by their nearest whole count of alleles."""
    alleles = np.minimum(frequency, 1 - frequency) * chromosomes
    most = np.minimum(max_maf * chromosomes, max_mac or np.inf)
    passed: Bools = np.minimum(alleles, alleles.round()) <= most + 1e-9
    return passed
