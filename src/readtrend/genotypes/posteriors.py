"""Genotype posteriors of a block of fitted sites (A17, A18)."""

from dataclasses import dataclass

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.genotypes.beliefs import FittedSites


@dataclass(frozen=True)
class Posteriors:
    """Held once for each pattern of reads; the properties are sites by people."""

    pattern: Ints
    of_pattern: Floats
    carrier_of_pattern: Floats

    @property
    def genotypes(self) -> Floats:
        """P(0, 1, 2 alternate alleles) along a third axis. One chromosome counts as two."""
        return self.of_pattern[self.pattern]

    @property
    def dosage(self) -> Floats:
        """Expected number of alternate alleles."""
        dosage: Floats = self.of_pattern @ np.arange(3.0)
        return dosage[self.pattern]

    @property
    def carrier(self) -> Floats:
        """P(carries the minor allele)."""
        return self.carrier_of_pattern[self.pattern]


def posteriors(fitted: FittedSites) -> Posteriors:
    """Use the null fit's pooled frequencies: those of either arm would contain the phenotype."""
    patterns, minor = fitted.patterns, fitted.reported
    return Posteriors(
        pattern=patterns.of_cell,
        of_pattern=np.where(fitted.fit.flipped[patterns.site, None], minor[:, ::-1], minor),
        carrier_of_pattern=minor[:, 1] + minor[:, 2],
    )
