"""Fit each site's genotype frequencies, error rates and allele balance, blind to disease.

This is EM, except that each person is judged by the parameters that everybody else implies.
Otherwise a lone pair of wrong reads would create the very frequency that makes it believable.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, SiteTraits
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import (
    BALANCE,
    ERROR_SHAPE,
    MAX_ERROR,
    ReadModel,
    chance,
    chance_if_mismapped,
    empty_tables,
    error_spread,
    fill_tables,
)

PRIOR_ALLELES = 0.5
PRIOR_HOMOZYGOTES = 2.0
"""How firmly homozygotes are held to Hardy-Weinberg proportions."""
PRIOR_BALANCE_READS = (300.0, 100.0)
"""How firmly a single-base site and an indel are held to their batch's balance."""
HAPLOID_HETEROZYGOTES = 0.01
CHANCE_MISMAPPED = 1.0
"""This many people of a batch may look mismapped by chance."""
MAX_SWEEPS = 200
TOLERANCE = 0.003


class SiteFit(NamedTuple):
    """The parameters of each site."""

    flipped: Bools
    """The reference allele is the minor one. Genotypes count the minor allele."""
    indel: Bools
    copies: Ints
    prior: Floats
    """Genotype frequencies, sites by (female, male) by 3."""
    error: Floats
    """Sites by batches."""
    error_cv2: Floats
    """Squared coefficient of variation of what is unknown about `error`."""
    balance: Floats
    """Share of minor reads in a heterozygote, sites by batches."""
    mismapped: Floats
    """Share of people with mismapped reads, sites by batches."""

    @classmethod
    def empty(cls, n_sites: int, n_batches: int) -> "SiteFit":
        """Arrays of the right shapes, to be filled."""
        return cls(
            np.zeros(n_sites, dtype=bool),
            *SiteTraits.autosomal(n_sites),
            np.zeros((n_sites, 2, 3)),
            *np.zeros((4, n_sites, n_batches)),
        )

    def prior_of(self, patterns: Patterns, model: ReadModel) -> Floats:
        """The genotype frequencies that apply to each pattern."""
        return self.prior[patterns.site, model.male[patterns.group].astype(np.intp)]

    def copies_of(self, patterns: Patterns, model: ReadModel) -> Ints:
        """How many copies of its site each pattern's people have."""
        return self.copies[patterns.site, model.male[patterns.group].astype(np.intp)]


class HeldOut(NamedTuple):
    """For each pattern, what the other people at its site predict."""

    prior: Floats
    likelihood: Floats
    error: Floats
    error_cv2: Floats
    wrong_reads: Floats
    """Expected number of one person's reads that are errors."""
    homozygous: Floats
    """Posterior chance that errors are all that this person's reads can vary by."""
    mismapped: Floats
    """Posterior chance of mismapped reads."""


def fit_sites(
    patterns: Patterns, flipped: Bools, traits: SiteTraits, model: ReadModel
) -> tuple[SiteFit, HeldOut]:
    """Fit every site of a block."""
    n_sites, n_patterns = len(flipped), len(patterns.site)
    fit = SiteFit.empty(n_sites, len(model.floor))
    fit.flipped[:], fit.indel[:], fit.copies[:] = flipped, *traits
    held_out = HeldOut(*np.zeros((2, n_patterns, 3)), *np.zeros((5, n_patterns)))
    share = patterns.minor / np.maximum(patterns.depth, 1)
    guess = np.where((patterns.minor > 1) | (share == 1), np.digitize(share, [0.3, 0.85]), 0)
    held_out.mismapped[:] = (guess == 0) & (patterns.minor > 2) & (share > 0.1)
    held_out.homozygous[:] = (guess != 1) - held_out.mismapped
    held_out.wrong_reads[:] = np.choose(guess, [patterns.minor, 0, patterns.depth - patterns.minor])
    held_out.wrong_reads[:] *= held_out.homozygous
    rates = ERROR_SHAPE / model.error_prior[:, :, 1]
    gammas = np.stack([np.log(model.error_prior[:, :, 0] * rates**ERROR_SHAPE), rates], axis=2)
    _fit_sites(patterns, model, gammas, np.eye(3)[guess], fit, held_out)
    return fit, held_out


@kernel
def fill_site_tables(
    tables: Floats, fit: SiteFit, site: int, patterns: Patterns, model: ReadModel
) -> None:
    """Tabulate the read model of every group at one site."""
    depth = 0
    for p in range(patterns.start[site], patterns.start[site + 1]):
        depth = max(depth, patterns.depth[p])
    for group, batch in enumerate(model.batch):
        error = min(fit.error[site, batch] * model.factor[group], MAX_ERROR)
        cv2, shape = fit.error_cv2[site, batch], model.shape[int(fit.indel[site]), batch]
        fill_tables(tables[group], error, cv2, fit.balance[site, batch], shape, depth)


@kernel
def _genotype_prior(
    copies: int, alleles: float, homozygotes: float, chromosomes: float, diploids: float
) -> tuple[float, float, float]:
    frequency = (max(alleles, 0.0) + PRIOR_ALLELES) / (chromosomes + 2 * PRIOR_ALLELES + 2)
    if copies == 0:
        return 1.0, 0.0, 0.0
    if copies == 1:
        mixed = frequency * HAPLOID_HETEROZYGOTES
        return 1 - frequency, mixed, frequency - mixed
    excess = (homozygotes + PRIOR_HOMOZYGOTES) / (diploids * frequency**2 + PRIOR_HOMOZYGOTES)
    two = min(excess * frequency**2, 0.99 * frequency)
    one = min(2 * (frequency - two), 0.99 * (1 - two))
    return 1 - one - two, one, two


@kernel
def _error_posterior(prior: Floats, wrong: float, exposure: float) -> tuple[float, float]:
    """Mean and squared coefficient of variation of an error rate, given wrong reads.

    `prior` holds each gamma component's log constant and its rate.
    """
    shape = ERROR_SHAPE + max(wrong, 0.0)
    total = first = second = 0.0
    peak = -math.inf
    for level in range(prior.shape[1]):
        mean = shape / (prior[1, level] + exposure)
        log_weight = prior[0, level] + shape * math.log(mean)
        if log_weight > peak:
            fade, peak = math.exp(peak - log_weight), log_weight
            total, first, second = total * fade, first * fade, second * fade
        weight = math.exp(log_weight - peak)
        total, first, second = total + weight, first + weight * mean, second + weight * mean**2
    return first / total, second * total / first**2 * (1 + 1 / shape) - 1


@kernel
def _fit_sites(
    patterns: Patterns,
    model: ReadModel,
    gammas: Floats,
    posterior: Floats,
    fit: SiteFit,
    out: HeldOut,
) -> None:
    n_batches = len(model.floor)
    tables = empty_tables(len(model.batch))
    wrong, exposure = np.zeros(n_batches), np.zeros(n_batches)
    mismapped, people = np.zeros(n_batches), np.zeros(n_batches)
    before = np.zeros(n_batches + 1)
    for site in range(len(fit.flipped)):
        kind, flipped = int(fit.indel[site]), fit.flipped[site]
        here = range(patterns.start[site], patterns.start[site + 1])
        shift = 0.0
        before[:] = math.inf
        for _ in range(MAX_SWEEPS):
            # M-step: expected counts.
            alleles = homozygotes = chromosomes = diploids = 0.0
            wrong[:], exposure[:], mismapped[:], people[:] = 0.0, 0.0, -CHANCE_MISMAPPED, 1.0
            for p in here:
                group, n = patterns.group[p], patterns.people[p]
                batch, copies = model.batch[group], fit.copies[site, int(model.male[group])]
                if patterns.depth[p] and copies:
                    alleles += n * (posterior[p, 1] + copies * posterior[p, 2])
                    chromosomes += n * copies
                    homozygotes += n * (copies - 1) * posterior[p, 2]
                    diploids += n * (copies - 1)
                    mismapped[batch] += n * out.mismapped[p]
                    people[batch] += n
                    wrong[batch] += n * out.wrong_reads[p]
                    exposure[batch] += (
                        n * out.homozygous[p] * patterns.depth[p] * model.factor[group]
                    )
            change = abs(alleles - before[-1]) / math.sqrt(1 + alleles)
            before[-1] = alleles
            for batch in range(n_batches):
                change = max(
                    change, abs(wrong[batch] - before[batch]) / math.sqrt(1 + wrong[batch])
                )
                before[batch] = wrong[batch]
                fit.error[site, batch], fit.error_cv2[site, batch] = _error_posterior(
                    gammas[kind, batch], wrong[batch], exposure[batch]
                )
                fit.mismapped[site, batch] = max(mismapped[batch], 0.0) / people[batch]
                balance = model.shape[kind, batch, BALANCE]
                fit.balance[site, batch] = (1 - balance if flipped else balance) + shift
            for sex in range(2):
                frequencies = _genotype_prior(
                    fit.copies[site, sex], alleles, homozygotes, chromosomes, diploids
                )
                for genotype in range(3):
                    fit.prior[site, sex, genotype] = frequencies[genotype]
            fill_site_tables(tables, fit, site, patterns, model)

            # E-step, with each person's own share taken out of those counts.
            surplus, balance_reads = 0.0, PRIOR_BALANCE_READS[kind]
            for p in here:
                group, v, x = patterns.group[p], patterns.depth[p], patterns.minor[p]
                batch, copies = model.batch[group], fit.copies[site, int(model.male[group])]
                own = posterior[p, 1] + copies * posterior[p, 2] if v else 0.0
                own_two = (copies - 1) * posterior[p, 2] if v else 0.0
                prior = _genotype_prior(
                    copies, alleles - own, homozygotes - own_two, chromosomes, diploids
                )
                none, errors = chance(tables, group, 0, v, x, model.floor[batch, v])
                one, minor = chance(tables, group, 1, v, x, model.floor[batch, v])
                two, _ = chance(tables, group, 2, v, x, model.floor[batch, v])

                error, cv2 = fit.error[site, batch], fit.error_cv2[site, batch]
                if x and out.wrong_reads[p] > 0.02 * (1 + wrong[batch]):
                    error, cv2 = _error_posterior(
                        gammas[kind, batch], wrong[batch] - out.wrong_reads[p], exposure[batch]
                    )
                    rate = min(error * model.factor[group], MAX_ERROR)
                    spread = error_spread(rate, cv2, model.shape[kind, batch])
                    none /= tables[group, 0, 0, x]
                    for j in range(x):
                        none *= rate + j * spread
                share = max(mismapped[batch] - out.mismapped[p], 0.0) / people[batch]
                stray = chance_if_mismapped(tables, group, share, v, x, model.floor[batch, v])
                none = max((1 - share) * none + stray, 1e-300)
                out.error[p], out.error_cv2[p] = min(error * model.factor[group], MAX_ERROR), cv2

                total = prior[0] * none + prior[1] * one + prior[2] * two
                for genotype, likelihood in enumerate((none, one, two)):
                    out.prior[p, genotype] = prior[genotype]
                    out.likelihood[p, genotype] = likelihood
                    posterior[p, genotype] = prior[genotype] * likelihood / total
                out.mismapped[p] = posterior[p, 0] * stray / none
                clean = posterior[p, 0] - out.mismapped[p]
                out.wrong_reads[p] = clean * errors + posterior[p, 2] * (v - x)
                out.homozygous[p] = clean + posterior[p, 2]
                heterozygotes = patterns.people[p] * posterior[p, 1]
                surplus += heterozygotes * (minor - v * (fit.balance[site, batch] - shift))
                balance_reads += heterozygotes * v
            shift = min(max(surplus / balance_reads, -0.15), 0.15)
            if change < TOLERANCE:
                break
