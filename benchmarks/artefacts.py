"""Genes with an artefact that looks like heterozygotes, and what the guard costs true ones.

python benchmarks/artefacts.py null [--genes 1000] [--people 200] [artefact ...]
python benchmarks/artefacts.py power [--genes 1000]

In `null`, no gene is associated, and each has one false site in the cases. Stutter has no mark,
and lies in a repeat, as does one true site of each gene.
"""

import argparse
import itertools
import zlib

import numpy as np
import pandas as pd
from simulated import max_maf, simulate_study

from readtrend import Cohort
from readtrend.arrays import MARKS
from readtrend.simulate.marks import add_artefact, draw_marks
from readtrend.simulate.scenario import Arm, Scenario

EXOME_WIDE = 2.5e-6
SHARES, AFFECTED = (0.2, 0.35, 0.5), (0.05, 0.15, 0.5)
UNMARKED, STUTTER = "no mark", "stutter"
REPEAT = 8


def study(depths, people, n_genes, seed, odds_ratio=1.0, error=0.001):
    arms = [Arm(people, depth, error, 0.47, 0.8, 0.3) for depth in depths]
    scenario = Scenario(*arms, (4, 12), (0.0005, 0.008), site_balance_spread=0.03)
    who, (genes,) = simulate_study(scenario, n_genes, seed, odds_ratio)
    return who.case, genes


def results(case, reads, gene, marks, cap, slip=False):
    sites = {"marks": marks, "indel": slip, "repeat": REPEAT}
    fitted = Cohort(*reads, case, **sites).gene(*reads, gene=gene, **sites)
    return fitted.test_each(cap), fitted.evidence.sites.artefact_probability > 0.5


def null_genes(artefact, depth, people, n_genes):
    """The genes take turns at each share of reads and of people."""
    rng = np.random.default_rng([zlib.crc32(artefact.encode()), depth])
    case, (reads, genotype, gene) = study((depth, depth), people, n_genes, rng)
    first = np.flatnonzero(np.diff(gene, prepend=-1))
    genotype[first], reads.alt[first] = 0, rng.binomial(reads.depth[first], 0.001)
    settings = list(itertools.product(SHARES, AFFECTED))
    false = np.zeros_like(reads.alt)
    for turn, (share, affected) in enumerate(settings):
        rows, cells = first[turn :: len(settings)], np.zeros(false.shape, dtype=bool)
        cells[rows] = case & (rng.random((len(rows), len(case))) < affected)
        reads, added = add_artefact(reads, cells, share, rng)
        false += added
    marks = draw_marks(reads, genotype, rng, false, artefact, bait_edges=0.0)
    slip = np.isin(np.arange(len(gene)), [first, first + 1]) & (artefact == STUTTER)
    table, flagged = results(case, reads, gene, marks, 0.5, slip)
    share = np.resize([share for share, _ in settings], n_genes)
    return table.assign(artefact=artefact, depth=depth, share=share, flagged=flagged[first])


def rates(genes):
    return pd.Series(
        {
            "genes": len(genes),
            "named": genes.flagged.mean(),
            "LTT / 0.05": np.mean(genes.ltt_p < 0.05) / 0.05,
            "combined / 0.05": np.mean(genes.combined_p < 0.05) / 0.05,
            "exome-wide": np.sum(genes.combined_p < EXOME_WIDE),
        }
    )


def power(depths, error, bait_edges, slips, n_genes):
    """Of the LTT at 0.005, on the same counts with and without their marks and repeats."""
    rng = np.random.default_rng(1)
    case, (reads, genotype, gene) = study(depths, 500, n_genes, rng, 2.5, error)
    marks = draw_marks(reads, genotype, rng, bait_edges=bait_edges)
    cap, slip = max_maf(len(case)) * 2, rng.random(len(gene)) < slips
    plain, _ = results(case, reads, gene, None, cap)
    table, flagged = results(case, reads, gene, marks, cap, slip)
    without, found = np.mean(plain.ltt_p < 0.005), np.mean(table.ltt_p < 0.005)
    return {"counts": without, "marks": found, "ratio": found / without, "named": flagged.mean()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["null", "power"])
    parser.add_argument("artefacts", nargs="*", default=[*MARKS, STUTTER, UNMARKED])
    parser.add_argument("--genes", type=int, default=1000)
    parser.add_argument("--people", type=int, default=200, help="in each arm")
    options = parser.parse_args()
    if options.what == "null":
        genes = pd.concat(
            null_genes(artefact, depth, options.people, options.genes)
            for artefact in options.artefacts
            for depth in (10, 30)
        )
        # Without a mark, all depends on the share.
        genes["share"] = genes.share.astype(str).where(genes.artefact == UNMARKED, "all")
        print(genes.groupby(["artefact", "share", "depth"]).apply(rates).round(2).to_string())
    else:
        studies = {
            "4x": ((4, 4), 0.005, 0.1, 0),
            "10x": ((10, 10), 0.001, 0.1, 0),
            "30x": ((30, 30), 0.001, 0.1, 0),
            "10x, all at a bait's edge": ((10, 10), 0.001, 1.0, 0),
            "30x, all at a bait's edge": ((30, 30), 0.001, 1.0, 0),
            "30x, a tenth in repeats": ((30, 30), 0.001, 0.1, 0.1),
        }
        table = {name: power(*each, options.genes) for name, each in studies.items()}
        print(pd.DataFrame(table).T.round(3).to_string())
