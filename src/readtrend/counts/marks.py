"""What a read may have or lack: the `MARKS`, by which artefacts differ from true alleles.

A *word* is an int64 of eight one-byte counters, so that one addition tallies a read with all its
marks. The first counts reads, the next six follow `MARKS`, and the last counts rejected bases.
"""

import numpy as np

from readtrend.compiled import kernel
from readtrend.counts.records import PAIRED, REVERSE, SECOND_OF_PAIR, Row

COUNTERS = 8
READ, ON_REVERSE, F2R1, AT_END, LOW_BASE, LOW_MAPPING, MISMATCHED, REJECTED = (
    1 << 8 * counter for counter in range(COUNTERS)
)
HALF_FULL = int(np.full(COUNTERS, 128, dtype=np.uint8).view(np.int64)[0])

END_BASES = 10
GOOD_BASE_QUALITY = 30
"""Nearly all of the wrong bases that pass the filter are of a lower quality."""
GOOD_MAPPING_QUALITY = 40
"""Below the best that bwa (60) and Bowtie 2 (42) give."""
MANY_MISMATCHES = 2
"""One other mismatch does not mark a read, since true variants often have a neighbour."""


@kernel
def read_word(read: Row) -> int:
    """A read, with those of its marks that its flag and mapping quality give."""
    flag: int = read.flag
    reverse = flag & REVERSE != 0
    f2r1 = (flag & PAIRED != 0) & (reverse != (flag & SECOND_OF_PAIR != 0))
    low_mapping: int = read.mapping_quality < GOOD_MAPPING_QUALITY
    return READ + reverse * ON_REVERSE + f2r1 * F2R1 + low_mapping * LOW_MAPPING


@kernel
def base_word(read: int, index: int, first: int, last: int, quality: int, min_quality: int) -> int:
    """One base of a read that is aligned from `first` up to `last`. Quality 0 is as if unread."""
    inner = np.uint64(max(last - first - 2 * END_BASES, 0))
    at_end = np.uint64(index - first - END_BASES) >= inner  # as all negative numbers are
    word = read + (AT_END if at_end else 0) + (LOW_BASE if quality < GOOD_BASE_QUALITY else 0)
    return word if quality >= min_quality else REJECTED if quality else 0
