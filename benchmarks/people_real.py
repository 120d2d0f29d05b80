"""Ancestry, duplicates and contamination on real reads, with PCAngsd beside it.

python benchmarks/people_real.py [--thinnings 10]

PCAngsd must be importable: `pip install pcangsd`.
"""

import argparse
import gzip
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
from real_genotypes import DATA, WORK, labels, real_reads
from real_studies import surveyed
from scipy.spatial import KDTree

from readtrend.arrays import Reads
from readtrend.simulate.kit import Kit, Sequencer


def thinned(reads, share, rng):
    alt = rng.binomial(reads.alt, share)
    return Reads(alt, alt + rng.binomial(reads.depth - reads.alt, share))


def pcangsd(reads, name):
    """Its first four components at its default settings, from likelihoods with 1% errors."""
    covariance = WORK / f"pcangsd-{name}.cov"
    if not covariance.exists():
        share = np.array([0.01, 0.5, 0.99])
        alt, depth = (counts[..., None] for counts in reads)
        likelihood = share**alt * (1 - share) ** (depth - alt)
        table = (likelihood / likelihood.sum(axis=2, keepdims=True)).reshape(len(alt), -1)
        with gzip.open(WORK / "pcangsd.beagle.gz", "wt", compresslevel=1) as file:
            print("marker", "allele1", "allele2", *range(table.shape[1]), sep="\t", file=file)
            np.savetxt(file, table, "1_1\t0\t1" + "\t%.6f" * table.shape[1])
        command = "-m", "pcangsd.main", "-b", "pcangsd.beagle.gz", "-o", covariance.stem
        subprocess.run([sys.executable, *command], cwd=WORK, check=True, capture_output=True)
    variance, axes = np.linalg.eigh(np.loadtxt(covariance))
    return (axes * np.sqrt(variance.clip(0)))[:, :-5:-1]


def judge(components, people, case):
    continent = people["continent"].to_numpy(str)

    def right(place):
        return (continent[KDTree(place).query(place, 2)[1][:, 1]] == continent).sum()

    table = pd.DataFrame(components)
    within = table - table.groupby(people["population"]).transform("mean")
    return {
        "components": components.shape[1],
        "right continent": right(components),
        "with unit variances": right(components / components.std(axis=0)),
        "largest arm difference": ((within[case].mean() - within[~case].mean()) / within.std())
        .abs()
        .max(),
    }


def ancestry(thinnings):
    reads, samples = real_reads("1kg-ancestry/284-with-depths.vcf.gz")
    people, rows = labels(samples), {}
    for number in range(thinnings + 1):
        rng = np.random.default_rng(number)
        shuffled = people.sample(frac=1, random_state=rng).sort_values("population", kind="stable")
        case = np.isin(np.arange(len(people)), shuffled.index[::2])
        some = thinned(reads, np.where(case, 1 / 3, 1), rng) if number else reads
        found, kind = surveyed(some, case), "half thinned" if number else "as they are"
        rows[kind, "readtrend", number] = judge(found.components, people, case) | {
            "left out": (~found.kept).sum(),
            "contamination of 0.01 or more": (found.contamination >= 0.01).sum(),
        }
        rows[kind, "PCAngsd", number] = judge(pcangsd(some, number), people, case)
    table = pd.DataFrame(rows).T.groupby(level=[0, 1]).agg(["mean", "min", "max"])
    print(table.T.round(2).to_string())


def duplicates():
    reads, samples = real_reads("vcf/exome-chr20.vcf.gz")
    found, person = surveyed(reads, np.zeros(len(samples), bool)), [s[-7:] for s in samples]
    true = {(i, j) for i, j in combinations(range(len(samples)), 2) if person[i] == person[j]}
    pairs = set(zip(*found.pairs.duplicates()[:2], strict=True))
    print(f"{found.n_markers} markers: {len(pairs & true)} of {len(true)} duplicate pairs", end="")
    print(f", {len(pairs - true)} false, and {len(found.pairs.person) - len(pairs)} related pairs")


def mixture_in_a_cohort(share, rng, strangers=200):
    """The real mixture, then clean people drawn at its file's allele frequencies."""
    table = pd.read_table(DATA / "contamination" / f"mixture-{share}.tsv.gz", skiprows=1, dtype=str)
    table = table[table["contig"].str.isdigit()].astype(float)
    genotype = rng.binomial(2, table[["allele_frequency"]], (len(table), strangers))
    alt, depth = Sequencer([Kit()], np.zeros(strangers, int), rng).reads(genotype)
    mixed = table["alt_count"], table[["ref_count", "alt_count", "other_alt_count"]].sum(axis=1)
    return Reads(
        *(np.column_stack(pair).astype(int) for pair in zip(mixed, (alt, depth), strict=True))
    )


def contamination():
    for share in (0.01, 0.05):
        reads = mixture_in_a_cohort(share, np.random.default_rng(1))
        mixed, *clean = surveyed(reads, np.arange(reads.alt.shape[1]) % 2 == 0).contamination
        print(f"mixture of {share}: {mixed:.3f}; clean people at most {max(clean):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thinnings", type=int, default=10)
    ancestry(parser.parse_args().thinnings)
    duplicates()
    contamination()
