"""Fit each site's genotype frequencies, error rates and allele balance, blind to disease.

This is EM for their posterior, except that each person is judged by the parameters that everybody
else implies. Otherwise a lone pair of wrong reads would create the very frequency that makes it
believable. It seeks the point where the expected counts reproduce themselves.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import SUBSTITUTION, Bools, Floats, Ints, Marks, Reads, SiteTraits, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.patterns import LOW_QUALITY, Patterns, at_cells
from readtrend.genotypes.read_model import (
    BALANCE,
    BALANCE_SPREAD,
    ERROR_CV2,
    ERROR_SPREAD,
    MAX_ERROR,
    RIGHT,
    WRONG,
    ReadModel,
    chance,
    chance_of_qualities,
    chances,
    empty_tables,
    error_spread,
    fill_table,
    mass,
)
from readtrend.genotypes.site_priors import error_posterior, gamma_components, genotype_prior

FURTHER_REFERENCE_ALLELES = 2.5
"""Added where the reference allele seems the minor one, since it seldom is."""
PRIOR_BALANCE_READS = (300.0, 100.0, 100.0)
"""How firmly a site of each kind is held to its batch's balance."""
PRIOR_QUALITY_READS = 30.0
"""How firmly a site is held to its batch's shares of low qualities."""
MAX_SHIFT = 0.15
MAX_SWEEPS = 200
TOLERANCE = 0.01
"""Of each expected count, in Poisson standard deviations."""


class SiteFit(NamedTuple):
    """The parameters of each site."""

    flipped: Bools
    """The reference allele is the minor one. Genotypes count the minor allele."""
    converged: Bools
    graded: Bools
    """Base qualities count."""
    kind: Ints
    copies: Ints
    prior: Floats
    """Genotype frequencies, sites by (female, male) by 3."""
    shift: Floats
    """What is added to each batch's share of minor reads in a heterozygote."""
    error: Floats
    """Sites by batches."""
    error_cv2: Floats
    """Squared coefficient of variation of what is unknown about `error`."""
    low_quality: Floats
    """Sites by batches by (right, wrong) bases."""

    @classmethod
    def start(cls, flipped: Bools, traits: SiteTraits, model: ReadModel) -> "SiteFit":
        """Arrays of the right shapes, to be filled."""
        n = len(flipped)
        return cls(
            flipped,
            np.ones(n, dtype=bool),
            np.zeros(n, dtype=bool),
            traits.kind.astype(np.int64),
            traits.copies.astype(np.int64, order="C"),
            np.zeros((n, 2, 3)),
            np.zeros(n),
            np.zeros((n, len(model.floor))),
            np.zeros((n, len(model.floor))),
            np.tile(model.low_quality, (n, 1, 1)),
        )


class HeldOut(NamedTuple):
    """For each pattern, what the other people at its site predict."""

    prior: Floats
    likelihood: Floats
    posterior: Floats
    error: Floats
    error_cv2: Floats
    wrong_reads: Floats
    """Expected number of one person's reads that are errors."""


def fit_sites(patterns: Patterns, fit: SiteFit, model: ReadModel) -> HeldOut:
    """Fill in the fit of every site, starting from the genotypes that shares of reads suggest."""
    n_patterns, x, v = len(patterns.site), patterns.minor, patterns.depth
    held_out = HeldOut(*np.zeros((3, n_patterns, 3)), *np.zeros((3, n_patterns)))
    guess = (((x > 1) | (x == v)) & (x > MAX_ERROR * v)) * (1 + (x >= 0.85 * v))
    held_out.posterior[np.arange(n_patterns), guess] = 1
    held_out.wrong_reads[:] = (guess == 0) * x + (guess == 2) * (v - x)
    _fit_sites(patterns, model, gamma_components(model.error_prior), fit, held_out)
    return held_out


def with_qualities(fit: SiteFit, reads: Reads, marks: Marks, model: ReadModel) -> SiteFit:
    """Learn how often each site's right bases have a low quality, from its reference reads."""
    place = marks.site * len(model.floor) + model.batch[model.group][marks.person]
    rest = np.subtract(*at_cells(marks, reads.depth, reads.alt))
    low, total = (
        sum_by(place, counts.astype(float), fit.error.size).reshape(fit.error.shape)
        for counts in (np.minimum(marks.rest[:, LOW_QUALITY], rest), rest)
    )
    usual = PRIOR_QUALITY_READS * model.low_quality[:, RIGHT]
    fit.low_quality[..., RIGHT] = (low + usual) / (total + PRIOR_QUALITY_READS)
    return fit._replace(graded=total.any(axis=1) & ~fit.flipped & (fit.kind == SUBSTITUTION))


@kernel
def fill_site_tables(
    tables: Floats, fit: SiteFit, site: int, patterns: Patterns, model: ReadModel
) -> None:
    """Tabulate the read model of every group at one site."""
    kind, shape, end, depth = fit.kind[site], model.shape, patterns.start[site + 1], 0
    for p in range(patterns.start[site], end):
        group, depth = patterns.group[p], max(depth, patterns.depth[p])
        if p + 1 < end and patterns.group[p + 1] == group:
            continue
        # Sensitivity rounds depths, at times upwards.
        b, depth = model.batch[group], min(depth + depth // 8, tables.shape[2] - 1)
        error = min(fit.error[site, b] * model.factor[kind, group], MAX_ERROR)
        spread = error_spread(
            error, fit.error_cv2[site, b], shape[kind, b, ERROR_SPREAD], shape[kind, b, ERROR_CV2]
        )
        fill_table(tables, 2 * group, error, spread, depth)
        balance = abs(fit.flipped[site] - shape[kind, b, BALANCE]) + fit.shift[site]
        fill_table(tables, 2 * group + 1, balance, shape[kind, b, BALANCE_SPREAD], depth)
        depth = 0


@kernel
def _fit_sites(
    patterns: Patterns, model: ReadModel, gammas: Floats, fit: SiteFit, out: HeldOut
) -> None:
    n_batches, posterior, shape = len(model.floor), out.posterior, model.shape
    spare = 2 * len(model.batch)
    tables = empty_tables(spare + 1)
    wrong, exposure, before = np.zeros(n_batches), np.zeros(n_batches), np.zeros(n_batches)
    graded, low = np.zeros(n_batches), np.zeros(n_batches)
    for site in range(len(fit.flipped)):
        kind, here = fit.kind[site], range(patterns.start[site], patterns.start[site + 1])
        alleles_before = shift = 0.0
        for sweep in range(MAX_SWEEPS):
            # M-step: expected counts.
            alleles = FURTHER_REFERENCE_ALLELES if fit.flipped[site] else model.further_alleles
            chromosomes, homozygotes, diploids = max(alleles + 0.5, 1.0), 0.0, 0.0
            for b in range(n_batches):
                wrong[b], exposure[b], graded[b] = 0.0, 0.0, PRIOR_QUALITY_READS
                low[b] = PRIOR_QUALITY_READS * model.low_quality[b, WRONG]
            for p in here:
                group, n, v = patterns.group[p], patterns.people[p], patterns.depth[p]
                b, copies = model.batch[group], fit.copies[site, patterns.male[p]]
                if v and copies:
                    alleles += n * (posterior[p, 1] + copies * posterior[p, 2])
                    chromosomes += n * copies
                    homozygotes += n * (copies - 1) * posterior[p, 2]
                    diploids += n * (copies - 1)
                    wrong[b] += n * out.wrong_reads[p]
                    exposure[b] += n * (1 - posterior[p, 1]) * v * model.factor[kind, group]
                    if patterns.low[p] >= 0:
                        graded[b] += n * posterior[p, 0] * patterns.minor[p]
                        low[b] += n * posterior[p, 0] * patterns.low[p]
            change, alleles_before = abs(alleles - alleles_before) / math.sqrt(1 + alleles), alleles
            for b in range(n_batches):
                change = max(change, abs(wrong[b] - before[b]) / math.sqrt(1 + wrong[b]))
                before[b], fit.low_quality[site, b, WRONG] = wrong[b], low[b] / graded[b]
                fit.error[site, b], fit.error_cv2[site, b] = error_posterior(
                    gammas, kind, b, wrong[b], exposure[b]
                )
            for sex in range(2):
                copies = fit.copies[site, sex]
                prior = genotype_prior(copies, alleles, homozygotes, chromosomes, diploids)
                fit.prior[site, sex, 0], fit.prior[site, sex, 1], fit.prior[site, sex, 2] = prior
            fit.shift[site] = shift
            fill_site_tables(tables, fit, site, patterns, model)

            # E-step, with each person's own share taken out of those counts.
            surplus, balance_reads = 0.0, PRIOR_BALANCE_READS[kind]
            for p in here:
                group, k = patterns.group[p], patterns.low[p]
                v, x = patterns.depth[p], patterns.minor[p]
                b, copies = model.batch[group], fit.copies[site, patterns.male[p]]
                own = posterior[p, 1] + copies * posterior[p, 2] if v else 0.0
                own_two = (copies - 1) * posterior[p, 2] if v else 0.0
                prior = genotype_prior(
                    copies, alleles - own, homozygotes - own_two, chromosomes, diploids
                )
                none, one, two = chances(tables, group, v, x, model.floor[b, v])
                errors = minor = float(x)
                if x + 1 < model.floor[b, v]:
                    errors = chance(tables, 2 * group, v, x, model.floor[b, v])[1]
                    minor = chance(tables, 2 * group + 1, v, x, model.floor[b, v])[1]

                error, cv2 = fit.error[site, b], fit.error_cv2[site, b]
                if x and out.wrong_reads[p] > 0.01 * (1 + wrong[b]):
                    others = wrong[b] - out.wrong_reads[p]
                    error, cv2 = error_posterior(gammas, kind, b, others, exposure[b])
                    rate = min(error * model.factor[kind, group], MAX_ERROR)
                    spread = error_spread(
                        rate, cv2, shape[kind, b, ERROR_SPREAD], shape[kind, b, ERROR_CV2]
                    )
                    fill_table(tables, spare, rate, spread, v)
                    none = mass(tables, spare, v, x)
                if k >= 0:
                    if_wrong = (low[b] - posterior[p, 0] * k) / (graded[b] - posterior[p, 0] * x)
                    none *= chance_of_qualities(x, k, if_wrong)
                    none /= chance_of_qualities(x, k, fit.low_quality[site, b, RIGHT])
                out.error[p] = min(error * model.factor[kind, group], MAX_ERROR)
                out.error_cv2[p], none = cv2, max(none, 1e-200)

                total = prior[0] * none + prior[1] * one + prior[2] * two
                for genotype, likelihood in enumerate((none, one, two)):
                    out.prior[p, genotype] = prior[genotype]
                    out.likelihood[p, genotype] = likelihood
                    posterior[p, genotype] = prior[genotype] * likelihood / total
                out.wrong_reads[p] = posterior[p, 0] * errors + posterior[p, 2] * (v - x)
                heterozygotes = patterns.people[p] * posterior[p, 1]
                usual = abs(fit.flipped[site] - shape[kind, b, BALANCE])
                surplus += heterozygotes * (minor - v * usual)
                balance_reads += heterozygotes * v
            shift = min(max(surplus / balance_reads, -MAX_SHIFT), MAX_SHIFT)
            fit.converged[site] = sweep > 0 and change < TOLERANCE
            if fit.converged[site]:
                break
