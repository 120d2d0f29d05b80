"""What tells the human genome builds apart."""

import re
from collections.abc import Mapping
from pathlib import Path

from readtrend.formats.contigs import human_name
from readtrend.formats.text import read_top
from readtrend.formats.vcf import read_header

VCF_STARTS = ("##fileformat=VCF", "BCF")

_CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y"]
_LENGTHS = {
    "GRCh37": """249250621 243199373 198022430 191154276 180915260 171115067 159138663 146364022
        141213431 135534747 135006516 133851895 115169878 107349540 102531392 90354753 81195210
        78077248 59128983 63025520 48129895 51304566 155270560 59373566""",
    "GRCh38": """248956422 242193529 198295559 190214555 181538259 170805979 159345973 145138636
        138394717 133797422 135086622 133275309 114364328 107043718 101991189 90338345 83257441
        80373285 58617616 64444167 46709983 50818468 156040895 57227415""",
}
_BUILD_OF_CONTIG = {
    (name, int(length)): build
    for build, lengths in _LENGTHS.items()
    for name, length in zip(_CHROMOSOMES, lengths.split(), strict=True)
} | {("X", 154259566): "CHM13"}
_NAMES = {"GRCh37": "GRCh37|hg19|g1k_v37|hs37d5", "GRCh38": "GRCh38|hg38", "CHM13": "CHM13"}
_LENGTH_IN_GFF = re.compile(
    r"^(?:##sequence-region\s+(\S+)\s+1\s+|(\S+)\t\S+\t(?:chromosome|region)\t1\t)(\d+)", re.M
)

PSEUDOAUTOSOMAL = {
    "GRCh37": [(60_000, 2_699_520), (154_931_043, 155_260_560)],
    "GRCh38": [(10_000, 2_781_479), (155_701_382, 156_030_895)],
    "CHM13": [(0, 2_394_410), (153_925_834, 154_259_566)],
}
"""The parts of chromosome X of which males have two copies."""


def build_of(lengths: Mapping[str, int]) -> str:
    """The build that has contigs of these lengths, or ""."""
    builds = (_BUILD_OF_CONTIG.get((human_name(name), size)) for name, size in lengths.items())
    return next(filter(None, builds), "")


def stated_build(path: Path) -> str:
    """By the contig lengths in a file's first lines, or else by the name that they give."""
    if (top := read_top(path)).startswith(VCF_STARTS):
        # What a VCF says of its fields does not count.
        lengths, start = read_header(path).lengths, "##(?:reference|assembly|contig|VEP)="
    else:
        lengths = {one or other: int(size) for one, other, size in _LENGTH_IN_GFF.findall(top)}
        start = "(?:#|track)"
    return build_of(lengths) or build_named_in("".join(re.findall(f"^{start}.*", top, re.M)))


def build_named_in(header: str) -> str:
    """The build that a file's header names, or "" if it names none or several."""
    named = [build for build, names in _NAMES.items() if re.search(names, header, re.IGNORECASE)]
    return named[0] if len(named) == 1 else ""
