"""Who is found, and who is left out wrongly, with reads simulated for real genotypes.

python benchmarks/people_found.py {kinship,panels,contamination,carriers} [--studies N]
"""

import argparse

import numpy as np
import pandas as pd
from real_genotypes import exons
from real_studies import Pool, continents, resumed, sequencer, surveyed, together

from readtrend import Cohort
from readtrend.errors import InputError
from readtrend.simulate.kit import contaminate

FAMILIES, THIRD_DEGREE = 30, 2**-4.5
CONTINENTS = "AFR", "AMR", "EAS", "EUR", "SAS"
TIES = {
    "duplicate": [("child", "copy")],
    "first degree": [("mother", "child"), ("child", "sibling"), ("sibling", "grandchild")],
    "second degree": [("child", "half sibling"), ("mother", "grandchild"), ("child", "grandchild")],
}


def king(genotype, person, other):
    """KING's robust kinship, from true genotypes."""
    first, second = genotype[:, person], genotype[:, other]
    heterozygous = (first == 1).sum(axis=0) + (second == 1).sum(axis=0)
    return 0.5 - ((first - second) ** 2).sum(axis=0) / (2 * heterozygous)


def common(haplotypes):
    genotype = haplotypes.sum(axis=0, dtype=np.int8)
    rows = genotype.mean(axis=1) > 0.02
    return genotype[rows], rows


def kinship(rng):
    """1,000 people of five continents at 4x. In half of the families, couples are of any two."""
    pool = Pool(rng)

    def founders():
        mixed = pool.draw(FAMILIES // 2, *CONTINENTS)[..., rng.permutation(FAMILIES // 2)]
        return together(mixed, *(pool.draw(FAMILIES // 10, place) for place in CONTINENTS))

    mother, father, breed = founders(), founders(), pool.breeder.children
    family = {"mother": mother, "child": breed(mother, father), "sibling": breed(mother, father)}
    family["copy"], family["half sibling"] = family["child"], breed(mother, founders())
    family["grandchild"] = breed(family["sibling"], founders())
    bred = len(family) * FAMILIES
    genotype, rows = common(together(*family.values(), pool.draw(1000 - bred, *CONTINENTS)))
    case = rng.random(1000) < 0.5
    reads = sequencer(case, (4, 4), rng).reads(genotype, pool.panel.targets()[rows])
    pairs = surveyed(reads, case).pairs
    found = dict(zip(zip(*pairs[:2], strict=True), pairs.relationship(), strict=True))

    members = {role: FAMILIES * at + np.arange(FAMILIES) for at, role in enumerate(family)}
    for degree, ties in TIES.items():
        named = [
            found.get(pair) for a, b in ties for pair in zip(members[a], members[b], strict=True)
        ]
        missed, right = named.count(None), named.count(degree)
        yield {"kind": degree, "pairs": len(named), "found": len(named) - missed, "right": right}
    # Some of the real people are related, so a pair is false if true genotypes deny it.
    in_family = (pairs.other < bred) & (pairs.person % FAMILIES == pairs.other % FAMILIES)
    false = ~in_family & (king(genotype, pairs.person, pairs.other) < THIRD_DEGREE)
    yield {"kind": "strangers", "pairs": 1000 * 999 // 2 - 15 * FAMILIES, "found": false.sum()}


def panels(rng):
    """500 people of three continents and 20 second copies, with only some genes sequenced."""
    pool = Pool(rng)
    cases, controls = continents(pool)
    genotype = together(cases[..., :20], cases, controls).sum(axis=0, dtype=np.int8)
    case, targets = np.arange(520) < 270, pool.panel.targets()
    genes = [gene for gene in pool.panel.genes() if pool.panel.chrom[gene.start] > 20]
    elsewhere = genotype[pool.panel.chrom < 21]
    for depths in (4, 30), (30, 60):
        for n_genes in 10, 30, 50, 100, 300, 1000:
            start = rng.integers(len(genes) - n_genes)
            scattered = np.sort(rng.choice(len(genes), n_genes, replace=False))
            for chosen in scattered, range(start, start + n_genes):
                rows = np.r_[tuple(genes[gene] for gene in chosen)]
                rows = rows[genotype[rows].mean(axis=1) > 0.02]
                reads = sequencer(case, depths, rng).reads(genotype[rows], targets[rows])
                yield {"depths": str(depths), "genes": n_genes} | _in_panel(reads, case, elsewhere)


def _in_panel(reads, case, elsewhere):
    try:
        found = surveyed(reads, case)
    except InputError:
        return {"stopped": 1}
    true = (found.pairs.person < 20) & (found.pairs.other == found.pairs.person + 20)
    return {
        "markers": found.n_markers,
        "components": found.components.shape[1],
        "duplicates found of 20": true.sum(),
        "false pairs": (king(elsewhere, *found.pairs[:2]) < THIRD_DEGREE).sum(),
        "contaminated": (found.excluded == "contaminated").sum(),
        "no counterpart": sum("counterpart" in reason for reason in found.excluded),
    }


def contamination(rng):
    """Of 500 people of three continents, 100 hold DNA of another of them."""
    pool = Pool(rng)
    genotype, rows = common(together(*continents(pool)))
    case, share = np.arange(500) < 250, np.zeros(500)
    share[rng.choice(500, 100, replace=False)] = np.resize([0.02, 0.05, 0.1, 0.2, 0.4], 100)
    mixed = contaminate(genotype, share, (np.arange(500) + rng.integers(1, 500, 500)) % 500)
    found = surveyed(sequencer(case, (4, 30), rng).reads(mixed, pool.panel.targets()[rows]), case)
    table = {"depth": np.where(case, 4, 30), "share": share, "estimate": found.contamination}
    return table | {
        "0.01 or more": found.contamination >= 0.01,
        "left out": found.excluded == "contaminated",
    }


def carriers(rng):
    """What contamination does to a person's rare variants, if they are not left out."""
    pool = Pool(rng, exons())
    genotype = pool.draw(500, "EUR").sum(axis=0, dtype=np.int8)
    genotype = genotype[genotype.any(axis=1) & (genotype.mean(axis=1) <= 0.02)]
    case, share = np.arange(500) < 250, np.resize([0.02, 0.05, 0.1, 0.2, 0.4, *[0] * 20], 500)
    mixed = contaminate(genotype, share, np.roll(np.arange(500), 1))
    reads = sequencer(case, (10, 30), rng).reads(mixed)
    called, true = Cohort(*reads, case).gene(*reads).posteriors().carrier >= 0.5, genotype > 0
    counts = {"true": true, "false": called & ~true, "missed": true & ~called}
    table = {name: cells.sum(axis=0) for name, cells in counts.items()}
    return table | {"depth": np.where(case, 10, 30), "share": share}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["kinship", "panels", "contamination", "carriers"])
    parser.add_argument("--studies", type=int, default=4)
    options = parser.parse_args()
    table = pd.concat(resumed(globals()[options.what], number) for number in range(options.studies))
    if options.what == "kinship":
        summary = table.groupby("kind").sum()
    elif options.what == "panels":
        summary = table.groupby(["depths", "genes"], sort=False).mean()
    elif options.what == "carriers":
        sums = table.groupby(["depth", "share"]).sum()
        summary = 100 * sums[["false", "missed"]].div(sums["true"], axis=0)
    else:
        groups = table.groupby(["depth", "share"])
        summary = groups.mean().assign(sd=groups["estimate"].std(), people=groups.size())
    print(summary.round(3).to_string())
