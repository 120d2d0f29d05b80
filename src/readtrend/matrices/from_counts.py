"""Assemble a shard's matrices, and the coverage of its genes, in one pass over the stores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import MARKS, Ints, Marks, Phase, take
from readtrend.compiled import kernel
from readtrend.counts.alleles import encode_allele, is_indel
from readtrend.counts.block import Counts, Links, likely
from readtrend.counts.indels import spanning, windows
from readtrend.counts.layout import Stretch
from readtrend.counts.reference import zone_bases
from readtrend.counts.store import Stores
from readtrend.matrices.file import COVERED_DEPTH, write_matrices

_PEOPLE_AT_ONCE = 256
_Parts = list[tuple[Ints, ...]]
"""Pieces of the columns of a table."""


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

    def read(run: Sequence[int], covered: Ints) -> tuple[Ints, Ints, Ints, _Carriers]:
        # Depths are dense, so each person's lie together. The other reads are few and scattered.
        depth, carriers = np.zeros((len(run), len(sites)), dtype=np.int32).T, _Carriers()
        alt, other = np.zeros((2, *depth.shape), dtype=np.int32)
        for place, person in enumerate(run):
            columns = alt[:, place], depth[:, place], other[:, place]
            for block, counts in zip(blocks, people.counts(person, list(near)), strict=True):
                carriers.add(person, counts, *block.fill(counts, *columns))
                _count_covered(counts.depth, block.regions, covered[batch[person]])
        return alt, depth, other, carriers

    judged_alike = np.zeros(len(sites), dtype=bool)
    for run in _runs(unmarked):
        alt, depth, *_ = read(run, covered.copy())
        judged_alike |= likely(alt, depth).any(axis=1)
    with write_matrices(output, len(sites), len(stores)) as writer:
        for run in _runs(range(len(stores))):
            *matrices, carriers = read(run, covered)
            marks = carriers.marks()
            writer.write(
                *matrices,
                first_person=run[0],
                marks=take(marks, ~judged_alike[marks.site]),
                phase=carriers.phase(),
            )
    sizes = (regions["end"] - regions["start"]).groupby(regions["gene"]).sum()[genes].to_numpy()
    return pd.DataFrame(covered.T / sizes[:, None] / np.bincount(batch).clip(1), index=genes)


def _runs(people: Sequence[int]) -> list[Sequence[int]]:
    return [people[at : at + _PEOPLE_AT_ONCE] for at in range(0, len(people), _PEOPLE_AT_ONCE)]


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

    def fill(self, counts: Counts, alt: Ints, depth: Ints, other: Ints) -> tuple[Ints, Ints]:
        """Fill in one person's reads. Returns the rows with alternate ones, and their cells."""
        _fill_depth(self._substitutions, counts.depth, depth)
        depth[self._indel_rows] = spanning(counts.opened, counts.closed, self._windows)
        return _fill_alleles(self._sites, *counts.cells, alt, depth, other)


class _Carriers:
    """Collects the marks and links of the cells that are sites, which it numbers in turn."""

    def __init__(self) -> None:
        none = np.empty(0, dtype=np.int64)
        self._shown: _Parts = [(none, none, none)]
        self._marked: _Parts = [(none, none, np.empty((0, 2, len(MARKS)), dtype=np.uint8))]
        self._links: _Parts = [(none,) * len(Links._fields)]
        self._cells = 0

    def add(self, person: int, counts: Counts, rows: Ints, cells: Ints) -> None:
        people, (cell, later_cell, *fragments) = np.full(len(rows), person), counts.links
        if counts.marks is not None:
            self._marked.append((rows, people, counts.marks[cells]))
        if len(cell):
            self._shown.append((rows, people, cells + self._cells))
            self._links.append((cell + self._cells, later_cell + self._cells, *fragments))
            self._cells += len(counts.cells.position)

    def marks(self) -> Marks:
        site, person, marks = map(np.concatenate, zip(*self._marked, strict=True))
        return Marks(site, person, marks[:, 0], marks[:, 1])

    def phase(self) -> Phase:
        """An allele of two genes is two sites, and each has the allele's links."""
        shown = _table(self._shown, ["site", "person", "cell"])
        later = shown[["site", "cell"]].set_axis(["other_site", "later_cell"], axis="columns")
        pairs = _table(self._links, Links._fields).merge(shown).merge(later)
        sites = np.sort(pairs[["site", "other_site"]].to_numpy(), axis=1).T
        return Phase(pairs["person"].to_numpy(), *sites, *pairs[["together", "apart"]].to_numpy().T)


def _table(parts: _Parts, names: Sequence[str]) -> pd.DataFrame:
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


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
def _fill_alleles(
    sites: Ints,
    positions: Ints,
    alleles: Ints,
    reads: Ints,
    informative: Ints,
    alt: Ints,
    depth: Ints,
    other: Ints,
) -> tuple[Ints, Ints]:
    """Walk sites and cells side by side. Substitutions vie with each other, and so do indels."""
    shown = np.empty((2, len(sites)), dtype=np.int64)
    site = end = n_shown = 0
    while end < len(positions):
        first, position = end, positions[end]
        while end < len(positions) and positions[end] == position:
            end += 1
        while site < len(sites) and sites[site, 1] < position:
            site += 1
        while site < len(sites) and sites[site, 1] == position:
            row, allele, further = sites[site, 0], sites[site, 2], 0
            for cell in range(first, end):
                if alleles[cell] == allele:
                    alt[row], depth[row] = reads[cell], informative[cell]
                    shown[0, n_shown], shown[1, n_shown] = row, cell
                    n_shown += reads[cell] > 0
                elif (0 <= alleles[cell] < 4) == (0 <= allele < 4):
                    further += reads[cell]
            if further:
                other[row] = min(further, depth[row] - alt[row])
            site += 1
    return shown[0, :n_shown].copy(), shown[1, :n_shown].copy()
