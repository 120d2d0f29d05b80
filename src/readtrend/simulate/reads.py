"""Sequence a person: paired reads of their two haplotypes, already aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Ints
from readtrend.counts.records import DELETION, INSERTION, MATCH, SOFT_CLIP
from readtrend.simulate.genome import Variant, as_numbers

_CAPTURE_OVERLAP = 20


@dataclass(frozen=True)
class Sequencing:
    """How a person is sequenced."""

    depth: float = 30.0
    """Mean reads over the middle of a target, overlapping mates counted twice."""
    read_length: int = 100
    fragment_length: int = 250
    error: float = 0.0
    """Chance of a wrong base, beyond the chance that its quality admits."""


class AlignedReads(NamedTuple):
    """Reads, a row each. The mate of read i is read i ^ 1, and even reads are on the left."""

    start: Ints
    end: Ints
    bases: Ints
    """0 to 3 for A, C, G and T."""
    quality: Ints
    cigar: Ints
    """Operations as BAM codes them, padded with zeros."""
    mapping_quality: Ints
    f2r1: Bools
    """Whether the left mate was sequenced second."""


def sequence_contig(
    reference: str,
    targets: Ints,
    genotypes: Sequence[tuple[Variant, int]],
    sequencing: Sequencing,
    rng: np.random.Generator,
) -> AlignedReads:
    """Draw the reads of fragments that overlap the targets, given the copies of each variant."""
    first_copy = rng.integers(2, size=len(genotypes))
    haplotypes = [
        _haplotype(
            reference,
            [v for (v, n), on in zip(genotypes, first_copy, strict=True) if n > (on != copy)],
        )
        for copy in range(2)
    ]
    length = sequencing.read_length
    starts = [_draw_starts(origin, targets, sequencing, rng) for _, origin in haplotypes]
    first = np.concatenate([starts[0], starts[1] + len(haplotypes[0][0])])
    sequence, origin = (np.concatenate(parts) for parts in zip(*haplotypes, strict=True))
    bases = np.lib.stride_tricks.sliding_window_view(sequence, length)[first]
    quality = _miscall(bases, sequencing.error, rng)
    start, end, cigar = _align(origin, first, length)
    mapping_quality, f2r1 = np.full(len(first), 60), np.arange(len(first)) // 2 % 2 == 1
    return AlignedReads(start, end, bases, quality, cigar, mapping_quality, f2r1)


def _haplotype(reference: str, variants: list[Variant]) -> tuple[Ints, Ints]:
    """The bases, and the reference position of each. An inserted base repeats the one before."""
    parts, origins, done = [], [], 0
    for _, position, ref, alt in sorted(variants):
        if position >= done:
            parts += [reference[done:position], alt]
            origins += [np.arange(done, position), np.full(len(alt), position)]
            done = position + len(ref)
    origin = np.concatenate([*origins, np.arange(done, len(reference))], dtype=np.int32)
    return as_numbers("".join([*parts, reference[done:]])), origin


def _draw_starts(
    origin: Ints, targets: Ints, sequencing: Sequencing, rng: np.random.Generator
) -> Ints:
    """Where on one haplotype each read starts, mate after mate."""
    length, typical = sequencing.read_length, sequencing.fragment_length
    left, right = np.searchsorted(origin, targets.T.astype(np.int32))
    reach = typical // 2 - _CAPTURE_OVERLAP + typical // 5
    left, right = left - reach, right + reach
    left[1:] = np.maximum(left[1:], right[:-1])
    counts = rng.poisson((right - left) * sequencing.depth / (4 * length))
    middle = rng.integers(np.repeat(left, counts), np.repeat(right, counts))
    size = rng.normal(typical, typical / 5, len(middle)).clip(length, 2 * typical).astype(int)
    starts = np.column_stack([middle - size // 2, middle - size // 2 + size - length])
    whole = np.flatnonzero((starts[:, 0] > 0) & (starts[:, 1] + length <= len(origin)))
    return starts.take(whole, axis=0).ravel()


@cache
def _quality_table(length: int) -> Ints:
    """256 equally likely qualities for each cycle: mostly 30 to 40, and worse towards the end."""
    quantiles = -np.log((np.arange(256) + 0.5) / 256)
    return (40.5 - np.linspace(2.5, 7, length)[:, None] * quantiles).clip(2).astype(np.uint8)


def _miscall(bases: Ints, error: float, rng: np.random.Generator) -> Ints:
    """Draw base qualities, and change as many bases as they and the further error call for."""
    length = bases.shape[1]
    table = _quality_table(length)
    lot = rng.integers(256, size=bases.shape, dtype=np.uint8)
    quality = table.ravel().take(lot + 256 * np.arange(length, dtype=np.int32))
    quality[1::2] = quality[1::2, ::-1]
    chance = (10 ** (-np.arange(256) / 10) + error).clip(max=0.75)
    threshold = np.rint(chance * 2**16).astype(np.uint16)
    wrong = np.flatnonzero(
        rng.integers(2**16, size=bases.shape, dtype=np.uint16) < threshold.take(quality)
    )
    bases.flat[wrong] = (bases.flat[wrong] + rng.integers(1, 4, len(wrong))) % 4
    return quality


def _align(origin: Ints, first: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """The start, end and CIGAR of reads, from the reference positions of their bases."""
    steps = np.diff(origin, prepend=-1)
    gaps = np.flatnonzero(steps != 1)
    gapped = np.flatnonzero(np.searchsorted(gaps, first) < np.searchsorted(gaps, first + length))
    cigars = [_cigar(steps[at : at + length].tolist()) for at in first[gapped]]
    cigar = np.zeros((len(first), max([3, *map(len, cigars)])), dtype=np.uint32)
    cigar[:, 0] = length << 4 | MATCH
    for row, operations in zip(gapped, cigars, strict=True):
        cigar[row, : len(operations)] = operations
    begins_inserted = steps[first] == 0
    return origin[first] + begins_inserted, origin[first + length - 1] + 1, cigar


def _cigar(steps: list[int]) -> list[int]:
    """The operations of a read whose bases advance on the reference by these steps."""
    kinds: list[int] = []
    for step in steps:
        kinds += [DELETION] * (step - 1) * bool(kinds) + [MATCH if step else INSERTION]
    runs = [(kind, len(list(run))) for kind, run in groupby(kinds)]
    for edge in (0, -1):
        if runs[edge][0] == INSERTION:
            runs[edge] = SOFT_CLIP, runs[edge][1]
    return [length << 4 | kind for kind, length in runs]
