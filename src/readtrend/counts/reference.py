"""The reference genome, coded as BAM codes the bases of a read."""

import numpy as np
import pysam

from readtrend.arrays import Ints
from readtrend.counts.alleles import BASES
from readtrend.counts.layout import Stretch

UNKNOWN = 255
"""The code of any reference base but A, C, G and T. No base of a read equals it."""
BASE_OF_CODE = np.full(256, -1, dtype=np.int64)
"""0 to 3 for the codes of A, C, G and T, and -1 for the others."""
BASE_OF_CODE[[1, 2, 4, 8]] = range(4)

_CODE_OF_LETTER = bytes(
    1 << BASES.index(letter) if letter in BASES else UNKNOWN
    for letter in bytes(range(256)).upper().decode("latin-1")
)


def zone_bases(fasta: pysam.FastaFile, stretch: Stretch) -> Ints:
    """The code of the reference base at every offset of a stretch."""
    zones = zip(stretch.starts.tolist(), stretch.ends.tolist(), strict=True)
    letters = "".join(fasta.fetch(stretch.contig, a, b).ljust(b - a, "N") for a, b in zones)
    return np.frombuffer(letters.encode().translate(_CODE_OF_LETTER), dtype=np.uint8)
