"""The reads and genotypes behind one result."""

from typing import NamedTuple

from readtrend.arrays import Floats, Ints, Marks, Reads


class GeneDetail(NamedTuple):
    """The sites of a gene in one mask, or a single site, by the trait's people."""

    rows: Ints
    """In the shard's table of sites."""
    reads: Reads
    """Counted for the minor allele."""
    carrier: Floats
    leave_one_out_p: Floats
    """The LTT without each site; NaN where it was not tried, 1 where nothing is left to test."""
    homozygous: Floats
    """The chance of having the minor allele alone: two copies, or a male's one."""
    marks: Marks
    """Its sites are places in `rows`."""
    biallelic: Floats | None = None
    """In a recessive mask, each person's chance that no copy of the gene is spared."""
