"""readtrend beside bcftools' calls, raw and filtered as reviewers expect, on the same BAM files.

python benchmarks/comparison.py [--genes 450]

A third of the genes are plain, a third have an artefact in some cases, and a third are associated.
Calls are tested by Fisher's test of carriers. Needs bcftools on PATH.
"""

import argparse
import itertools
import subprocess
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pysam
from scipy.stats import fisher_exact
from timing import WORK
from workflow_run import run_workflow

from readtrend.results.hard_calls import hard_call_p
from readtrend.simulate.artefacts import Artefact, Kind
from readtrend.simulate.bam import write_person
from readtrend.simulate.genome import Variant, draw_genome
from readtrend.simulate.population import draw_population
from readtrend.simulate.reads import Sequencing
from readtrend.simulate.study import bam_path, name_people, write_sheet_and_config

PEOPLE = name_people(100, 100)
CASE = np.array([*PEOPLE.values()])
DESIGNS = {
    "4x against 30x": (Sequencing(depth=4, read_length=76, error=0.002), Sequencing(depth=30)),
    "30x against 60x": (Sequencing(depth=30, read_length=76, error=0.002), Sequencing(depth=60)),
}
PLAIN, ARTEFACT, ASSOCIATED = range(3)
RISK, RARE, MAX_MAF = 8, 0.005, 0.05
"""Cases have the rare variants of an associated gene this many times as often."""
CALL = """
set -o pipefail
bcftools mpileup -B -q 20 -Q 20 -d 1000 -a AD,ADF,ADR,DP -T exons.bed -f genome.fa -Ou bams/*.bam |
    bcftools call -mv -f GQ -Ou | bcftools norm -m -any -Ou |
    bcftools view -i 'QUAL >= 30' -o partial.bcf && mv partial.bcf calls.bcf
"""


def gene_at(genome, position):
    return np.searchsorted([gene.exons[0, 0] - 10 for gene in genome.genes], position, "right") - 1


def draw_artefacts(genome, rng):
    """Each with the share of cases who have it. A plain one is a hot spot in all of them."""
    ((contig, bases),) = genome.contigs.items()
    for gene, kind in zip(genome.genes[ARTEFACT::3], itertools.cycle(get_args(Kind))):
        at = int(rng.integers(*gene.exons[0]))
        variant = Variant(contig, at, bases[at], "CA"[bases[at] != "A"])
        if kind == "plain":
            yield Artefact(variant, 10 ** rng.uniform(-2, -1)), 1.0
        else:
            yield Artefact(variant, rng.uniform(0.2, 0.5), kind), rng.uniform(0.05, 0.2)


def write_study(folder, genome, design, rng):
    """Write the BAM files, and who truly carries a variant of each gene under the cap."""
    genome.write(folder)
    (contig,) = genome.contigs
    exons = genome.exons(contig)
    (folder / "exons.bed").write_text("".join(f"{contig}\t{a}\t{b}\n" for a, b in exons))
    controls, artefacts = draw_population(genome, contig, rng), list(draw_artefacts(genome, rng))
    risky = (gene_at(genome, controls.position) % 3 == ASSOCIATED) & (controls.frequency < RARE)
    cases = controls._replace(frequency=controls.frequency * np.where(risky, RISK, 1))
    truth = np.zeros((len(risky), len(PEOPLE)), dtype=np.int8)
    for person, (sample, case) in enumerate(PEOPLE.items()):
        carried, copies = (cases if case else controls).draw_carried(rng)
        truth[carried, person] = copies
        variants = [controls.variant(index, genome, contig) for index in carried]
        run = design[not case]
        run = replace(run, error=run.error * rng.lognormal(0, 0.7))
        own = [artefact for artefact, share in artefacts if case and rng.random() < share]
        genotypes = list(zip(variants, copies, strict=True))
        write_person(bam_path(folder, sample), genome, genotypes, run, rng, own)
    np.savez(folder / "truth.npz", position=controls.position, genotype=truth)
    write_sheet_and_config(folder, PEOPLE)


def filtered(site):
    """A site's genotypes under each practice, with -1 for missing."""
    people = [site.samples[name] for name in PEOPLE]
    raw = np.array([-1 if None in own["GT"] else sum(own["GT"]) for own in people])
    forward, reverse = (np.array([own[key] for own in people]) for key in ("ADF", "ADR"))
    depth, quality = (np.array([own[key] or 0 for own in people]) for key in ("DP", "GQ"))
    share = (forward + reverse)[:, 1] / np.maximum((forward + reverse).sum(axis=1), 1)
    z = {key: site.info.get(key, 0) for key in ("RPBZ", "MQBZ", "BQBZ", "SCBZ")}
    strands = [counts[raw > 0].sum(axis=0) for counts in (forward, reverse)]
    biased = fisher_exact(strands).pvalue < 1e-3 or abs(z["RPBZ"]) > 3
    biased |= min(z["MQBZ"], z["BQBZ"], -z["SCBZ"]) < -3
    balanced = np.where(biased | ((raw == 1) & (share < 0.2)), -1, raw)
    sure = np.where((depth >= 10) & (quality >= 20), balanced, -1)
    covered = min(np.mean(sure[arm] >= 0) for arm in (CASE, ~CASE)) >= 0.9
    return raw, balanced, sure if covered else np.full_like(raw, -1)


def fisher_of_genes(genome, position, genotype):
    rare = genotype.clip(0).sum(axis=1) <= 2 * MAX_MAF * np.sum(genotype >= 0, axis=1)
    carries = np.zeros((len(genome.genes), len(CASE)), dtype=bool)
    np.logical_or.at(carries, gene_at(genome, position[rare]), genotype[rare] > 0)
    return hard_call_p(carries @ np.column_stack([~CASE, CASE]).astype(int), CASE)


def p_values(folder, genome):
    """Of each gene, by every method."""
    found = {}
    for model in ("robust", "published"):
        genes = run_workflow(
            folder,
            samples="samples.tsv",
            genes="genes.gtf",
            reference="genome.fa",
            model=model,
            masks={"rare": {"max_maf": MAX_MAF}},
        )
        genes = genes.set_index("gene").reindex([gene.name for gene in genome.genes])
        found |= {f"{model}, {test}": genes[f"{test}_p"] for test in ("ltt", "combined")}

    if not (folder / "calls.bcf").exists():
        subprocess.run(["bash", "-c", CALL], cwd=folder, check=True, capture_output=True)
    with pysam.VariantFile(folder / "calls.bcf") as file:
        position, calls = map(np.array, zip(*((s.start, filtered(s)) for s in file), strict=True))
    practices = "QUAL 30", "and balance, strand, position", "and depth, GQ, 90% of each arm"
    for practice, genotype in zip(practices, calls.swapaxes(0, 1), strict=True):
        found[f"calls: {practice}"] = fisher_of_genes(genome, position, genotype)
    return found | {"true genotypes": fisher_of_genes(genome, **np.load(folder / "truth.npz"))}


def rates(p):
    p = np.asarray(p)
    return {
        "plain < 0.05": np.mean(p[PLAIN::3] < 0.05),
        "artefact < 0.05": np.mean(p[ARTEFACT::3] < 0.05),
        "artefact < 0.005": np.mean(p[ARTEFACT::3] < 0.005),
        "power at 0.005": np.mean(p[ASSOCIATED::3] < 0.005),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=450)
    n_genes = parser.parse_args().genes
    pysam.set_verbosity(0)
    for number, (name, design) in enumerate(DESIGNS.items()):
        folder, rng = WORK / f"comparison-{n_genes}-{number}", np.random.default_rng(number)
        genome = draw_genome(n_genes, 1, (1, 2), 100, rng)
        if not (folder / "config.yaml").exists():
            write_study(folder, genome, design, rng)
        table = {method: rates(p) for method, p in p_values(folder, genome).items()}
        print(name, pd.DataFrame(table).T.round(3).to_string(), sep="\n", flush=True)
