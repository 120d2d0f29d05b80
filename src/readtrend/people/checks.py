"""What the reads say of each person: their sex, their error rate, and whether they are a copy."""

import numpy as np

from readtrend.arrays import Floats, Ints, Reads, SiteTraits, blocks
from readtrend.genotypes.estimate import fitted_blocks
from readtrend.genotypes.genotypes import genotype_posteriors
from readtrend.genotypes.read_model import ReadModel

SEX_LOG_ODDS = 5.0
FEWEST_COMMON_SITES = 80
"""With fewer, strangers can look like duplicates."""
DUPLICATE_CORRELATION = 0.75
"""Siblings come to about 0.5, and two shallow runs of one person to about 0.8."""


def sex_from_reads(reads: Reads, traits: SiteTraits, model: ReadModel) -> list[str]:
    """Compare one copy with two at sites on chromosome X. "" where the reads leave it open."""
    log_odds = np.zeros(len(model.group))
    diploid = traits._replace(copies=np.full_like(traits.copies, 2))
    for patterns, _, held_out in fitted_blocks(reads, diploid, model):
        frequency = held_out.prior @ [0, 0.5, 1]
        none, one, two = held_out.likelihood.T
        male = (1 - frequency) * none + frequency * (0.98 * two + 0.02 * one)
        female = (1 - frequency) ** 2 * none + frequency * (
            2 * (1 - frequency) * one + frequency * two
        )
        log_odds += np.log(male / female)[patterns.of_cell].sum(axis=0)
    return ["" if abs(x) <= SEX_LOG_ODDS else "male" if x > 0 else "female" for x in log_odds]


def error_rates(reads: Reads, traits: SiteTraits, model: ReadModel) -> Floats:
    """The share of each person's reads that show the wrong allele where they are homozygous."""
    wrong, total = np.zeros((2, len(model.group)))
    for patterns, _, held_out in fitted_blocks(reads, traits, model):
        wrong += held_out.wrong_reads[patterns.of_cell].sum(axis=0)
        total += (held_out.homozygous * patterns.depth)[patterns.of_cell].sum(axis=0)
    return np.divide(wrong, total, out=np.full_like(wrong, np.nan), where=total > 0)


def duplicates(reads: Reads, traits: SiteTraits, model: ReadModel) -> Ints:
    """For each person, another with the same genotypes at common unlinked sites, or -1."""
    n_people, dosages = len(model.group), []
    twin = np.full(n_people, -1)
    for patterns, fit, _ in fitted_blocks(reads, traits, model):
        dosage = (genotype_posteriors(patterns, fit, model) @ np.arange(3.0))[patterns.of_cell]
        dosages.append((dosage - dosage.mean(axis=1, keepdims=True)).astype(np.float32))
    profile = np.vstack(dosages)
    profile /= np.linalg.norm(profile, axis=0) + 1e-6
    for people in blocks(n_people, n_people):
        correlation = profile[:, people].T @ profile
        np.fill_diagonal(correlation[:, people], 0)
        alike = correlation.max(axis=1) > DUPLICATE_CORRELATION
        twin[people] = np.where(alike, correlation.argmax(axis=1), -1)
    return twin
