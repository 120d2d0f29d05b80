"""The robust model, the published one, and bcftools calls with R's SKAT, on the same BAM files.

python benchmarks/comparison.py [--genes 400]

No gene is associated. Needs bcftools, and Rscript with the SKAT package, on PATH.
"""

import argparse
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pysam
from r_skat import r_skat
from timing import WORK
from workflow_run import TESTS, run_workflow

from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Variant, draw_genome
from readtrend.simulate.population import draw_population
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import bam_path, name_people, write_sheet_and_config

PEOPLE = name_people(100, 100)
CASES, CONTROLS = Sequencing(depth=8, read_length=76, error=0.004), Sequencing(depth=30)
HOT_SPOTS_A_GENE = 1
MAX_MAF = 0.05
MISSING = 9
CALLED_GENES = 150
"""bcftools is slow on 200 people, so it gets only the first genes."""


def write_study(folder, genome, rng):
    """The cases are shallower, differ in their error rates, and share hot spots of 1% to 10%."""
    genome.write(folder)
    ((contig, bases),) = genome.contigs.items()
    population = draw_population(genome, contig, rng)
    exonic = np.concatenate([np.arange(*exon) for exon in genome.exons(contig)])
    hot_spots = {
        Variant(contig, at, bases[at], "CA"[bases[at] != "A"]): 10 ** rng.uniform(-2, -1)
        for at in rng.choice(exonic, HOT_SPOTS_A_GENE * len(genome.genes)).tolist()
    }
    for sample, case in PEOPLE.items():
        carried = zip(*population.draw_carried(rng), strict=True)
        genotypes = [(population.variant(index, genome, contig), n) for index, n in carried]
        run = replace(CASES, error=CASES.error * rng.lognormal(0, 0.7)) if case else CONTROLS
        write_person(
            bam_path(folder, sample), genome, genotypes, run, rng, hot_spots if case else {}
        )
    write_sheet_and_config(folder, PEOPLE)


def called_genotypes(folder, last_gene):
    """Positions and genotypes of the rare variants that bcftools calls with QUAL 30 or more."""
    calls = folder / "calls.bcf"
    if not calls.exists():
        subprocess.run(
            "set -o pipefail; bcftools mpileup -B -q 20 -Q 20 -f genome.fa -Ou"
            f" -r {last_gene.contig}:1-{last_gene.exons.max()} bams/*.bam"
            " | bcftools call -mv -Ou | bcftools norm -m -any -Ou"
            f" | bcftools view -i 'QUAL >= 30 && MAF <= {MAX_MAF}' -o partial.bcf"
            " && mv partial.bcf calls.bcf",
            shell=True,
            executable="bash",
            cwd=folder,
            check=True,
        )
    with pysam.VariantFile(calls) as file:
        rows = [(site.start, [site.samples[name]["GT"] for name in PEOPLE]) for site in file]
    genotypes = [[MISSING if None in call else sum(call) for call in row] for _, row in rows]
    return np.array([position for position, _ in rows]), np.array(genotypes)


def rates(p):
    p = p.dropna()
    return {"tested": len(p)} | {level: np.mean(p < level) for level in (0.05, 0.005)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=400)
    n_genes = parser.parse_args().genes
    folder, rng = WORK / f"comparison-{n_genes}", np.random.default_rng(1)
    genome = draw_genome(n_genes, 1, (2, 4), 100, rng)
    if not (folder / "config.yaml").exists():
        write_study(folder, genome, rng)

    table = {}
    for model in ("robust", "published"):
        genes = run_workflow(
            folder,
            samples="samples.tsv",
            genes="genes.gtf",
            reference="genome.fa",
            model=model,
            masks={"rare": {"max_maf": MAX_MAF}},
        )
        table |= {(model, test): rates(genes[test]) for test in TESTS}
    first = genome.genes[:CALLED_GENES]
    position, genotypes = called_genotypes(folder, first[-1])
    inside = [np.searchsorted(gene.exons.ravel(), position, "right") % 2 == 1 for gene in first]
    called = r_skat(
        [genotypes[rows] for rows in inside if rows.any()], np.array([*PEOPLE.values()])
    )
    table["bcftools calls", "R's SKAT"] = rates(called.p)
    print(pd.DataFrame(table).T.round(3).to_string())
