"""False positives and power on real genotypes, with the stage that finds people on and off.

python benchmarks/people_calibration.py [design ...] [--studies 8] [--ways on off plink2]
python benchmarks/people_calibration.py power

`plink2` tests the true genotypes of the people whom its `--king-cutoff` keeps, with ten of its
components. Rates are multiples of the nominal rate.
"""

import argparse
import subprocess
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from ps4 import MODERATE, applied_points
from real_studies import DESIGNS, Pool, one_population, resumed, sequence, sequencer, surveyed

from readtrend import Cohort
from readtrend.arrays import Reads, take
from readtrend.simulate.kit import discovered

DEPTHS = (4, 30), (30, 60)
ODDS_RATIO = 5
SITES_TO_LEARN_FROM = 5000


def tested(reads, genes, case, kept, components):
    """The p-values of each gene, whose rows of `reads` are given, and its sites' PS4 evidence."""
    reads = take(reads, np.ix_(np.concatenate(genes), kept))
    gene = np.repeat(np.arange(len(genes)), [len(rows) for rows in genes])
    learnt_from = take(reads, slice(None, None, len(gene) // SITES_TO_LEARN_FROM + 1))
    cohort = Cohort(*learnt_from, case[kept], covariates=components[kept])
    fitted = cohort.gene(*reads, gene=gene)
    return (
        fitted.test_each()
        .filter(regex="_p$")
        .assign(kept=kept.sum(), pcs=components.shape[1], sites=np.bincount(gene))
        .assign(moderate=np.bincount(gene, applied_points(fitted) >= MODERATE))
    )


def genes_of(panel, rows, usable):
    """For each gene of chromosomes 21 and 22, its places among `rows`."""
    whole = [gene for gene in panel.genes() if panel.chrom[gene.start] > 20]
    places = (np.arange(*np.searchsorted(rows, [gene.start, gene.stop])) for gene in whole)
    return [gene[usable[gene]] for gene in places if usable[gene].any()]


def by_plink2(panel, study):
    """Whom it keeps, and its components."""
    n_people = len(study.case)
    with TemporaryDirectory() as folder:
        codes = np.pad(np.array([3, 2, 0], np.uint8)[study.genotype], [(0, 0), (0, -n_people % 4)])
        packed = codes.reshape(len(codes), -1, 4) @ np.array([1, 4, 16, 64], np.uint8)
        np.r_[np.array([108, 27, 1], np.uint8), packed.ravel()].tofile(f"{folder}/in.bed")
        sites = np.column_stack([panel.chrom[study.rows], study.rows, panel.pos[study.rows]])
        np.savetxt(f"{folder}/in.bim", sites, "%d v%d 0 %d C A")
        np.savetxt(f"{folder}/in.fam", np.arange(n_people), "0 p%d 0 0 0 -9")
        for step in (
            "--indep-pairwise 1000kb 0.2 --king-cutoff 0.0884",
            "--keep plink2.king.cutoff.in.id --extract plink2.prune.in --pca 10",
        ):
            command = f"plink2 --threads 1 --bfile in --maf 0.01 {step}".split()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        table = pd.read_table(f"{folder}/plink2.eigenvec", index_col="IID").filter(like="PC")
    components = table.reindex([f"p{person}" for person in range(n_people)]).to_numpy()
    return np.isfinite(components[:, 0]), components


def null_study(rng, design, way, *depths):
    pool = Pool(rng)
    study = sequence(pool, *DESIGNS[design](pool), depths)
    reads, people = study.reads, as_given(study.case)
    if way == "on":
        found = surveyed(reads, study.case)
        people = found.kept, found.components
    elif way == "plink2":
        reads = Reads(50 * study.genotype.astype(np.int32), np.full(study.genotype.shape, 100))
        people = by_plink2(pool.panel, study)
    return tested(reads, genes_of(pool.panel, study.rows, discovered(reads)), study.case, *people)


def as_given(case):
    return np.ones_like(case), np.zeros((len(case), 0))


def power_study(rng, *depths):
    """Each gene's genotypes are dealt anew, so that carriers are likelier to be cases."""
    pool = Pool(rng)
    study = sequence(pool, *one_population(pool), depths)
    found, genotype = surveyed(study.reads, study.case), study.genotype.copy()
    rare = genotype.mean(axis=1) <= 0.02
    for gene in genes_of(pool.panel, study.rows, rare):
        carriers_first = np.argsort(~genotype[gene].any(axis=0), kind="stable")
        arrival = rng.exponential(np.where(study.case, 1 / ODDS_RATIO, 1))
        genotype[np.ix_(gene, arrival.argsort())] = genotype[np.ix_(gene, carriers_first)]
    reads = sequencer(study.case, depths, rng).reads(genotype[rare])
    genes = genes_of(pool.panel, study.rows[rare], discovered(reads))
    related = " with a relative" * (not found.kept.all())
    ways = {f"on{related}": (found.kept, found.components), f"off{related}": as_given(study.case)}
    return pd.concat(tested(reads, genes, study.case, *ways[way]).assign(way=way) for way in ways)


def rates(table, levels, relative):
    p = table.filter(regex="_p$")
    rows = {
        level: (p < level).sum() / (p.count() * level if relative else len(p)) for level in levels
    }
    about = {"genes": p["combined_p"].count(), **table[["kept", "pcs"]].mean()}
    about["PS4 moderate, %"] = 100 * table["moderate"].sum() / table["sites"].sum()
    return pd.DataFrame(rows).T.rename_axis("level").assign(**about)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=8)
    parser.add_argument("--ways", nargs="+", choices=["on", "off", "plink2"], default=["on"])
    parser.add_argument("--depths", type=int, nargs=2, help="of the cases and of the controls")
    options = parser.parse_args()
    numbers, summary = range(options.studies), {}
    for design in options.designs:
        for depths in [tuple(options.depths)] if options.depths else DEPTHS:
            if design == "power":
                table = pd.concat(resumed(power_study, number, *depths) for number in numbers)
                for way, part in table.groupby("way"):
                    summary[design, way, str(depths)] = rates(part, [0.05, 0.005], False)
                continue
            for way in options.ways:
                if way != "plink2" or depths == DEPTHS[0]:
                    studies = (resumed(null_study, n, design, way, *depths) for n in numbers)
                    summary[design, way, str(depths)] = rates(
                        pd.concat(studies), [0.05, 0.005], True
                    )
    print(pd.concat(summary).round(3).to_string())
