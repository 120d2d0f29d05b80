"""Assemble a shard's matrices, and the coverage of its genes, in one pass over the stores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import Bools, Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import encode_allele, is_indel
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import Stretch
from readtrend.counts.reference import zone_bases
from readtrend.counts.store import Counts, Stores
from readtrend.matrices.file import COVERED_DEPTH, write_matrices

_PEOPLE_AT_ONCE = 256


def assemble_from_counts(
    sites: pd.DataFrame,
    regions: pd.DataFrame,
    stores: Sequence[Path],
    case: Bools,
    reference: Path,
    output: Path,
) -> pd.DataFrame:
    """Write the counts of the sites, and return each gene's covered share of bases in each arm.

    `regions` has the gene, chrom, start and end of the shard's genes.
    """
    people = Stores(stores)
    genes = pd.Index(regions["gene"].unique())
    near = people.blocks_near(regions.assign(gene=genes.get_indexer(pd.Index(regions["gene"]))))
    usable = sites.reset_index(drop=True).query("excluded == ''")
    with pysam.FastaFile(str(reference)) as fasta:
        blocks = [_Block(people.layout[number], usable, near[number], fasta) for number in near]

    with write_matrices(output, len(sites), len(stores)) as writer:
        for first in range(0, len(stores), _PEOPLE_AT_ONCE):
            batch = range(first, min(first + _PEOPLE_AT_ONCE, len(stores)))
            matrices = np.zeros((len(batch), 3, len(sites)), dtype=np.int32)
            for person, columns in zip(batch, matrices, strict=True):
                for block, counts in zip(blocks, people.counts(person, near), strict=True):
                    block.add(counts, bool(case[person]), columns)
            alt, depth, other = matrices.transpose(1, 2, 0)
            writer.write(alt, depth, other, first_person=first)

    covered = np.zeros((len(genes), 2))
    for block in blocks:
        np.add.at(covered, block.genes, block.covered_bases())
    sizes = (regions["end"] - regions["start"]).groupby(regions["gene"]).sum()[genes].to_numpy()
    shares = covered / sizes[:, None] / np.maximum([np.sum(~case), np.sum(case)], 1)
    return pd.DataFrame(
        {"gene": genes, "case_covered": shares[:, 1], "control_covered": shares[:, 0]}
    )


class _Block:
    """Where the sites and regions of a shard lie in one block of the stores."""

    def __init__(
        self, stretch: Stretch, sites: pd.DataFrame, regions: pd.DataFrame, fasta: pysam.FastaFile
    ) -> None:
        sites = sites[sites["chrom"] == stretch.contig].sort_values("pos")
        sites = sites[stretch.offset_of(sites["pos"].to_numpy() - 1) >= 0]
        positions = sites["pos"].to_numpy(np.int64) - 1
        codes = list(map(encode_allele, sites["ref"], sites["alt"]))
        self._rows = sites.index.to_numpy(np.int64)
        self._offsets = stretch.offset_of(positions)
        self._alleles = np.array(codes, dtype=np.int64)
        indel = is_indel(self._alleles)
        substitution = ~indel & stretch.on_target(positions)
        self._substitution_rows = self._rows[substitution]
        self._substitution_bases = stretch.target_bases_before(positions[substitution])
        self._indel_rows = self._rows[indel]
        bases = zone_bases(fasta, stretch)
        self._windows = windows(stretch, bases, self._offsets[indel], self._alleles[indel])

        self.genes = regions["gene"].to_numpy()
        self._regions = stretch.target_bases_before(regions[["start", "end"]].to_numpy().T)
        self._people_covered = np.zeros((2, stretch.target_bases), dtype=np.int32)

    def add(self, counts: Counts, case: bool, columns: Ints) -> None:
        """Fill in one person's alt, depth and other, which are the rows of `columns`."""
        depth = columns[1]
        depth[self._substitution_rows] = counts.depth.take(self._substitution_bases)
        depth[self._indel_rows] = spanning(counts.opened, counts.closed, self._windows)
        _fill_alleles(self._rows, self._offsets, self._alleles, *counts.cells, columns)
        _count_covered(counts.depth, self._people_covered[int(case)])

    def covered_bases(self) -> Ints:
        """The covered bases of each region, summed over controls and over cases."""
        before = np.pad(np.cumsum(self._people_covered, axis=1), ((0, 0), (1, 0))).T
        covered: Ints = before[self._regions[1]] - before[self._regions[0]]
        return covered


@kernel
def _count_covered(depth: Ints, people_covered: Ints) -> None:
    for base in range(len(depth)):
        people_covered[base] += depth[base] >= COVERED_DEPTH


@kernel
def _fill_alleles(
    rows: Ints,
    site_offsets: Ints,
    site_alleles: Ints,
    offsets: Ints,
    alleles: Ints,
    reads: Ints,
    informative: Ints,
    columns: Ints,
) -> None:
    """Walk sites and cells side by side. Substitutions vie with each other, and so do indels."""
    first = 0
    for site in range(len(rows)):
        while first < len(offsets) and offsets[first] < site_offsets[site]:
            first += 1
        row, other, cell = rows[site], 0, first
        while cell < len(offsets) and offsets[cell] == site_offsets[site]:
            if alleles[cell] == site_alleles[site]:
                columns[0, row] = reads[cell]
                columns[1, row] = informative[cell]
            elif (0 <= alleles[cell] < 4) == (0 <= site_alleles[site] < 4):
                other += reads[cell]
            cell += 1
        if other:
            columns[2, row] = min(other, columns[1, row] - columns[0, row])
