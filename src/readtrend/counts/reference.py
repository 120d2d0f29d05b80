"""The reference genome, coded as BAM codes the bases of a read."""

import hashlib
from collections.abc import Iterable
from itertools import groupby, repeat

import numpy as np
import pysam

from readtrend.arrays import Ints
from readtrend.counts.alleles import BASES
from readtrend.counts.layout import Stretch

UNKNOWN = 16
"""The code of any reference base but A, C, G and T. No base of a read shares a bit with it."""
SAME_AS_REFERENCE = 0
BASE_OF_CODE = np.full(256, -1, dtype=np.int64)
"""0 to 3 for the codes of A, C, G and T, and -1 for the others."""
BASE_OF_CODE[[1, 2, 4, 8]] = range(4)

_CODE_OF_LETTER = bytes(
    1 << BASES.index(letter) if letter in BASES else UNKNOWN
    for letter in bytes(range(256)).upper().decode("latin-1")
)


def zone_bases(fasta: pysam.FastaFile, stretch: Stretch) -> Ints:
    """The code of the reference base at every offset of a stretch."""
    zones = map(fasta.fetch, repeat(stretch.contig), stretch.starts.tolist(), stretch.ends.tolist())
    letters = "".join(zones).ljust(stretch.size, "N")  # The last may pass the contig's end.
    return np.frombuffer(letters.encode().translate(_CODE_OF_LETTER), dtype=np.uint8)


def pack_bases(bases: Ints) -> Ints:
    """Two bases a byte, as in BAM, and eight bytes to spare."""
    return np.append(bases[0::2] << 4 | bases[1::2] & 15, np.zeros(8, np.uint8))


def checksums(fasta: pysam.FastaFile, layout: Iterable[Stretch]) -> dict[str, str]:
    """Each contig's length, with a digest of the bases that its counts rest on."""
    found = {}
    for contig, blocks in groupby(layout, key=lambda block: block.contig):
        digest = hashlib.sha256(b"".join(zone_bases(fasta, block).data for block in blocks))
        found[contig] = f"{fasta.get_reference_length(contig)} bases, {digest.hexdigest()[:16]}"
    return found
