"""The study's contigs and genome build, which every other file has to fit."""

from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from readtrend.errors import InputError
from readtrend.formats.builds import build_of, stated_build
from readtrend.formats.contigs import human_name, match_contigs, may_be_human, plain_name
from readtrend.formats.reference import contig_lengths
from readtrend.formats.text import some
from readtrend.formats.vcf import read_header, read_records


class Assembly(NamedTuple):
    source: Path
    """The reference, or else the VCF."""
    reference: Path | None
    contigs: dict[str, int]
    """As the study spells them, with their lengths, or 0 where the source gives none."""
    build: str

    @property
    def lengths(self) -> dict[str, int]:
        return {name: size for name, size in self.contigs.items() if size}

    def build_with(self, path: Path) -> str:
        """The human genome build, by the study or by this file, if they do not differ."""
        stated = stated_build(path)
        if self.build and stated and stated != self.build:
            raise InputError(
                f"{path} is for the genome build {stated}, but {self.source} is {self.build}. "
                f"Use a file for {self.build}."
            )
        return self.build or stated

    def spell(self, names: Collection[str], file: object) -> dict[str, str]:
        """Those of a file's contigs that the study has. One with none is of another genome."""
        spelling = match_contigs(names, self.contigs)
        if len(names) and not spelling:
            raise InputError(
                f"No contig of {file} ({some(names, 3)}) is in {self.source} "
                f"({some(self.contigs, 3)}). Use files of one genome."
            )
        return spelling


def read_assembly(
    reference: Path | None, vcfs: Sequence[Path], names: Collection[str], coded: bool
) -> Assembly:
    """`names` are the contigs of the genes. If `coded`, a 23 may be PLINK's code for X."""
    if reference:
        contigs = contig_lengths(reference)
        return Assembly(reference, reference, contigs, build_of(contigs))
    given = read_header(*vcfs).lengths or {each.chrom: 0 for each in islice(read_records(*vcfs), 1)}
    short = human_name if coded and may_be_human(given) else plain_name
    prefix = "chr" if any(name.startswith("chr") for name in given) else ""
    decoded = {n: n if short(n) == plain_name(n) else prefix + short(n) for n in given}
    longest = {decoded[name]: given[name] for name in sorted(given, key=given.__getitem__)}
    contigs = {name: longest[name] for name in decoded.values()}  # XY and 25 are parts of X
    if (listed := match_contigs(names, contigs)) or not any(contigs.values()):
        # A VCF need not list its contigs, but is taken to spell them all alike.
        alike = (prefix + short(n) if len(short(n)) <= 2 else n for n in names if n not in listed)
        contigs |= dict.fromkeys(alike, 0)
    return Assembly(vcfs[0], None, contigs, build_of(contigs) or stated_build(vcfs[0]))
