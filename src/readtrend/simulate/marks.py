"""Marks and artefacts drawn directly on counts, which is far quicker than writing reads."""

import numpy as np

from readtrend.arrays import MARKS, Bools, Ints, Marks, Reads

ON_RIGHT_READS = np.array([0.5, 0.5, 0.2, 0.15, 0.02, 0.03])
ON_WRONG_READS = np.array([0.5, 0.5, 0.35, 0.6, 0.05, 0.15])
SITE_SPREAD, PERSON_SPREAD, ALLELE_SPREAD = 0.7, 0.4, 0.3
"""Of the log odds of a mark: between sites, between people, and between a site's two alleles."""
WITH_NEIGHBOURS = 0.01
"""Share of true variants that lie so near others that most of their reads show those too."""
PURITY = 0.95


def add_artefact(
    reads: Reads, affected: Bools, share: float, rng: np.random.Generator
) -> tuple[Reads, Ints]:
    """Turn a share of the affected cells' reads into alternate ones, and count those."""
    false = np.zeros_like(reads.alt)
    false[affected] = rng.binomial((reads.depth - reads.alt)[affected], share)
    return Reads(reads.alt + false, reads.depth), false


def draw_marks(
    reads: Reads,
    genotype: Ints,
    rng: np.random.Generator,
    false: Ints | None = None,
    mark: str | None = None,
    bait_edges: float = 0.1,
) -> Marks:
    """`false` alternate reads have `mark`. At the edge of a bait, all reads favour one strand."""
    (n_sites, n_people), (site, person) = genotype.shape, np.nonzero(reads.alt)
    of_site = rng.normal(0, SITE_SPREAD, (n_sites, len(MARKS)))
    of_site[:, 0] += (rng.random(n_sites) < bait_edges) * rng.choice([-4, 4], n_sites)
    of_person = np.random.default_rng(n_people).normal(0, PERSON_SPREAD, (n_people, len(MARKS)))
    of_allele = rng.normal(0, ALLELE_SPREAD, of_site.shape)
    of_allele[:, -1] += 5 * (rng.random(n_sites) < WITH_NEIGHBOURS)
    odds = np.exp(of_site[site] + of_person[person])
    right = odds * ON_RIGHT_READS / (1 - ON_RIGHT_READS)
    wrong = odds * ON_WRONG_READS / (1 - ON_WRONG_READS)
    own = np.where(genotype[site, person, None] > 0, right * np.exp(of_allele[site]), wrong)

    alt, depth = (counts[site, person, None] for counts in reads)
    added = 0 * alt if false is None else false[site, person, None]
    on_added = np.where(np.array(MARKS) == mark, PURITY, right / (1 + right))
    return Marks(
        site,
        person,
        rng.binomial(alt - added, own / (1 + own)) + rng.binomial(added, on_added),
        rng.binomial(depth - alt, right / (1 + right)),
    )
