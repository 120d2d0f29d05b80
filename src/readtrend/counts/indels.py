"""Which reads say something about an indel.

An indel in a repeat could lie anywhere along it. A read that ends inside the repeat fits both
alleles, and one that ends soon after a long indel is clipped by the aligner if it has the indel.
So a read without the indel counts only if it spans a window that holds the repeat and a margin,
and a read with it only if it has as many of its own bases there. Both alleles then give reads at
the same rate, whatever the read length: depth says nothing of the genotype, as the model assumes.
"""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.layout import BIN, Stretch
from readtrend.counts.reference import BASE_OF_CODE

WINDOW_FLANK = 3
"""The least margin of a window, before it is widened to whole bins."""


@kernel
def inserted_bases(allele: int) -> int:
    length = 0
    while allele > 3:
        allele >>= 2
        length += 1
    return length


@kernel
def left_align(bases: Ints, zone_start: int, anchor: int, allele: int) -> tuple[int, int]:
    """Slide an indel as far left as the repeat and its zone allow."""
    length = inserted_bases(allele)
    while anchor > zone_start and BASE_OF_CODE[bases[anchor]] >= 0:
        last = BASE_OF_CODE[bases[anchor - allele]] if allele < 0 else allele & 3
        if BASE_OF_CODE[bases[anchor]] != last:
            break
        if allele > 0:
            lead = 1 << 2 * length
            allele = lead | last << 2 * (length - 1) | (allele - lead) >> 2
        anchor -= 1
    return anchor, allele


@kernel
def repeat_end(bases: Ints, zone_end: int, anchor: int, allele: int) -> int:
    """The first offset after a left-aligned indel at which the two alleles differ."""
    length = inserted_bases(allele)
    end = anchor + 1 + max(-allele, 0)
    while end < zone_end:
        if allele < 0:
            expected = BASE_OF_CODE[bases[end + allele]]
        else:
            expected = allele >> 2 * (length - 1 - (end - anchor - 1) % length) & 3
        if BASE_OF_CODE[bases[end]] != expected:
            break
        end += 1
    return end


@kernel
def window(
    bases: Ints, zone_start: int, zone_end: int, anchor: int, allele: int
) -> tuple[int, int]:
    """The first and last bin that a read must span to count against a left-aligned indel.

    To open a gap of k bases an aligner needs about k more on each side, and an insertion takes up
    k bases of the read itself. The margin leaves room for both.
    """
    margin = WINDOW_FLANK + (-allele // 2 if allele < 0 else 3 * inserted_bases(allele) // 2)
    start = max(anchor + 1 - margin, zone_start)
    end = min(repeat_end(bases, zone_end, anchor, allele) + margin, zone_end)
    return start // BIN, (end - 1) // BIN


def windows(stretch: Stretch, bases: Ints, anchors: Ints, alleles: Ints) -> Ints:
    """The first and last bin of each indel's window, as two rows."""
    zones = stretch.zone_of(anchors)
    indels = np.column_stack([stretch.offsets[zones], stretch.offsets[zones + 1], anchors, alleles])
    return _windows(bases, indels)


@kernel
def _windows(bases: Ints, indels: Ints) -> Ints:
    bins = np.empty((2, len(indels)), dtype=np.int64)
    for i in range(len(indels)):
        bins[0, i], bins[1, i] = window(
            bases, indels[i, 0], indels[i, 1], indels[i, 2], indels[i, 3]
        )
    return bins


def spanning(opened: Ints, closed: Ints, bins: Ints) -> Ints:
    """How many fragments span each window."""
    fragments: Ints = np.maximum(opened[bins[0]] - closed[bins[1]], 0)
    return fragments
