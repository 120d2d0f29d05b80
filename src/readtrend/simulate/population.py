"""The variants of a whole exome, and who carries them, with no association."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.counts.alleles import BASES, decode_allele
from readtrend.simulate.genome import Genome, Variant

_BASES_PER_SITE = 12
_FREQUENCIES = 1e-4, 0.5
_INDELS = 0.05


class Population(NamedTuple):
    """The variants of one contig, at distinct and ascending positions."""

    position: Ints
    allele: Ints
    frequency: Floats

    def draw_carried(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The variants that one person carries, and the copies of each."""
        lot = rng.random(len(self.frequency), dtype=np.float32)
        carried = np.flatnonzero(lot < self.frequency * (2 - self.frequency))
        return carried, 1 + (lot[carried] < self.frequency[carried] ** 2)

    def variant(self, index: int, genome: Genome, contig: str) -> Variant:
        position, allele = int(self.position[index]), int(self.allele[index])
        bases = genome.contigs[contig][position : position + 1 - min(allele, 0)]
        return Variant(contig, position, *decode_allele(allele, bases))


def draw_population(genome: Genome, contig: str, rng: np.random.Generator) -> Population:
    """Draw variants so that a person carries about one in 1,500 bases, and most are very rare."""
    exonic = np.concatenate([np.arange(*exon) for exon in genome.exons(contig)])
    position = exonic[rng.random(len(exonic)) * _BASES_PER_SITE < 1]
    reference = genome.bases(contig)
    here = reference[position].astype(np.int64)
    allele = (here + rng.integers(1, len(BASES), len(position))) % len(BASES)

    # An indel that ends in another base than its anchor is left-aligned.
    length = rng.integers(1, 4, len(position))
    lot = rng.random(len(position)) / _INDELS
    insertion, deletion = (
        lot < 0.5,
        (lot >= 0.5) & (lot < 1) & (reference[position + length] != here),
    )
    allele = np.where(insertion, len(BASES) ** length + allele, np.where(deletion, -length, allele))

    rarest, commonest = np.power(_FREQUENCIES, -0.6)
    frequency = rng.uniform(commonest, rarest, len(position)) ** (-1 / 0.6)
    return Population(position, allele, frequency.astype(np.float32))
