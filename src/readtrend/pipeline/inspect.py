"""A closer look at one gene and mask."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints, Reads, blocks, take
from readtrend.association.ltt import gene_ltt
from readtrend.genotypes.patterns import minor_reads
from readtrend.genotypes.posteriors import posteriors
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import gene_reader, read_genes, read_study

MOST_LEFT_OUT = 40
"""Only this many sites, those with the most carriers, can plausibly drive a gene."""


class GeneDetail(NamedTuple):
    """The sites of a gene in one mask."""

    rows: Ints
    """In the shard's table of sites."""
    reads: Reads
    """Counted for the minor allele."""
    carrier: Floats
    leave_one_out_p: Floats
    """The LTT without each site; NaN where it was not tried, 1 where nothing is left to test."""


def inspect_gene(
    config: Config, cohort: Path, read_model: Path, matrices: Path, fits: Path, gene: str, mask: str
) -> GeneDetail:
    """Fetch a gene's reads and posteriors, and test it again without each site."""
    study, (stored,) = read_study(config, cohort, read_model), read_genes(fits, gene)
    chosen = stored.masks[mask]
    sites, fit = np.flatnonzero(chosen), take(stored.fit.sites, chosen)
    without = np.full(len(sites), np.nan)
    with MatrixFile(matrices) as file:
        read = gene_reader(file, stored.rows)
        reads = read(sites)
        if mask in stored.tested:
            carriers = stored.fit.evidence.totals.carriers[chosen].sum(axis=1)
            for place in np.argsort(-carriers, kind="stable")[:MOST_LEFT_OUT]:
                rest = chosen & (np.arange(len(chosen)) != sites[place])
                without[place] = np.fmin(gene_ltt(study, read, stored.fit, rest).ltt_p, 1)
    carrier = np.empty(reads.alt.shape, dtype=np.float16)
    for rows in blocks(*reads.alt.shape):
        carrier[rows] = posteriors(take(reads, rows), take(fit, rows), study.read_model).carrier
        reads.alt[rows] = minor_reads(take(reads, rows), fit.flipped[rows]).alt
    return GeneDetail(stored.rows[chosen], reads, carrier, without)
