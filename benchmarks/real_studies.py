"""Null case-control studies of real people, confounded in the ways that real studies are."""

import inspect
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from real_genotypes import WORK, Panel, coding_snps, exons

from readtrend.files import write_table
from readtrend.people.markers import Sites
from readtrend.people.survey import Policy, survey
from readtrend.simulate.breeding import Breeder
from readtrend.simulate.kit import Kit, Sequencer
from readtrend.sources import PACKAGE, files_digest, imported_sources

ARM = 250


@cache
def exome():
    """Coding SNPs of chromosomes 1 to 20, in random phase, and all exonic SNVs of 21 and 22."""
    snps, whole = coding_snps(), exons()
    _, in_snps, in_exons = np.intersect1d(
        snps.people["sample"], whole.people["sample"], return_indices=True
    )
    rows = snps.chrom < 21
    first, second = snps.haplotypes[:, rows].take(in_snps, axis=2)
    swap = (first ^ second) & np.random.default_rng(0).integers(2, size=first.shape, dtype=np.int8)
    return Panel(
        np.hstack([[first ^ swap, second ^ swap], whole.haplotypes.take(in_exons, axis=2)]),
        np.concatenate([snps.chrom[rows], whole.chrom]),
        np.concatenate([snps.pos[rows], whole.pos]),
        snps.people.iloc[in_snps].reset_index(drop=True),
    )


class Pool:
    """Hands out real people at random, each once."""

    def __init__(self, rng, panel=None):
        self.panel, self.rng = panel or exome(), rng
        self.breeder = Breeder(self.panel.chrom, self.panel.pos, rng)
        self._left = self.panel.people.iloc[rng.permutation(len(self.panel.people))]

    def draw(self, n, *places):
        """The haplotypes of people of these populations or continents, in order of population."""
        wanted = self._left[["population", "continent"]].isin(places).any(axis=1)
        chosen = self._left[wanted].head(n).sort_values("population", kind="stable").index
        assert len(chosen) == n, f"too few people of {places}"
        self._left = self._left.drop(chosen)
        return self.panel.haplotypes.take(chosen, axis=2)


def together(*people):
    return np.concatenate(people, axis=2)


def one_population(pool):
    people = pool.draw(300, "CHB", "CHS", "CDX", "KHV")
    return np.array_split(people[:, :, pool.rng.permutation(300)], 2, axis=2)


def continents(pool):
    cases = pool.draw(200, "EUR"), pool.draw(25, "AFR"), pool.draw(25, "EAS")
    controls = pool.draw(125, "EUR"), pool.draw(75, "AFR"), pool.draw(50, "EAS")
    return together(*cases), together(*controls)


def matched(pool):
    """The people of `continents`, dealt into the arms at random."""
    return np.split(together(*continents(pool))[..., pool.rng.permutation(2 * ARM)], 2, axis=2)


def admixed(pool):
    """Mosaics of Europeans and West Africans. The cases are 62% European, the controls 38%."""
    share = pool.rng.beta(2.5, 1.5, ARM)
    sources = pool.draw(ARM, "CEU", "GBR", "IBS"), pool.draw(ARM, "YRI", "ESN", "GWD", "MSL")
    return np.split(pool.breeder.admixed(*sources, share), 2, axis=2)


def finnish(pool):
    others = "CEU", "GBR", "IBS", "TSI"
    cases = pool.draw(75, "FIN"), pool.draw(ARM - 75, *others)
    return together(*cases), together(pool.draw(24, "FIN"), pool.draw(ARM - 24, *others))


def sibships(pool):
    parents = pool.draw(120, "EUR")
    siblings = [pool.breeder.children(parents[..., ::2], parents[..., 1::2]) for _ in range(3)]
    return together(*siblings, pool.draw(70, "EUR")), pool.draw(ARM, "EUR")


def duplicates(pool):
    cases = pool.draw(ARM - ARM // 6, "EUR")
    twice = pool.rng.choice(cases.shape[2], ARM // 6, replace=False)
    return together(cases, cases[..., twice]), pool.draw(ARM, "EUR")


DESIGNS = {
    design.__name__: design
    for design in (matched, continents, admixed, finnish, sibships, duplicates)
}


class Study(NamedTuple):
    """Sites at which nobody has the alternate allele are left out."""

    rows: np.ndarray
    genotype: np.ndarray
    case: np.ndarray
    reads: tuple


def sequence(pool, cases, controls, depths):
    """Each arm has a kit of its own. `depths` is of the cases, then of the controls."""
    genotype = together(cases, controls).sum(axis=0, dtype=np.int8)
    case = np.arange(genotype.shape[1]) < cases.shape[2]
    rows = np.flatnonzero(genotype.any(axis=1))
    reads = sequencer(case, depths, pool.rng).reads(genotype[rows], pool.panel.targets()[rows])
    return Study(rows, genotype[rows], case, reads)


def sequencer(case, depths, rng):
    kits = Kit(depth=depths[1]), Kit(depth=depths[0], error=0.002, balance=0.45)
    return Sequencer(kits, case, rng)


def surveyed(reads, case, **policy):
    return survey(Sites.of(reads), case, case, ~case, Policy(**policy))


def resumed(study, number, *arguments):
    """The table that `study(rng, *arguments)` gives, kept until the code that it runs changes."""
    sources = [PACKAGE / "api.py", Path(__file__), Path(inspect.getfile(study))]
    code = files_digest({file for source in sources for file in imported_sources(source)})
    name = "-".join(map(str, [study.__name__, *arguments, number]))
    path = WORK / f"people-{code}" / f"{name}.parquet"
    if not path.exists():
        rng = np.random.default_rng(number)
        write_table(pd.DataFrame(study(rng, *arguments)), path)
    return pd.read_parquet(path)
