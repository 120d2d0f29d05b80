"""Three cohorts of real genotypes, combined from their summaries and analysed as one.

python benchmarks/meta.py null [--studies 2]       each with status drawn 15 times
python benchmarks/meta.py measured [--studies 1]   the same with a log-normal trait
python benchmarks/meta.py unequal [--studies 4]    cases and controls at different depths
python benchmarks/meta.py power [--studies 1]

False positives are multiples of the nominal rate.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from real_genotypes import exons
from real_studies import resumed

from readtrend import Cohort
from readtrend.arrays import Reads, take
from readtrend.meta.analysis import Meta
from readtrend.meta.summary import Study
from readtrend.simulate.kit import Kit, Sequencer, discovered
from readtrend.simulate.summary import write_simulated_summary

MAX_MAF, ODDS_RATIO, DRAWS = 0.01, 3.0, 15
TESTS = ["combined_p", "ltt_p", "skat_p", "skato_p", "acatv_p", "heterogeneity_p"]


class Design(NamedTuple):
    continents: list[str]
    """Where there are two, the second has three times the odds of disease."""
    cases: int
    controls: int
    depth: int
    unequal_depths: tuple[int, int]
    """Of controls and cases."""


COHORTS = [
    Design(["EUR"], 250, 250, 30, (40, 8)),
    Design(["AFR"], 31, 620, 60, (15, 60)),
    Design(["EAS", "SAS"], 225, 675, 6, (20, 6)),
]


class Drawn(NamedTuple):
    design: Design
    ancestry: np.ndarray
    case: np.ndarray
    reads: Reads


def gene_numbers():
    sizes = [rows.stop - rows.start for rows in exons().genes()]
    return np.repeat(np.arange(len(sizes)), sizes)


def draw_status(design, ancestry, rng):
    arrival = rng.exponential(1 / 3.0**ancestry)
    return arrival.argsort().argsort() < design.cases


def draw_cohorts(rng, unequal=False, odds_ratio=1.0):
    panel, people, genotypes = exons(), [], []
    for design in COHORTS:
        eligible = np.flatnonzero(panel.people["continent"].isin(design.continents))
        who = rng.choice(eligible, design.cases + design.controls, replace=False)
        people.append((panel.people["continent"].to_numpy()[who] != design.continents[0]) * 1.0)
        genotypes.append(panel.genotypes(who))
    rare = np.hstack(genotypes).mean(axis=1) <= 2 * MAX_MAF
    cohorts = []
    for design, ancestry, genotype in zip(COHORTS, people, genotypes, strict=True):
        case = draw_status(design, ancestry, rng)
        if odds_ratio != 1:
            for group in np.unique(ancestry):
                deal(genotype, rare, np.flatnonzero(ancestry == group), case, odds_ratio, rng)
        depths = design.unequal_depths if unequal else [design.depth]
        sequencer = Sequencer([Kit(depth) for depth in depths], case & unequal, rng)
        cohorts.append(Drawn(design, ancestry, case, sequencer.reads(genotype, panel.targets())))
    return cohorts


def deal(genotype, rare, who, case, odds_ratio, rng):
    """Hand out each gene's genotypes anew, so that carriers are likelier to be cases."""
    for rows in exons().genes():
        own = genotype[rows][:, who]
        carriers_first = np.argsort(~own[rare[rows]].any(axis=0), kind="stable")
        arrival = rng.exponential(np.where(case[who], 1 / odds_ratio, 1))
        genotype[rows, who[arrival.argsort()]] = own[:, carriers_first]


def fit(reads, case=None, batch=0):
    """A cohort, the fit of the sites that it discovers by itself, and their positions."""
    kept = np.flatnonzero(discovered(reads))
    cohort = Cohort(*take(reads, kept), case, batch=batch)
    return cohort, cohort.gene(*take(reads, kept), gene=gene_numbers()[kept]), kept + 1


def combined(fits, traits):
    """For each cohort, `traits` has (values, covariates) by name."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(fits))]
        start = time.process_time()
        for (cohort, fitted, pos), own, path in zip(fits, traits, paths, strict=True):
            nulls = {name: cohort.trait(*given) for name, given in own.items()}
            write_simulated_summary(fitted, nulls, pos, len(exons().genes()), MAX_MAF, path)
        written = time.process_time()
        table = pd.concat(Meta(list(map(Study, paths))).test())
        cost = {"export_s": written - start, "meta_s": time.process_time() - written}
        size = sum(path.stat().st_size for path in paths) / sum(len(pos) for *_, pos in fits)
    return table.assign(**{name: s / len(table) for name, s in cost.items()}, bytes=size)


def redrawn(rng, draw):
    cohorts = draw_cohorts(rng)
    traits = [{f"t{n}": (draw(c), c.ancestry) for n in range(DRAWS)} for c in cohorts]
    return combined([fit(c.reads) for c in cohorts], traits)


def null(rng):
    return redrawn(rng, lambda c: draw_status(c.design, c.ancestry, rng))


def measured(rng):
    return redrawn(rng, lambda c: rng.lognormal(size=len(c.case)) + c.ancestry)


def of_status(cohorts):
    fits = [fit(c.reads, c.case) for c in cohorts]
    return combined(fits, [{"status": (c.case, c.ancestry)} for c in cohorts])


def unequal(rng):
    return of_status(draw_cohorts(rng, unequal=True))


def power(rng, arms):
    cohorts = draw_cohorts(rng, arms == "unequal", ODDS_RATIO)
    _, ancestry, case, reads = zip(*cohorts, strict=True)
    batch = np.repeat(np.arange(len(cohorts)), list(map(len, case)))
    case, reads = np.concatenate(case), Reads(*map(np.hstack, zip(*reads, strict=True)))
    cohort, fitted, _ = fit(reads, case, batch)
    covariates = np.column_stack([batch == 1, batch == 2, np.concatenate(ancestry)])
    pooled = fitted.against(cohort.trait(case, covariates)).test_each(MAX_MAF)
    return pd.concat([of_status(cohorts).assign(way="meta"), pooled.assign(way="pooled")])


def print_false_positives(table):
    p = table[TESTS]
    rates = {level: (p < level).sum() / p.count() / level for level in (0.05, 0.001, 1e-4)}
    print(f"{p['combined_p'].count():,} genes\n{pd.DataFrame(rates).T.round(2)}")
    print("CPU seconds a gene and trait, and bytes a site:")
    print(table[["export_s", "meta_s", "bytes"]].median().to_string())


def print_power(table):
    for level in 0.001, 2.5e-6:
        found = (table[TESTS[:-1]] < level).groupby(table["way"]).sum().astype(float)
        found.loc["ratio"] = found.loc["meta"] / found.loc["pooled"]
        print(f"Genes below {level:g}, of {len(table) // 2:,}\n{found.round(3)}")
    effects = table[table["carriers"] > 20].assign(
        covers=lambda t: (t["ci_lower"] <= ODDS_RATIO) & (t["ci_upper"] >= ODDS_RATIO),
        disagree=lambda t: t["heterogeneity_p"] < 0.05,
    )
    ways = {"odds_ratio": "median", "covers": "mean", "disagree": "mean"}
    print(effects.groupby("way").agg(ways).round(3))


if __name__ == "__main__":
    STUDIES = {"null": (null, 2), "measured": (measured, 1), "unequal": (unequal, 4)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*STUDIES, "power"])
    parser.add_argument("--studies", type=int)
    args = parser.parse_args()
    if args.what == "power":
        for arms in "equal", "unequal":
            print(f"\nArms at {arms} depths")
            print_power(pd.concat(resumed(power, n, arms) for n in range(args.studies or 1)))
    else:
        study, usual = STUDIES[args.what]
        print_false_positives(pd.concat(resumed(study, n) for n in range(args.studies or usual)))
