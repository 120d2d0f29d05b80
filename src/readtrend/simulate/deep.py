"""Deep exome-like BAM files, for measuring speed."""

from pathlib import Path

import numpy as np

from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import draw_genome
from readtrend.simulate.population import draw_population
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import bam_path, name_people, write_sheet_and_config

_GENES_PER_CONTIG = 250


def write_deep_study(
    directory: Path, people: int = 16, genes: int = 1000, depth: float = 50, seed: int = 1
) -> Path:
    """Write a study with no association, or what is missing of it, and return its config's path."""
    if (directory / "config.yaml").exists():
        return directory / "config.yaml"
    rng = np.random.default_rng(seed)
    genome = draw_genome(genes, 1 + genes // _GENES_PER_CONTIG, (3, 17), 1000, rng)
    genome.write(directory)
    populations = {contig: draw_population(genome, contig, rng) for contig in genome.contigs}
    samples = name_people(people - people // 2, people // 2)
    for sample, own_rng in zip(samples, rng.spawn(people), strict=True):
        path = bam_path(directory, sample)
        if Path(f"{path}.bai").exists():
            continue
        genotypes = [
            (population.variant(index, genome, contig), copies)
            for contig, population in populations.items()
            for index, copies in zip(*population.draw_carried(own_rng), strict=True)
        ]
        write_person(path, genome, genotypes, Sequencing(depth), own_rng)
    return write_sheet_and_config(directory, samples)
