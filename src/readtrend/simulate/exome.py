"""A whole exome of many people, written straight as counts, for measuring scale."""

from functools import partial
from pathlib import Path

import numpy as np
import pysam

from readtrend.arrays import Ints
from readtrend.counts.alleles import BASES
from readtrend.counts.block import Cells, Counts
from readtrend.counts.header import SUFFIX, Filters, Header
from readtrend.counts.layout import BIN, Stretch, read_layout
from readtrend.counts.reference import checksums
from readtrend.counts.store import write_store
from readtrend.simulate.genome import draw_genome
from readtrend.simulate.population import Population, draw_population
from readtrend.simulate.study import name_people, write_sheet_and_config

_ERROR = 0.0005
"""Wrong bases among those that pass the quality filter."""
_MARKED_SHARES = 0.5, 0.5, 0.2, 0.1, 0.01, 0.02
_GENES_PER_CONTIG = 950
_READ_BINS = 12
_PATTERN_BASES = 1 << 22


class SimulatedExome:
    """A study with no association, in which every base is equally easy to cover."""

    def __init__(self, genes: int, people: int, depth: float = 30, seed: int = 1) -> None:
        rng = np.random.default_rng(seed)
        self._seed = seed
        self.genome = genome = draw_genome(genes, 1 + genes // _GENES_PER_CONTIG, (3, 17), 200, rng)
        self.populations = {name: draw_population(genome, name, rng) for name in genome.contigs}
        self.people = name_people(people - people // 2, people // 2)
        # Drawing is the slow part, so every block of everybody takes a piece of one long pattern.
        read_length = _READ_BINS * BIN
        begun = np.cumsum(rng.poisson(depth / read_length, _PATTERN_BASES + read_length))
        self._depth = (begun[read_length:] - begun[:-read_length]).astype(np.int32)
        self._opened, self._closed = begun[read_length::BIN].copy(), begun[BIN::BIN].copy()
        reads = np.arange(256)[:, None, None]
        marks = rng.binomial(reads, _MARKED_SHARES, (256, 256, len(_MARKED_SHARES)))
        self._marks = marks.astype(np.uint8).reshape(-1, len(_MARKED_SHARES))

    def write_study(self, directory: Path) -> Path:
        """Write all but the counts, unless it is there, and return the config's path."""
        if (directory / "config.yaml").exists():
            return directory / "config.yaml"
        self.genome.write(directory)
        return write_sheet_and_config(directory, self.people, _store_path)

    def write_stores(self, directory: Path, targets_bed: Path) -> list[Path]:
        """Write each of the study's stores that does not exist yet, and return them all."""
        layout = read_layout(targets_bed)
        with pysam.FastaFile(str(directory / "genome.fa")) as fasta:
            reference = checksums(fasta, layout)
        bases = {contig: self.genome.bases(contig) for contig in self.genome.contigs}
        blocks = [_Block(b, bases[b.contig], self.populations[b.contig]) for b in layout]
        stores = [_store_path(directory, sample) for sample in self.people]
        for person, (sample, store) in enumerate(zip(self.people, stores, strict=True)):
            if not store.exists():
                rng = np.random.default_rng([self._seed, person])
                counts = (self._draw(block, rng) for block in blocks)
                write_store(
                    store, layout, counts, partial(Header, sample, [], Filters(), reference)
                )
        return stores

    def _draw(self, block: "_Block", rng: np.random.Generator) -> Counts:
        n_bins = block.size // BIN
        first = int(rng.integers(_PATTERN_BASES // BIN - n_bins))
        bins = slice(first, first + n_bins)
        depth = self._depth[first * BIN :][: len(block.positions)]
        opened, closed = (
            edges[bins] - self._closed[first] for edges in (self._opened, self._closed)
        )
        cells = block.draw_cells(depth, rng)
        reads = np.column_stack([cells.reads, cells.informative - cells.reads]).clip(max=255)
        lots = 256 * reads + rng.integers(256, size=reads.shape)
        return Counts(depth, opened, closed, cells, self._marks.take(lots, axis=0))


def _store_path(directory: Path, sample: str) -> Path:
    return directory / "counts" / f"{sample}{SUFFIX}"


class _Block:
    """The target bases of one block, and the variants among them."""

    def __init__(self, stretch: Stretch, reference: Ints, population: Population) -> None:
        self.size = stretch.size
        self.positions = stretch.position_of(stretch.target_offsets()).astype(np.int32)
        self._reference = reference[self.positions]
        nearby = np.arange(*np.searchsorted(population.position, stretch.targets.flat[[0, -1]]))
        inside = nearby[stretch.on_target(population.position[nearby])]
        self._variants = Population._make(column[inside] for column in population)
        self._variant_bases = stretch.target_bases_before(self._variants.position)

    def draw_cells(self, depth: Ints, rng: np.random.Generator) -> Cells:
        carried, copies = self._variants.draw_carried(rng)
        true_bases = self._variant_bases[carried]
        errors = rng.poisson(_ERROR * depth[::BIN].mean() * len(depth))
        false_bases = np.sort(rng.integers(len(depth), size=errors))
        false_alleles = self._reference[false_bases] + rng.integers(1, 4, len(false_bases))

        base = np.append(true_bases, false_bases)
        allele = np.append(self._variants.allele[carried], false_alleles % len(BASES))
        reads = np.append(rng.binomial(depth[true_bases], copies / 2), depth[false_bases] > 0)
        kept = np.unique(base, return_index=True)[1]
        kept = kept[reads[kept] > 0]
        return Cells(self.positions[base[kept]], allele[kept], reads[kept], depth[base[kept]])
