"""A closer look at one gene and mask, or at one site."""

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, sum_by
from readtrend.association.scores import REPORTED
from readtrend.genotypes.patterns import minor_reads
from readtrend.pipeline.trait_shard import TraitShard
from readtrend.results.detail import GeneDetail

MOST_LEFT_OUT = 40
"""Only this many sites, those with the most carriers, can plausibly drive a gene."""


def inspect_gene(shard: TraitShard, rows: Ints, mask: str) -> GeneDetail:
    """Fetch the reads and posteriors of a gene's rows, and test it again without each site."""
    chosen = np.zeros(len(shard.sites), dtype=bool)
    chosen[rows] = shard.members[mask][rows]
    without, biallelic = np.full(chosen.sum(), np.nan), None
    for part in (part for part in shard.parts(chosen) if len(part.rows)):
        tried = np.argsort(-part.analysis.carriers.listed, kind="stable")[:MOST_LEFT_OUT]
        analysis, present = shard.analysis(part, mask), shard.model.null.present
        without[tried] = analysis.without_each(tried)
        if shard.masks[mask].inheritance == "recessive":
            both = analysis.pooled(shard.sets(part, mask))
            chance = sum_by(both.person, both.cells[:, REPORTED], len(present))
            biallelic = chance[present].clip(0, 1)
    return _detail(shard, chosen, without)._replace(biallelic=biallelic)


def inspect_site(shard: TraitShard, row: int) -> GeneDetail:
    """The same for a row of the shard's sites, in a mask or not."""
    return _detail(shard, np.arange(len(shard.sites)) == row, np.ones(1))


def _detail(shard: TraitShard, chosen: Bools, without: Floats) -> GeneDetail:
    """Of the people who have the trait."""
    rows, present = np.flatnonzero(chosen), shard.model.null.present
    sites, cells = shard.evidence.of_sites(chosen[shard.rows])
    reads = minor_reads(shard.matrices_of_trait.reads(rows), sites.flipped)
    carrier, homozygous = np.zeros((2, len(rows), len(present)), dtype=np.float16)
    carrier[cells.site, cells.person] = cells.carrier
    homozygous[cells.site, cells.person] = cells.homozygous
    marks = shard.matrices_of_trait.marks(rows)
    return GeneDetail(rows, reads, carrier[:, present], without, homozygous[:, present], marks)
