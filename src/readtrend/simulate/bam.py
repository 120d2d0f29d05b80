"""Write simulated reads as a sorted, indexed BAM file."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import deflate
import numpy as np
import pysam

from readtrend.counts.bgzf import BLOCK_HEADER, END_MARKER
from readtrend.files import atomic
from readtrend.simulate.artefacts import Artefact, spoil
from readtrend.simulate.genome import Genome, Variant
from readtrend.simulate.reads import AlignedReads, Sequencing, sequence_contig

_BLOCK_BYTES = 0xFF00
_NAME_PREFIX = b"SIM01:1:FLOWCELL1:1:"
_NAME_DIGITS = 10
_FLAGS = np.array([99, 147, 163, 83])
"""Of the left and the right mate in F1R2, and in F2R1."""


def write_person(
    path: Path,
    genome: Genome,
    genotypes: Sequence[tuple[Variant, int]],
    sequencing: Sequencing,
    rng: np.random.Generator,
    artefacts: Sequence[Artefact] = (),
) -> None:
    """Sequence the exons of a person with these genotypes. The file's stem names the sample."""
    text = "@HD\tVN:1.6\tSO:coordinate\n"
    contigs = b""
    for name, bases in genome.contigs.items():
        text += f"@SQ\tSN:{name}\tLN:{len(bases)}\n"
        contigs += struct.pack(f"<i{len(name) + 1}si", len(name) + 1, name.encode(), len(bases))
    text += f"@RG\tID:1\tSM:{path.stem}\n"
    header = struct.pack(
        f"<4si{len(text)}si", b"BAM\1", len(text), text.encode(), len(genome.contigs)
    )
    with atomic(path) as partial, partial.open("wb") as file:
        _write_blocks(file, header + contigs)
        for number, (name, bases) in enumerate(genome.contigs.items() if sequencing.depth else ()):
            carried = [genotype for genotype in genotypes if genotype[0].contig == name]
            reads = sequence_contig(bases, genome.exons(name), carried, sequencing, rng)
            for artefact in artefacts:
                if artefact.variant.contig == name:
                    spoil(reads, artefact, bases, rng)
            _write_blocks(file, _records(reads, number))
        file.write(END_MARKER)
    pysam.index(str(path.absolute()))


def _write_blocks(file: BinaryIO, data: bytes) -> None:
    for start in range(0, len(data), _BLOCK_BYTES):
        # A gzip member, with its ten-byte header swapped for that of BGZF.
        body = deflate.gzip_compress(data[start : start + _BLOCK_BYTES], 1)[10:]
        file.write(BLOCK_HEADER + struct.pack("<H", len(body) + 17) + body)


def _records(reads: AlignedReads, contig: int) -> bytes:
    """BAM records in order of position: rows of one width, less their unused CIGAR slots."""
    n, length = reads.bases.shape
    name_length = len(_NAME_PREFIX) + _NAME_DIGITS + 1
    row, mate = np.arange(n), np.arange(n) ^ 1
    n_operations = np.count_nonzero(reads.cigar, axis=1)
    extent = reads.end[row | 1] - reads.start[row & ~1]
    # Multiplying by a number coprime to the modulus scatters the names without repeating any.
    serial = (row // 2 + contig * 10**8) * 7_654_321 % 10**_NAME_DIGITS
    digits = (serial[:, None] // 10 ** np.arange(_NAME_DIGITS) % 10 + ord("0")).astype(np.uint8)
    codes = np.pad(np.uint8(1) << reads.bases, ((0, 0), (0, length % 2)))

    def constant(text: bytes) -> np.ndarray:
        return np.broadcast_to(np.frombuffer(text, dtype=np.uint8), (n, len(text)))

    fixed = np.empty((n, 9), dtype="<i4")
    fixed[:, 1] = fixed[:, 6] = contig
    fixed[:, 2], fixed[:, 7] = reads.start, reads.start[mate]
    fixed[:, 3] = name_length | reads.mapping_quality << 8  # Indexers compute the bin themselves.
    fixed[:, 4] = n_operations | _FLAGS[row % 2 + 2 * reads.f2r1] << 16
    fixed[:, 5] = length
    fixed[:, 8] = np.where(row % 2, -extent, extent)
    after_cigar = [codes[:, 0::2] << 4 | codes[:, 1::2], reads.quality, constant(b"RGZ1\0")]
    fixed[:, 0] = 32 + name_length + 4 * n_operations + sum(part.shape[1] for part in after_cigar)
    before_cigar = [fixed.view(np.uint8), constant(_NAME_PREFIX), digits, constant(b"\0")]
    table = np.hstack([*before_cigar, reads.cigar.view(np.uint8), *after_cigar])
    used = np.ones(table.shape, dtype=bool)
    slots = slice(36 + name_length, 36 + name_length + 4 * reads.cigar.shape[1])
    order = np.argsort(reads.start, kind="stable")
    used[:, slots] = np.repeat(reads.cigar[order] > 0, 4, axis=1)
    return table[order][used].tobytes()
