import numpy as np
import pandas as pd
import pysam
import pytest
from pileups import assembled, count, mpileup_bases

from readtrend.simulate.artefacts import Artefact
from readtrend.simulate.bam import write_person
from readtrend.simulate.exome import SimulatedExome
from readtrend.simulate.genome import Variant, draw_genome
from readtrend.simulate.reads import Sequencing
from readtrend.variants.alleles import normalise
from readtrend.variants.discover import discover_sites


@pytest.fixture
def genome(tmp_path):
    drawn = draw_genome(2, 2, (3, 3), 1000, np.random.default_rng(1))
    drawn.write(tmp_path)
    return drawn


def exons(directory):
    return pd.read_table(directory / "exons.bed", names=["chrom", "start", "end", "gene"])


def test_reads_show_the_genotypes_and_hot_spots_asked_for(genome, tmp_path):
    bases, middles = genome.contigs["chr1"], (genome.exons("chr1").sum(axis=1) // 2).tolist()
    first, second, third = middles
    hot_spot = genome.substitutions(genome.genes[1])["missense"][30]
    genotypes = [
        (Variant("chr1", first, bases[first], "AC"[bases[first] == "A"]), 2),
        (Variant("chr1", second, bases[second : second + 5], bases[second]), 1),
        (Variant("chr1", third, bases[third], bases[third] + "TTG"), 1),
    ]
    bam, reference = tmp_path / "a.bam", tmp_path / "genome.fa"
    spoiled = [Artefact(hot_spot, 0.1)]
    write_person(bam, genome, genotypes, Sequencing(600), np.random.default_rng(1), spoiled)
    targets = exons(tmp_path).to_numpy()[:, :3].tolist()
    alleles = [
        (contig, *normalise(position + 1, ref, alt, lambda a, b: bases[a:b]))
        for contig, position, ref, alt in [*dict(genotypes), hot_spot]
    ]
    store = count([bam], reference, targets, tmp_path)
    alt, depth, _ = assembled(alleles, [store], reference, targets, tmp_path)
    assert (alt / depth).ravel() == pytest.approx([1, 0.5, 0.5, 0.1], abs=0.07)


def test_htslib_reads_sorted_pairs_at_the_depth_and_error_asked_for(genome, tmp_path):
    bam, reference = tmp_path / "a.bam", tmp_path / "genome.fa"
    write_person(bam, genome, [], Sequencing(300, 75, 400, error=0.01), np.random.default_rng(1))
    with pysam.AlignmentFile(str(bam)) as file:
        reads = list(file.fetch())
    places = [(read.reference_id, read.reference_start) for read in reads]
    assert places == sorted(places)
    assert {(r.query_name, r.reference_start) for r in reads} == {
        (r.query_name, r.next_reference_start) for r in reads
    }
    exons(tmp_path).to_csv(tmp_path / "targets.bed", sep="\t", header=False, index=False)
    pile = pd.Series(mpileup_bases([bam], reference, tmp_path, base=0))
    depth = pile.xs("depth", level=2)
    assert depth.mean() == pytest.approx(300, rel=0.2)
    assert 0.01 < pile.sum() / depth.sum() - 1 < 0.02


def test_consequences_are_those_of_the_genetic_code(genome):
    gene = genome.genes[0]
    bases = genome.contigs[gene.contig]

    def stops(sequence):
        coding = "".join(sequence[start:end] for start, end in gene.exons)
        return sum(coding[at : at + 3] in ("TAA", "TAG", "TGA") for at in range(0, len(coding), 3))

    for kind, variants in genome.substitutions(gene).items():
        changed = {stops(bases[: v.position] + v.alt + bases[v.position + 1 :]) for v in variants}
        assert changed == {2 if kind == "nonsense" else 1}


def test_an_exome_of_counts_holds_the_variants_of_its_population(tmp_path):
    exome = SimulatedExome(genes=20, people=30)
    assert exome.write_study(tmp_path).exists()
    regions = exons(tmp_path)
    regions.iloc[:, :3].to_csv(tmp_path / "targets.bed", sep="\t", header=False, index=False)
    stores = exome.write_stores(tmp_path, tmp_path / "targets.bed")
    sites = discover_sites(stores, regions, tmp_path / "genome.fa")
    found = set(zip(sites.chrom, sites.pos - 1, sites.ref, sites.alt, strict=True))
    population = exome.populations["chr1"]
    frequencies = {
        population.variant(index, exome.genome, "chr1"): frequency
        for index, frequency in enumerate(population.frequency)
    }
    assert {v for v, frequency in frequencies.items() if frequency > 0.1} < found < set(frequencies)
