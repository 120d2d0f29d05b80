"""Coding transcripts and their sequence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, groupby, product
from operator import itemgetter
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.contigs import plain_name
from readtrend.formats.reference import Fetch, Genome, open_genome
from readtrend.variants.gene_model import CODING

SPLICE_BASES = 2
MIN_INTRON = 10
"""Annotations use shorter gaps to step over errors in the reference."""

_CODONS = map("".join, product("TCAG", repeat=3))
_AMINO_ACIDS = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
_STANDARD = dict(zip(_CODONS, _AMINO_ACIDS, strict=True))
_CODES = {
    "standard": _STANDARD,
    "selenocysteine": _STANDARD | {"TGA": "U"},
    "mitochondrial": _STANDARD | {"AGA": "*", "AGG": "*", "ATA": "M", "TGA": "W"},
}
_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_GENES_SAMPLED = 100


@dataclass(frozen=True, slots=True)
class Transcript:
    name: str
    starts: Sequence[int]
    """Of its coding parts, from left to right. Two overlap where the ribosome slips back."""
    ends: Sequence[int]
    offsets: list[int]
    """The coding bases to the left of each part."""
    reverse: bool
    phase: int
    """Bases before the first whole codon."""
    sequence: str
    """As it is read, from the start of translation."""
    has_start: bool
    """Whether its first codon is the start codon."""
    code: str


def coding_parts(parts: pd.DataFrame) -> pd.DataFrame:
    """Sort each transcript's parts, and give all the phase of the one that is read first.

    A stop codon within or beside a part becomes one with it. Parts that overlap stay apart.
    """
    parts = parts.sort_values(["transcript", "start", "end"], ascending=[True, True, False])
    reach = parts.groupby("transcript")["end"].cummax()
    parts = parts[parts["end"] > reach.groupby(parts["transcript"]).shift(fill_value=0)]
    along = parts["start"].where(parts["strand"] != "-", -parts["end"])
    phase = parts["phase"][along.sort_values().index].groupby(parts["transcript"])
    parts = parts.assign(phase=phase.transform("first"))
    opens = parts["start"] != parts.groupby("transcript")["end"].shift()
    return parts.assign(end=parts["end"].groupby(opens.cumsum()).transform("last"))[opens]


def read_transcripts(
    coding: pd.DataFrame, genome: Genome
) -> Iterator[tuple[str, list[Transcript], Fetch]]:
    """Each gene's different transcripts, the canonical and then the longest first, and contig."""
    coding = coding.sort_values("gene", kind="stable")
    rows = zip(*(coding[column].tolist() for column in CODING), strict=True)
    for (gene, chrom), of_gene in groupby(rows, itemgetter(0, CODING.index("chrom"))):
        if not (fetch := genome.fetcher(chrom)):
            continue
        bases_of = cache(fetch)  # transcripts share most of their exons
        ranked = []
        for about, parts in groupby(of_gene, itemgetter(slice(-2))):
            _, _, name, canonical, begins, _, strand, phase = about
            starts, ends = zip(*map(itemgetter(-2, -1), parts), strict=True)
            exons = list(map(bases_of, starts, ends))
            offsets = [0, *accumulate(map(len, exons))]
            reverse = strand == "-"
            sequence = reverse_complement("".join(exons)) if reverse else "".join(exons)
            code = "mitochondrial" if plain_name(chrom) == "MT" else "standard"
            looks_whole = translate(sequence[:3], code) == "M"
            has_start = not phase and (begins == "whole" if begins else looks_whole)
            shape = starts, ends, offsets, reverse, phase, sequence, has_start, code
            ranked.append(((not canonical, -len(sequence)), Transcript(name, *shape)))
        ranked.sort(key=itemgetter(0))
        different: dict[object, Transcript] = {}
        for _, each in ranked:
            different.setdefault((each.starts, each.ends, each.phase, each.has_start), each)
        yield gene, list(different.values()), fetch


@lru_cache(maxsize=1000)
def translate(bases: str, code: str) -> str:
    amino_acids = _CODES[code]
    return "".join([amino_acids.get(bases[at : at + 3], "X") for at in range(0, len(bases), 3)])


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def introns(coding: pd.DataFrame) -> pd.DataFrame:
    """The gaps between the sorted coding parts of each transcript."""
    following = coding.groupby("transcript")["start"].shift(-1, fill_value=0)
    gaps = coding.assign(start=coding["end"], end=following)
    return gaps[gaps["end"] - gaps["start"] >= MIN_INTRON]


def refuse_broken_transcripts(
    source: Path, reference: Path, coding: pd.DataFrame, human: bool
) -> None:
    """On the wrong genome build, reading frames are full of stop codons."""
    names = coding["gene"].unique()
    sample = coding[coding["gene"].isin(names[:: 1 + len(names) // _GENES_SAMPLED])]
    with open_genome(reference) as genome:
        firsts = [transcripts[0] for _, transcripts, _ in read_transcripts(sample, genome)]
    broken = ["*" in translate(each.sequence[each.phase :], each.code)[:-1] for each in firsts]
    if sum(broken) >= (3 if human else 10) and sum(broken) > len(broken) / 2:
        raise InputError(
            f"{source} is not for the genome build of {reference}: {sum(broken)} of "
            f"{len(broken)} coding sequences tried are cut by stop codons. Use a matching file."
        )
