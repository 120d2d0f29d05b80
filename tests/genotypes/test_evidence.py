"""Evidence means the same in every stratum, and artefacts give none."""

import numpy as np
import pytest

from readtrend import Cohort
from readtrend.arrays import MARKS, Reads, sum_by
from readtrend.genotypes.evidence import CARRIER
from readtrend.simulate.kit import Kit, Sequencer
from readtrend.simulate.marks import add_artefact, draw_marks

CASE = np.arange(200) < 100
PLAIN = {"uncovered": 0.0, "hot_spots": 0.0, "target_spread": 0.2}


def sequenced(genotype, kits, kit_of, rng):
    return Sequencer(kits, kit_of, rng).reads(genotype)


def fitted(reads, marks=None, case=CASE, **options):
    return Cohort(*reads, case, marks=marks, **options).gene(*reads, marks=marks)


@pytest.mark.parametrize("variant", ["counts", "marks", "erased"])
def test_evidence_over_sensitivity_has_one_expectation_in_every_stratum(variant):
    """All have the same carriers, of whom the shallow strata show under half."""
    rng, batch = np.random.default_rng(1), np.arange(360) // 120
    kits = [Kit(3, error=0.005, balance=0.4, **PLAIN), Kit(6, error=0.003, **PLAIN), Kit(**PLAIN)]
    genotype = rng.binomial(2, np.geomspace(0.001, 0.02, 4000)[:, None], (4000, 360))
    reads = sequenced(genotype, kits, batch, rng)
    if variant == "erased":
        reads.alt[(batch == 1) & ((reads.alt < 2) | (5 * reads.alt < reads.depth))] = 0
    marks = draw_marks(reads, genotype, rng) if variant == "marks" else None
    gene = fitted(reads, marks, batch > 0, batch=batch)
    stratum, signal = gene.method.read_model.stratum, gene.evidence.signal(CARRIER)

    # Scaled to the site's least sensitivity, as in a score.
    size, seen = np.bincount(stratum), signal.sensitivity + 1e-3
    weight = seen.min(axis=2, keepdims=True) / seen
    low, high = weight[signal.site, :, stratum[signal.person]].T
    values = signal.value * (low + signal.position * (high - low))
    listed = sum_by(stratum[signal.person], values) / size
    evidence = listed - np.sum(weight[:, 1] * signal.baseline, axis=0)
    noise = np.sqrt(sum_by(stratum[signal.person], values**2)) / size
    assert np.abs((evidence - np.average(evidence, weights=noise**-2)) / noise).max() < 3
    assert noise.max() < 0.04 * listed.mean()
    assert seen.mean(axis=(0, 1)).min() < 0.5 * seen.mean(axis=(0, 1)).max()


def test_a_lone_shallow_carriers_evidence_has_a_variance_near_its_mean():
    """The joint null assumes so. Without its gain, the variance is well under the mean."""
    rng = np.random.default_rng(6)
    genotype = rng.binomial(2, 0.02, (3000, 200)) * (np.arange(3000) < 300)[:, None]
    genotype[np.arange(300, 3000), rng.integers(200, size=2700)] = 1
    gene = fitted(sequenced(genotype, [Kit(4, error=0.004, **PLAIN)], 0 * CASE, rng))
    cells, signal = gene.evidence.cells, gene.evidence.signal(CARRIER)
    lone = (cells.site >= 300) & (genotype[cells.site, cells.person] > 0)
    plain, value = cells.value[lone, CARRIER], signal.value[lone]
    assert plain @ plain < 0.8 * plain.sum()
    assert value @ value == pytest.approx(value.sum(), rel=0.1)


def test_stutter_is_silenced_in_a_batch_that_is_prone_to_it_and_nowhere_else():
    """A fifth of the cases have half their reads changed at 20 sites, with no mark."""
    reads, _ = study_with(None, 0.47)
    site = np.arange(300)

    def p_values(in_repeat):
        sites = {"indel": True, "repeat": 8 * in_repeat}
        gene = Cohort(*reads, CASE, **sites).gene(*reads, **sites)
        return np.nan_to_num(gene.site_p_values(), nan=1), gene.evidence.sites.artefact_names()

    p, names = p_values((site < 20) | (site >= 200))
    assert p[:20].min() > 0.01
    assert all("stutter" in name for name in names[:20])
    assert np.sum(p[20:40] < 1e-4) >= 18
    founders, _ = p_values((site == 20) | (site == 21) | (site >= 200))
    assert founders[20:22].max() < 1e-4


def study_with(mark, share, depth=20, extra=False):
    """The first 20 of 300 sites are false in a fifth of the cases. The next 20 are true there."""
    rng = np.random.default_rng(2)
    genotype = rng.binomial(2, 0.02, (300, 200))
    affected = np.zeros(genotype.shape, dtype=bool)
    genotype[:40], affected[:20, :20], genotype[20:40, :20] = 0, True, 1
    reads = sequenced(genotype, [Kit(depth, **PLAIN)], 0 * CASE, rng)
    reads, false = add_artefact(reads, affected, share, rng)
    if extra:
        reads = Reads(reads.alt, reads.depth + false * 2)
        reads.alt[:] += false
    return reads, draw_marks(reads, genotype, rng, false, mark, bait_edges=0.0)


@pytest.mark.parametrize(
    ("mark", "share", "extra", "words"),
    [
        *zip(
            MARKS,
            [0.45] * 6,
            [False] * 6,
            ["strand", "oxidation", "ends", "bases", "mapping", "mismatches"],
            strict=True,
        ),
        (None, 0.2, False, "too few"),
        (None, 0.45, True, "usual depth"),
    ],
)
def test_an_artefact_is_named_and_silenced_while_true_carriers_count(mark, share, extra, words):
    gene = fitted(*study_with(mark, share, extra=extra))
    p, names = np.nan_to_num(gene.site_p_values(), nan=1), gene.evidence.sites.artefact_names()
    assert sum(words in name for name in names[:20]) >= 18
    assert p[:20].min() > 1e-3
    assert np.sum(p[20:40] < 1e-4) >= 18
    assert np.mean([name == "" for name in names[20:]]) > 0.95


def test_without_its_marks_the_same_artefact_is_a_hit():
    reads, _ = study_with("reverse strand", 0.45)
    assert fitted(reads).site_p_values()[:20].max() < 1e-4


def test_heterozygotes_at_the_edge_of_a_bait_stay_carriers():
    rng = np.random.default_rng(3)
    genotype = rng.binomial(2, np.geomspace(0.03, 0.4, 300)[:, None], (300, 200))
    reads = sequenced(genotype, [Kit(25, **PLAIN)], 0 * CASE, rng)
    carrier = fitted(reads, draw_marks(reads, genotype, rng, bait_edges=1.0)).posteriors().carrier
    assert np.mean(np.mean(carrier > 0.5, axis=1, where=genotype == 1) > 0.9) > 0.97


def test_base_qualities_raise_the_sensitivity_of_shallow_reads():
    rng = np.random.default_rng(4)
    genotype = rng.binomial(2, 0.01, (600, 200))
    reads = sequenced(genotype, [Kit(4, error=0.005, **PLAIN)], 0 * CASE, rng)
    gaps = []
    for marks in None, draw_marks(reads, genotype, rng):
        carrier = fitted(reads, marks).posteriors().carrier
        gaps.append(carrier[genotype > 0].mean() - carrier[genotype == 0].mean())
    assert gaps[1] > 1.03 * gaps[0]


def test_depths_of_a_vcf_are_not_taken_for_a_paralogue():
    """Its non-carriers have the least depth of a block of bases, and its carriers their own."""
    rng = np.random.default_rng(5)
    genotype = rng.binomial(2, 0.05, (100, 200))
    depth = np.where(genotype > 0, 60, 30)
    reads = Reads(rng.binomial(depth, np.choose(genotype, [0.001, 0.48, 0.999])), depth)
    assert not any(fitted(reads).evidence.sites.artefact_names())
