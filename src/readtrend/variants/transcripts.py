"""Coding transcripts and their sequence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import plain_name
from readtrend.formats.reference import Fetch, open_genome

SPLICE_BASES = 2
MIN_INTRON = 10
"""Annotations use shorter gaps to step over errors in the reference."""

_CODONS = map("".join, product("TCAG", repeat=3))
_AMINO_ACIDS = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
_NUCLEAR_CODE = dict(zip(_CODONS, _AMINO_ACIDS, strict=True))
_MITOCHONDRIAL_CODE = _NUCLEAR_CODE | {"AGA": "*", "AGG": "*", "ATA": "M", "TGA": "W"}
_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_GENES_SAMPLED = 100


@dataclass(frozen=True)
class Transcript:
    parts: list[tuple[int, int]]
    """Its coding intervals, from left to right."""
    reverse: bool
    phase: int
    """Bases before the first whole codon."""
    sequence: str
    """As it is read, from the start of translation."""
    code: dict[str, str]

    def translate(self, bases: str) -> str:
        return "".join(self.code.get(bases[at : at + 3], "X") for at in range(0, len(bases), 3))


def read_transcripts(coding: pd.DataFrame, fetch: Fetch) -> Iterator[Transcript]:
    """The transcripts in some rows of a gene model's `coding`, all on one contig."""
    fetch = cache(fetch)
    columns = ["transcript", "chrom", "strand", "phase", "start", "end"]
    rows = zip(*(coding[column].tolist() for column in columns), strict=True)
    for (_, chrom, strand, phase), own_rows in groupby(rows, lambda row: row[:4]):
        parts = [row[4:] for row in own_rows]
        bases = "".join(fetch(*part) for part in parts)
        code = _MITOCHONDRIAL_CODE if plain_name(chrom) == "MT" else _NUCLEAR_CODE
        reverse = strand == "-"
        yield Transcript(
            parts, reverse, phase, reverse_complement(bases) if reverse else bases, code
        )


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def introns(coding: pd.DataFrame) -> pd.DataFrame:
    """The gaps between the sorted coding parts of each transcript."""
    following = coding.groupby("transcript")["start"].shift(-1, fill_value=0)
    gaps = coding.assign(start=coding["end"], end=following)
    return gaps[gaps["end"] - gaps["start"] >= MIN_INTRON]


def refuse_broken_transcripts(
    source: Path, reference: Path, coding: pd.DataFrame, *, human: bool
) -> None:
    """On the wrong genome build, reading frames are full of stop codons."""
    names = coding["gene"].unique()
    sample = coding[coding["gene"].isin(names[:: 1 + len(names) // _GENES_SAMPLED])]
    broken = []
    with open_genome(reference) as genome:
        for _, parts in sample.groupby("gene"):
            if fetch := genome.fetcher(parts["chrom"].iloc[0]):
                first = next(read_transcripts(parts, fetch))
                broken.append("*" in first.translate(first.sequence[first.phase :])[:-1])
    if sum(broken) >= (3 if human else 10) and sum(broken) > len(broken) / 2:
        raise InputError(
            f"{source} is not for the genome build of {reference}: {sum(broken)} of "
            f"{len(broken)} coding sequences tried are cut by stop codons. Use a matching file."
        )
