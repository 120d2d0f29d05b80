"""Assemble a shard's matrices, and the coverage of its genes, in one pass over the stores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import MARKS, Bools, Ints, Marks, Phase
from readtrend.compiled import kernel
from readtrend.counts.alleles import encode_allele, is_indel
from readtrend.counts.block import Counts, Links, likely
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import Stretch
from readtrend.counts.reference import zone_bases
from readtrend.counts.store import Stores
from readtrend.matrices.layout import COVERED_DEPTH, Shown
from readtrend.matrices.writer import write_matrices

_PEOPLE_AT_ONCE, _CELLS_AT_ONCE, _FOUND_AT_ONCE = 2048, 60_000_000, 3_000_000
"""Bounds on a run of people. In deep reads most cells have an error, so the last comes first."""
_CELL = len(Shown._fields)
"""What is found in a store has the rows of `Shown`, and then this one: the number of its cell."""


def assemble_from_counts(
    sites: pd.DataFrame,
    regions: pd.DataFrame,
    stores: Sequence[Path],
    batch: Ints,
    reference: Path,
    output: Path,
    unmarked: Sequence[int] = (),
) -> pd.DataFrame:
    """Write the counts of the sites, and return the share of each gene that each batch covers.

    `regions` has the gene, chrom, start and end of the shard's genes. `unmarked` are the people
    whose stores have no marks. Where one of them may be a carrier, nobody's marks are given: an
    artefact that is seen through in one arm alone would look like an association.
    """
    people = Stores(stores)
    genes = pd.Index(regions["gene"].unique())
    near = people.blocks_near(regions.assign(gene=genes.get_indexer(pd.Index(regions["gene"]))))
    usable = sites.reset_index(drop=True).query("excluded == ''")
    with pysam.FastaFile(str(reference)) as fasta:
        blocks = [_Block(people.layout[number], usable, near[number], fasta) for number in near]
    covered = np.zeros((batch.max() + 1, len(genes)), dtype=np.int64)
    # Each person's depths lie together, as they are read. Every run overwrites the same sites.
    at_once = min(1 + _CELLS_AT_ONCE // max(len(sites), 1), _PEOPLE_AT_ONCE)
    depths = np.zeros((at_once, len(sites)), dtype=np.int32)

    def runs(who: Sequence[int], covered: Ints) -> Iterator[tuple[list[int], Ints, _Found]]:
        run, found = list[int](), _Found()
        for person in who:
            for block, counts in zip(blocks, people.counts(person, list(near)), strict=True):
                found.add(counts, block.fill(person, counts, depths[len(run)]))
                _count_covered(counts.depth, block.regions, covered[batch[person]])
            run.append(person)
            if len(run) == len(depths) or found.size > _FOUND_AT_ONCE or person == who[-1]:
                yield run, depths[: len(run)].T, found
                run, found = [], _Found()

    judged_alike = np.zeros(len(sites), dtype=bool)
    for run, depth, found in runs(unmarked, covered.copy()):
        site, person, alt, _ = found.shown()
        judged_alike[site[likely(alt, depth[site, np.searchsorted(run, person)])]] = True
    with write_matrices(output, len(sites), len(stores)) as writer:
        for run, depth, found in runs(range(len(stores)), covered):
            marks = found.marks(~judged_alike)
            writer.write_run(run[0], depth, found.shown(), marks, found.phase())
    sizes = (regions["end"] - regions["start"]).groupby(regions["gene"]).sum()[genes].to_numpy()
    return pd.DataFrame(covered.T / sizes[:, None] / np.bincount(batch).clip(1), index=genes)


class _Block:
    """Where the sites and regions of a shard lie in one block of the stores."""

    def __init__(
        self, stretch: Stretch, sites: pd.DataFrame, regions: pd.DataFrame, fasta: pysam.FastaFile
    ) -> None:
        sites = sites[sites["chrom"] == stretch.contig].sort_values("pos")
        sites = sites[stretch.offset_of(sites["pos"].to_numpy() - 1) >= 0]
        positions = sites["pos"].to_numpy(np.int64) - 1
        alleles = np.array(
            [*map(encode_allele, sites["ref"].tolist(), sites["alt"].tolist())], dtype=np.int64
        )
        rows = sites.index.to_numpy(np.int64)
        self._sites = np.column_stack([rows, positions, alleles])
        indel = is_indel(alleles)
        substitution = ~indel & stretch.on_target(positions)
        bases = stretch.target_bases_before(positions[substitution])
        self._substitutions = np.column_stack([rows[substitution], bases]).astype(np.uint32)
        self._indel_rows = rows[indel]
        anchors = stretch.offset_of(positions[indel])
        self._windows = windows(stretch, zone_bases(fasta, stretch), anchors, alleles[indel])
        bounds = stretch.target_bases_before(regions[["start", "end"]].to_numpy())
        self.regions = np.column_stack([regions["gene"], bounds])

    def fill(self, person: int, counts: Counts, depth: Ints) -> Ints:
        """Fill in one person's depths, and return what else is found."""
        _fill_depth(self._substitutions, counts.depth, depth)
        depth[self._indel_rows] = spanning(counts.opened, counts.closed, self._windows)
        return _find_alleles(person, self._sites, *counts.cells, depth)


class _Found:
    """Collects the reads, marks and links of the stores' cells that are at sites."""

    def __init__(self) -> None:
        none = np.empty((_CELL + 1, 0), dtype=np.int32)
        self._found: list[Ints] = [none]
        self._marked: list[Ints] = [none]
        self._marks: list[Ints] = [np.empty((2, len(MARKS), 0), dtype=np.uint8)]
        self._linked: list[Ints] = [none]
        self._links: list[Ints] = [np.empty((len(Links._fields), 0), dtype=np.int64)]
        self._cells = self.size = 0

    def add(self, counts: Counts, found: Ints) -> None:
        self._found.append(found)
        self.size += found.shape[1]
        if counts.marks is not None:
            self._marked.append(found)
            self._marks.append(counts.marks.transpose(1, 2, 0).take(found[_CELL], axis=2))
        if len(counts.links.cell):
            links, linked = np.array(counts.links), np.zeros(len(counts.cells.position), dtype=bool)
            linked[links[:2]] = True
            found = found[:, linked[found[_CELL]] & (Shown(*found[:_CELL]).alt > 0)]
            found[_CELL] += self._cells
            links[:2] += self._cells
            self._linked.append(found)
            self._links.append(links)
            self._cells += len(linked)

    def shown(self) -> Shown:
        return Shown(*np.hstack(self._found)[:_CELL])

    def marks(self, at_site: Bools) -> Marks:
        site, person, alt, *_ = np.hstack(self._marked)
        cells = np.flatnonzero((alt > 0) & at_site[site])
        marks = np.dstack(self._marks).transpose(0, 2, 1)
        return Marks(site[cells], person[cells], *marks.take(cells, axis=1))

    def phase(self) -> Phase:
        """An allele of two genes is two sites, and each has the allele's links."""
        linked = pd.DataFrame(np.hstack(self._linked).T, columns=[*Shown._fields, "cell"])
        later = linked[["site", "cell"]].set_axis(["other_site", "later_cell"], axis="columns")
        links = pd.DataFrame(np.hstack(self._links).T, columns=Links._fields)
        pairs = links.merge(linked).merge(later)
        sites = np.sort(pairs[["site", "other_site"]].to_numpy(), axis=1).T
        return Phase(pairs["person"].to_numpy(), *sites, *pairs[["together", "apart"]].to_numpy().T)


@kernel
def _fill_depth(sites: Ints, at_bases: Ints, depth: Ints) -> None:
    for site in range(len(sites)):
        depth[sites[site, 0]] = at_bases[sites[site, 1]]


@kernel
def _count_covered(depth: Ints, regions: Ints, covered: Ints) -> None:
    for region in range(len(regions)):
        bases = 0
        for base in range(regions[region, 1], regions[region, 2]):
            bases += depth[np.uint64(base)] >= COVERED_DEPTH
        covered[regions[region, 0]] += bases


@kernel
def _find_alleles(
    person: int,
    sites: Ints,
    positions: Ints,
    alleles: Ints,
    reads: Ints,
    informative: Ints,
    depth: Ints,
) -> Ints:
    """Walk sites and cells side by side. Substitutions vie with each other, and so do indels."""
    found = np.empty((len(sites), _CELL + 1), dtype=np.int32)
    site = end = n_found = 0
    while end < len(positions):
        first, position = end, positions[end]
        while end < len(positions) and positions[end] == position:
            end += 1
        while site < len(sites) and sites[site, 1] < position:
            site += 1
        while site < len(sites) and sites[site, 1] == position:
            row, allele, own, alt, further = sites[site, 0], sites[site, 2], first, 0, 0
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
    return found[:n_found].T.copy()
