"""A random genome with protein-coding genes, and variants of known consequence in them."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam

from readtrend.arrays import Ints
from readtrend.files import atomic

_LETTERS = np.frombuffer(b"ACGT", dtype=np.uint8)
_NUMBER_OF_LETTER = bytes.maketrans(b"ACGT", bytes(range(4)))
_AMINO_ACID = dict(
    zip(
        map("".join, product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)
_SENSE_CODONS = np.array([codon for codon, acid in _AMINO_ACID.items() if acid != "*"], dtype="S3")
_GENE_GAP = 1000


class Variant(NamedTuple):
    """An allele as in VCF, but at a 0-based position."""

    contig: str
    position: int
    ref: str
    alt: str


@dataclass(frozen=True)
class Gene:
    """One transcript on the forward strand, coding from end to end."""

    name: str
    contig: str
    exons: Ints
    """A row of start and end for each."""


@dataclass(frozen=True)
class Genome:
    """Contigs by name, and their genes in order."""

    contigs: dict[str, str]
    genes: list[Gene]

    def bases(self, contig: str) -> Ints:
        return as_numbers(self.contigs[contig])

    def exons(self, contig: str) -> Ints:
        return np.concatenate([gene.exons for gene in self.genes if gene.contig == contig])

    def write(self, directory: Path) -> None:
        """Write genome.fa with its index, genes.gtf and exons.bed."""
        with atomic(directory / "genome.fa") as partial, partial.open("w") as fasta:
            for name, bases in self.contigs.items():
                lines = (bases[start : start + 60] for start in range(0, len(bases), 60))
                print(f">{name}", *lines, sep="\n", file=fasta)
        pysam.faidx(str(directory / "genome.fa"))
        (directory / "genes.gtf").write_text("".join(map(_gtf_lines, self.genes)))
        (directory / "exons.bed").write_text(
            "".join(f"{g.contig}\t{a}\t{b}\t{g.name}\n" for g in self.genes for a, b in g.exons)
        )

    def substitutions(self, gene: Gene) -> dict[str, list[Variant]]:
        """Every nonsense, missense and synonymous change of a gene, away from its exons' edges."""
        bases = self.contigs[gene.contig]
        codons = np.concatenate([np.arange(*exon) for exon in gene.exons]).reshape(-1, 3)
        inner = np.abs(codons[:, 1, None] - gene.exons.ravel()).min(axis=1) > 5
        found: dict[str, list[Variant]] = {"nonsense": [], "missense": [], "synonymous": []}
        for start, place, alt in product(codons[inner, 0].tolist(), range(3), "ACGT"):
            codon = bases[start : start + 3]
            acid = _AMINO_ACID[codon[:place] + alt + codon[place + 1 :]]
            same = acid == _AMINO_ACID[codon]
            kind = "nonsense" if acid == "*" else "synonymous" if same else "missense"
            if alt != codon[place]:
                found[kind].append(Variant(gene.contig, start + place, codon[place], alt))
        return found


def as_numbers(letters: str) -> Ints:
    """0 to 3 for A, C, G and T."""
    return np.frombuffer(letters.encode().translate(_NUMBER_OF_LETTER), dtype=np.uint8)


def random_bases(length: int, rng: np.random.Generator) -> str:
    return _LETTERS[rng.integers(4, size=length, dtype=np.uint8)].tobytes().decode()


def draw_genome(
    n_genes: int, n_contigs: int, exons: tuple[int, int], intron: int, rng: np.random.Generator
) -> Genome:
    """Draw genes with a number of exons in the given range, of 175 bases on average."""
    contigs, genes = {}, []
    for index, numbers in enumerate(np.array_split(np.arange(n_genes), min(n_contigs, n_genes))):
        contig, parts, length = f"chr{index + 1}", [], 0
        for number in numbers:
            codons = rng.integers(30, 88, size=rng.integers(*exons, endpoint=True))
            coding = f"ATG{rng.choice(_SENSE_CODONS, codons.sum() - 2).tobytes().decode()}TAA"
            cuts = 3 * np.append(0, np.cumsum(codons))
            bounds = np.column_stack([cuts[:-1], cuts[1:]])
            parts.append(random_bases(_GENE_GAP, rng) + coding[: cuts[1]])
            parts += [f"GT{random_bases(intron - 4, rng)}AG{coding[a:b]}" for a, b in bounds[1:]]
            placed = bounds + length + _GENE_GAP + intron * np.arange(len(codons))[:, None]
            genes.append(Gene(f"GENE{number + 1:0{len(str(n_genes))}}", contig, placed))
            length = placed[-1, 1]
        contigs[contig] = "".join(parts) + random_bases(_GENE_GAP, rng)
    return Genome(contigs, genes)


def _gtf_lines(gene: Gene) -> str:
    attributes = (
        f'gene_id "{gene.name}"; transcript_id "{gene.name}.1"; gene_name "{gene.name}"; '
        'gene_biotype "protein_coding"; transcript_biotype "protein_coding";'
    )
    start, end = gene.exons[0, 0], gene.exons[-1, 1]
    features = [("gene", start, end, "."), ("transcript", start, end, ".")]
    features += [("exon", a, b, ".") for a, b in gene.exons]
    features += [("CDS", a, min(b, end - 3), "0") for a, b in gene.exons]
    features.append(("stop_codon", end - 3, end, "0"))
    return "".join(
        f"{gene.contig}\tsimulated\t{kind}\t{a + 1}\t{b}\t.\t+\t{phase}\t{attributes}\n"
        for kind, a, b, phase in features
    )
