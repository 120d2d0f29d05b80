"""Assemble some shards' matrices, and the coverage of their genes, in one pass over the stores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import encode_allele, is_indel
from readtrend.counts.block import Counts
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import Stretch
from readtrend.counts.reference import zone_bases
from readtrend.counts.store import Stores
from readtrend.matrices.layout import BAND_SITES, COVERED_DEPTH
from readtrend.matrices.run import FOUND_COLUMNS, Run
from readtrend.matrices.writer import write_matrices

_CELLS_AT_ONCE, _FOUND_AT_ONCE = 250_000_000, 2_000_000
"""Bounds on a run of people. In deep reads most cells have an error, so the last comes first."""
_LOW_BITS = (1 << 18) - 1


def assemble_from_counts(
    shards: Mapping[Path, pd.DataFrame],
    regions: pd.DataFrame,
    stores: Sequence[Path],
    batch: Ints,
    reference: Path,
    unmarked: Sequence[int] = (),
) -> pd.DataFrame:
    """Write each file's sites, and return the share of each gene that each batch covers.

    `regions` has the gene, chrom, start and end of the shards' genes. `unmarked` are the people
    whose stores have no marks. Where one of them may be a carrier, nobody's marks are given: an
    artefact that is seen through in one arm alone would look like an association.
    """
    people, genes = Stores(stores), pd.Index(regions["gene"].unique())
    near = people.blocks_near(regions.assign(gene=genes.get_indexer(pd.Index(regions["gene"]))))
    # The shards' sites follow each other as rows, and each shard starts a band.
    padded = [np.arange(len(table) + -len(table) % BAND_SITES) for table in shards.values()]
    site_of_row = np.concatenate(padded, dtype=np.int32)
    rows = np.concatenate([own < len(t) for own, t in zip(padded, shards.values(), strict=True)])
    usable = pd.concat(shards.values()).set_axis(np.flatnonzero(rows)).query("excluded == ''")
    with pysam.FastaFile(str(reference)) as fasta:
        blocks = [_Block(people.layout[number], usable, near[number], fasta) for number in near]
    covered = np.zeros((batch.max() + 1, len(genes)), dtype=np.int64)

    def runs(who: Sequence[int], covered: Ints) -> Iterator[Run]:
        most = min(1 + _CELLS_AT_ONCE // max(len(rows), 1), len(who))
        run, depth = Run(site_of_row, most, _FOUND_AT_ONCE), np.zeros(len(rows), dtype=np.int32)
        for person in who:
            for block, counts in zip(blocks, people.counts(person, list(near)), strict=True):
                run.add_block(counts, block.fill(person, counts, depth, covered[batch[person]]))
            run.add_person(person, depth)
            if run.is_full or person == who[-1]:
                yield run
                run.clear()

    judged_alike = np.zeros(len(rows), dtype=bool)
    for run in runs(unmarked, covered.copy()):
        judged_alike[run.likely_rows()] = True
    with ExitStack() as files:
        bands = []
        for path, table in shards.items():
            writer = files.enter_context(write_matrices(path, len(table), len(stores)))
            sites = np.arange(len(table))
            bands += [(writer, sites[at : at + BAND_SITES]) for at in sites[::BAND_SITES]]
        for run in runs(range(len(stores)), covered):
            for (writer, sites), tile in zip(bands, run.tiles(~judged_alike), strict=True):
                writer.write_tile(run.people[0], sites, tile[0][: len(sites)], *tile[1:])
    sizes = (regions["end"] - regions["start"]).groupby(regions["gene"]).sum()[genes].to_numpy()
    return pd.DataFrame(covered.T / sizes[:, None] / np.bincount(batch).clip(1), index=genes)


class _Block:
    """Where the sites and regions lie in one block of the stores."""

    def __init__(
        self, stretch: Stretch, sites: pd.DataFrame, regions: pd.DataFrame, fasta: pysam.FastaFile
    ) -> None:
        sites = sites[sites["chrom"] == stretch.contig].sort_values("pos")
        sites = sites[stretch.offset_of(sites["pos"].to_numpy() - 1) >= 0]
        rows, positions = sites.index.to_numpy(np.int64), sites["pos"].to_numpy(np.int64) - 1
        alleles = np.array(
            [*map(encode_allele, sites["ref"].tolist(), sites["alt"].tolist())], dtype=np.int64
        )
        self._sites = np.array([positions, rows, alleles])
        may_be_site = np.bincount(positions & _LOW_BITS, minlength=_LOW_BITS + 1) > 0
        self._may_be_site = np.packbits(may_be_site, bitorder="little")
        indel = is_indel(alleles)
        substitution = ~indel & stretch.on_target(positions)
        bases = stretch.target_bases_before(positions[substitution])
        self._substitutions = np.column_stack([rows[substitution], bases]).astype(np.uint32)
        self._indel_rows = rows[indel]
        anchors = stretch.offset_of(positions[indel])
        self._windows = windows(stretch, zone_bases(fasta, stretch), anchors, alleles[indel])
        # A gene's exons mostly follow each other among the target bases, and are then one region.
        gene = regions["gene"].to_numpy()
        start, end = stretch.target_bases_before(regions[["start", "end"]].to_numpy()).T
        gap = (gene[1:] != gene[:-1]) | (start[1:] != end[:-1])
        first, last = np.append(True, gap), np.append(gap, True)
        self._regions = np.column_stack([gene[first], start[first], end[last]])

    def fill(self, person: int, counts: Counts, depth: Ints, covered: Ints) -> Ints:
        """Fill in one person's depths, add their covered bases, and return what else is found."""
        _read_depth(counts.depth, self._substitutions, depth, self._regions, covered)
        depth[self._indel_rows] = spanning(counts.opened, counts.closed, self._windows)
        return _find_alleles(person, self._sites, self._may_be_site, *counts.cells, depth)


@kernel
def _read_depth(at_bases: Ints, sites: Ints, depth: Ints, regions: Ints, covered: Ints) -> None:
    for site in range(len(sites)):
        depth[sites[site, 0]] = at_bases[sites[site, 1]]
    for region in range(len(regions)):
        bases = np.int32(0)
        for base in range(regions[region, 1], regions[region, 2]):
            bases = np.int32(bases + (at_bases[np.uint64(base)] >= COVERED_DEPTH))
        covered[regions[region, 0]] += bases


@kernel
def _find_alleles(
    person: int,
    sites: Ints,
    may_be_site: Ints,
    positions: Ints,
    alleles: Ints,
    reads: Ints,
    informative: Ints,
    depth: Ints,
) -> Ints:
    """Walk sites and cells side by side. Substitutions vie with each other, and so do indels."""
    n_sites, near, n_near = sites.shape[1], np.empty(len(positions), dtype=np.int64), 0
    for cell in range(len(positions)):  # Most cells are errors at other bases.
        near[np.uint64(n_near)], bit = cell, positions[cell] & _LOW_BITS
        n_near += may_be_site[bit >> 3] >> (bit & 7) & 1
    found = np.empty((n_sites, len(FOUND_COLUMNS)), dtype=np.int32)
    site = n_found = 0
    for first in near[:n_near]:
        position, end = positions[first], first + 1
        while site + 8 < n_sites and sites[0, np.uint64(site + 8)] < position:
            site += 8
        while site < n_sites and sites[0, np.uint64(site)] < position:
            site += 1
        while site < n_sites and sites[0, site] == position:
            while end < len(positions) and positions[end] == position:
                end += 1
            row, allele, own, alt, further = sites[1, site], sites[2, site], first, 0, 0
            for cell in range(first, end):
                if alleles[cell] == allele:
                    own, alt, depth[row] = cell, reads[cell], informative[cell]
                elif (0 <= alleles[cell] < 4) == (0 <= allele < 4):
                    further += reads[cell]
            other = min(further, depth[row] - alt)
            for column, value in enumerate((row, person, alt, other, own)):
                found[n_found, column] = value
            n_found += alt + other > 0
            site += 1
    return found[:n_found].copy()
