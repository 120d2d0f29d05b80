"""Which aligner wrote a file, and how long a gap it writes as other aligners do."""

import re
from collections.abc import Iterable

_NAMES = (
    "bfast|bowtie2|bowtie|dragen|dragmap|gsnap|hisat|isaac|minimap2|mosaik|novoalign|smalt|snap|"
    "ssaha|stampy|star|strobealign|tmap"
)
_OTHERS = re.compile(rf"(?<![a-z])({_NAMES})(aligner)?(?![a-z])")
_BWA = re.compile(r"bwa|fq2bam")
"""bwa-mem2, Sentieon and Parabricks give the alignments of bwa mem."""
_BWA_ALN = re.compile(r"\s(aln|samse|sampe)\s|\t(ID|PN):bwa.?(aln|sam)|\tVN:0\.[0-6]\.")
_LONGEST_GAP = 6


def named_in(header: str) -> set[str]:
    """The aligners among the programs of a SAM header."""
    found = set()
    for line in re.findall(r"^@PG\t.*", header, re.MULTILINE):
        program = " ".join(re.findall(r"\t(?:ID|PN):([^\t]*)", line)).lower()
        if _BWA.search(program):
            found.add("bwa aln" if _BWA_ALN.search(line) else "bwa mem")
        elif other := _OTHERS.search(program):
            found.add(other[1].replace("dragmap", "dragen"))
    return found


def longest_shared_gap(aligners: Iterable[str]) -> int:
    """Beyond this, some of them clip a carrier's reads, lose them, or write mismatches."""
    return 1 if "bwa aln" in aligners else _LONGEST_GAP
