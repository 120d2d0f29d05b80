"""Wrong reads that look like a heterozygote's, of the kinds that sequencing and alignment make."""

from typing import Literal, NamedTuple

import numpy as np

from readtrend.arrays import Ints
from readtrend.counts.records import DELETION, INSERTION, MATCH
from readtrend.simulate.genome import Variant, as_numbers
from readtrend.simulate.reads import AlignedReads

Kind = Literal["plain", "strand", "orientation", "read end", "paralogue", "low quality"]

_END_BASES = 8
_LOW_QUALITY = 21
_PARALOGUE_MAPPING_QUALITY = 24
_PARALOGUE_DIFFERENCES = np.array([-31, -13, 11, 29])
"""Where else a paralogue differs, from the site."""


class Artefact(NamedTuple):
    """An allele in reads of a person who lacks it. A plain indel in a repeat is stutter."""

    variant: Variant
    share: float
    """Of all reads at the site, as far as there are enough of the kind."""
    kind: Kind = "plain"


def spoil(
    reads: AlignedReads, artefact: Artefact, reference: str, rng: np.random.Generator
) -> None:
    """Write the artefact into some of the reads that have no gap."""
    (_, position, ref, alt), share, kind = artefact
    covering = (reads.start <= position) & (position < reads.end)
    rows = np.flatnonzero(covering & (reads.cigar[:, 1] == 0))
    from_end = np.minimum(position - reads.start[rows], reads.end[rows] - 1 - position)
    prone = {
        "strand": rows % 2 == 0,
        "orientation": reads.f2r1[rows],
        "read end": from_end < _END_BASES,
    }.get(kind, np.ones(len(rows), dtype=bool))
    lots = rng.random(len(reads.start) // 2)[rows // 2]
    rows = rows[prone & (lots * prone.sum() < share * len(rows))]
    index = position - reads.start[rows]
    if len(ref) != len(alt):
        for row, at in zip(rows.tolist(), index.tolist(), strict=True):
            _write_indel(reads, row, at + 1, artefact.variant, reference)
        return
    reads.bases[rows, index] = "ACGT".index(alt)
    if kind == "low quality":
        reads.quality[rows, index] = _LOW_QUALITY
    if kind == "paralogue":
        reads.mapping_quality[rows] = _PARALOGUE_MAPPING_QUALITY
        for distance in _PARALOGUE_DIFFERENCES.tolist():
            inside = (index + distance >= 0) & (index + distance < reads.bases.shape[1])
            other: Ints = (as_numbers(reference[position + distance]) + 1) % 4
            reads.bases[rows[inside], index[inside] + distance] = other


def _write_indel(reads: AlignedReads, row: int, head: int, indel: Variant, reference: str) -> None:
    length, inserted, deleted = reads.bases.shape[1], len(indel.alt) - 1, len(indel.ref) - 1
    tail, resumes = length - head - inserted, indel.position + 1 + deleted
    if tail > 0:
        reads.bases[row, head:] = as_numbers(indel.alt[1:] + reference[resumes : resumes + tail])
        gap = inserted << 4 | INSERTION if inserted else deleted << 4 | DELETION
        reads.cigar[row, :3] = head << 4 | MATCH, gap, tail << 4 | MATCH
        reads.end[row] = resumes + tail
