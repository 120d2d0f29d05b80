"""A small study with two real associations and one artefact of sequencing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from readtrend.arrays import Ints
from readtrend.simulate.artefacts import Artefact
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Gene, Genome, Variant, draw_genome
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import bam_path, name_people, write_sheet_and_config

PLANTED = "PLANTED_LOF", "PLANTED_MISSENSE"
"""Genes whose loss-of-function, or missense, variants are far more common in cases."""
ARTEFACT = "BATCH_ARTEFACT"
"""A gene with no association, in which the cases' reads are often wrong at some sites."""

_ARM = 50
_GENES = 40
_NAMES = {6: PLANTED[0], 19: ARTEFACT, 31: PLANTED[1]}
_SEQUENCING = {
    True: Sequencing(depth=14, read_length=76, fragment_length=200, error=0.002),
    False: Sequencing(depth=30),
}
_NEUTRAL_SITES = {"lof": 1, "missense": 5, "synonymous": 4}
# The kind of variant, and how many cases and controls carry one.
_EFFECTS = {
    ARTEFACT: ("missense", 4, 4),
    PLANTED[0]: ("lof", 27, 1),
    PLANTED[1]: ("missense", 31, 2),
}
_CARRIERS_PER_PLANTED_SITE = 3
_HOT_SPOTS, _WRONG_SHARE = 40, 0.07


def write_demo_study(directory: Path, seed: int = 1) -> Path:
    """Write BAM files, a reference, a GTF and a sample sheet, and return the config's path."""
    rng = np.random.default_rng(seed)
    genome = draw_genome(_GENES, 4, (2, 3), 400, rng)
    genes = [replace(gene, name=_NAMES.get(i, gene.name)) for i, gene in enumerate(genome.genes)]
    genome = replace(genome, genes=genes)
    genome.write(directory)

    people = name_people(_ARM, _ARM)
    genotypes: list[list[tuple[Variant, int]]] = [[] for _ in people]
    hot_spots: list[Artefact] = []
    for gene in genes:
        unused = _possible_variants(genome, gene, rng)
        for kind, carriers in _draw_carriers(gene, rng):
            variant = unused[kind].pop()
            for person in carriers:
                genotypes[person].append((variant, 1))
        if gene.name == ARTEFACT:
            hot_spots = [Artefact(spot, _WRONG_SHARE) for spot in unused["missense"][:_HOT_SPOTS]]

    for (sample, case), genotype in zip(people.items(), genotypes, strict=True):
        usual = _SEQUENCING[case]
        sequencing = replace(usual, depth=usual.depth * rng.lognormal(0, 0.15))
        path = bam_path(directory, sample)
        write_person(path, genome, genotype, sequencing, rng, hot_spots if case else [])
    return write_sheet_and_config(directory, people)


def _possible_variants(
    genome: Genome, gene: Gene, rng: np.random.Generator
) -> dict[str, list[Variant]]:
    """Variants of each kind, shuffled. Loss of function is a new stop or a frameshift."""
    kinds = genome.substitutions(gene)
    bases = genome.contigs[gene.contig]
    kinds["lof"] = kinds.pop("nonsense")
    for start, end in gene.exons:
        for at in rng.integers(start + 10, end - 10, size=4).tolist():
            kinds["lof"].append(Variant(gene.contig, at, bases[at : at + 3], bases[at]))
            kinds["lof"].append(Variant(gene.contig, at + 3, bases[at + 3], bases[at + 3] + "T"))
    for variants in kinds.values():
        rng.shuffle(variants)
    return kinds


def _draw_carriers(gene: Gene, rng: np.random.Generator) -> list[tuple[str, Ints]]:
    """The kind and the carriers of each variant of a gene."""
    sites: list[tuple[str, Ints]] = [
        (kind, rng.choice(2 * _ARM, rng.geometric(0.45), replace=False))
        for kind, mean in _NEUTRAL_SITES.items()
        if gene.name not in _EFFECTS or kind == "synonymous"
        for _ in range(rng.poisson(mean))
    ]
    if gene.name in _EFFECTS:
        kind, cases, controls = _EFFECTS[gene.name]
        carriers = np.append(rng.permutation(_ARM)[:cases], _ARM + rng.permutation(_ARM)[:controls])
        n_sites = len(carriers) // _CARRIERS_PER_PLANTED_SITE
        sites += [(kind, part) for part in np.array_split(rng.permutation(carriers), n_sites)]
    return sites
