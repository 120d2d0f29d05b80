"""Turn posteriors into evidence that both arms could have given equally.

A posterior c moves from its prior q by S for each true carrier, where the sensitivity S
depends on depth and error. So the better-read arm's evidence is scaled down to the other's:

    evidence = q_site S_min + (S_min / S_arm) (c - q)

has expectation S_min * (true share of carriers) in both arms, even if q is wrong. q_site is the
site's average prior for a person with a full set of chromosomes.
"""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, stack, sum_by, take
from readtrend.association.design import Design
from readtrend.compiled import kernel
from readtrend.genotypes.genotypes import bayes, sensitivity
from readtrend.genotypes.patterns import Patterns
from readtrend.genotypes.read_model import ReadModel
from readtrend.genotypes.site_fit import HeldOut, SiteFit

PRIOR_ODDS_REAL = 1e-3
"""Odds that a site varies at all, before anybody else's reads are seen.

Sites reach us because somebody looked like a carrier. With odds this low, such a person counts
only if errors would hardly ever look the same, so the choosing of sites cannot favour an arm.
"""


class SiteTotals(NamedTuple):
    """Sums over all people, a row for each site. Pairs are (control, case)."""

    carrier_evidence: Floats
    """Each arm's evidence of carriers, weighted by |y - mu|."""
    dosage_score: Floats
    """The sum of (y - mu) times the evidence of minor alleles."""
    sensitivity: Floats
    """Each arm's mean."""
    carriers: Floats
    """Each arm's posterior expectation."""
    frequency: Floats
    """Posterior expectation of the minor allele's."""
    chromosomes: Floats
    depth: Floats
    """Each arm's mean."""


class Candidates(NamedTuple):
    """The cells that may hold a carrier, in order of site."""

    site: Ints
    person: Ints
    carrier: Floats
    """P(carrier) by the prior that the tests use."""
    dosage: Floats
    scale: Floats
    """S_min / S_arm had this person been a (control, case)."""
    posterior: Floats
    """P(carrier) as it is reported."""

    def summed_worth(self, values: Floats, n_people: int) -> Floats:
        """Each person's sum of scaled values, had they been a (control, case)."""
        return np.column_stack([sum_by(self.person, values * s, n_people) for s in self.scale.T])


class Evidence(NamedTuple):
    """All that the tests need to know of some sites."""

    totals: SiteTotals
    candidates: Candidates

    def of_sites(self, chosen: Bools) -> "Evidence":
        """The evidence of the chosen sites alone."""
        kept = take(self.candidates, chosen[self.candidates.site])
        site = (np.cumsum(chosen) - 1)[kept.site]
        return Evidence(take(self.totals, chosen), kept._replace(site=site))

    @classmethod
    def join(cls, parts: list["Evidence"]) -> "Evidence":
        """The evidence of consecutive blocks of sites."""
        offsets = np.cumsum([0] + [len(part.totals.frequency) for part in parts])
        candidates = [
            part.candidates._replace(site=part.candidates.site + offset)
            for part, offset in zip(parts, offsets[:-1], strict=True)
        ]
        return cls(stack([part.totals for part in parts]), stack(candidates))


class Beliefs(NamedTuple):
    """Genotype probabilities of each pattern, and the sensitivity that goes with them."""

    prior: Floats
    posterior: Floats
    sensitivity: Floats
    """Patterns by 2: under the lowest and the highest prior of the site."""
    position: Floats
    """Where the pattern's prior lies between those two, from 0 to 1."""
    negligible: float
    """People less likely than this to be carriers are kept only in their arm's totals."""


def face_value(posterior: Floats) -> Beliefs:
    """Posteriors taken as if they were genotypes, as the published tests take them."""
    n = len(posterior)
    return Beliefs(np.zeros((n, 3)), posterior, np.ones((n, 2)), np.zeros(n), negligible=1e-6)


def sceptical(patterns: Patterns, fit: SiteFit, held_out: HeldOut, model: ReadModel) -> Beliefs:
    """Posteriors that believe in a site only as far as other people's reads bear it out."""
    carrying = 1 - held_out.prior[:, 0]
    prior = held_out.prior * chance_site_is_real(patterns, held_out)[:, None]
    prior[:, 0] = 1 - prior[:, 1] - prior[:, 2]

    fitted = fit.prior_of(patterns, model)[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        rarity = np.log((prior[:, 1] + prior[:, 2]) / prior[:, 0] * fitted / (1 - fitted))
    rarity[carrying == 0] = 0
    first = patterns.start[:-1]
    low, high = np.minimum.reduceat(rarity, first), np.maximum.reduceat(rarity, first)
    position = (rarity - low[patterns.site]) / (high - low + 1e-12)[patterns.site]
    both = sensitivity(patterns, fit, model, np.exp(np.column_stack([low, high])))
    return Beliefs(prior, bayes(prior, held_out.likelihood), both, position, negligible=0.005)


def chance_site_is_real(patterns: Patterns, held_out: HeldOut) -> Floats:
    """For each pattern, P(the site varies | everybody else's reads)."""
    joint, without = held_out.prior * held_out.likelihood, held_out.likelihood[:, 0]
    carrying = (joint[:, 1] + joint[:, 2]) / (1 - held_out.prior[:, 0] + 1e-300)
    log_factors = []
    for carriers in (1, 8):
        share = min(carriers / patterns.of_cell.shape[1], 0.5)
        own = np.log((1 - share) * without + share * carrying) - np.log(without)
        log_factors.append(patterns.site_sum(own)[patterns.site] - own)
    log_odds = np.logaddexp(*log_factors) + np.log(PRIOR_ODDS_REAL / 2)
    real: Floats = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    return real


def weigh(
    reads: Reads,
    patterns: Patterns,
    beliefs: Beliefs,
    reported: Floats,
    copies: Ints,
    design: Design,
) -> Evidence:
    """Equalise the arms. `reported` posteriors and `copies` are given for each pattern."""

    def carrier_and_dosage(genotypes: Floats) -> Floats:
        one, two = genotypes[:, 1], genotypes[:, 2]
        return np.column_stack([one + two, one + copies * two])

    prior, posterior, shown = map(carrier_and_dosage, (beliefs.prior, beliefs.posterior, reported))
    notable = np.maximum(posterior[:, 0], shown[:, 0]) > beliefs.negligible
    # One chromosome gives half the chance to carry an allele, just as half the sensitivity would.
    share = copies / np.maximum.reduceat(copies, patterns.start[:-1]).clip(1)[patterns.site]
    full_sets = np.maximum(patterns.site_sum(share), 1)
    sums, site, person, scale = _equalise(
        patterns.of_cell,
        np.column_stack([patterns.site_sum(q) / full_sets for q in prior.T]),
        posterior - prior,
        beliefs.sensitivity * share[:, None],
        beliefs.position,
        shown[:, 0].copy(),
        notable,
        int(patterns.people @ notable),
        design,
    )
    pattern = patterns.of_cell[site, person]
    chromosomes = patterns.site_sum(copies)
    arms = np.column_stack([~design.case, design.case])
    totals = SiteTotals(
        carrier_evidence=sums[:, 0],
        dosage_score=sums[:, 1, 1] - sums[:, 1, 0],
        sensitivity=sums[:, 2],
        carriers=sums[:, 3],
        frequency=patterns.site_sum(shown[:, 1]) / np.maximum(chromosomes, 1),
        chromosomes=chromosomes,
        depth=reads.depth @ (arms / arms.sum(axis=0)),
    )
    carrier, dosage = posterior[pattern].T
    return Evidence(totals, Candidates(site, person, carrier, dosage, scale, shown[pattern, 0]))


@kernel
def _equalise(
    of_cell: Ints,
    site_prior: Floats,
    movement: Floats,
    sensitivities: Floats,
    position: Floats,
    reported: Floats,
    notable: Bools,
    n_candidates: int,
    design: Design,
) -> tuple[Floats, Ints, Ints, Floats]:
    n_sites, n_people = of_cell.shape
    z, n_columns = design.covariates, design.covariates.shape[1]
    sums = np.zeros((n_sites, 4, 2))
    sites, people = np.empty(n_candidates, np.int32), np.empty(n_candidates, np.int32)
    scales = np.empty((n_candidates, 2))
    slopes, mean = np.empty((2, 2, n_columns)), np.empty((2, 2))
    arm_weight = np.zeros(2)
    for i in range(n_people):
        arm_weight[int(design.case[i])] += abs(design.case[i] - design.risk[i])
    count = 0
    for site in range(n_sites):
        # Each arm's sensitivity as a function of the covariates, under both priors.
        slopes[:], mean[:] = 0.0, 0.0
        for i in range(n_people):
            p, arm = of_cell[site, i], int(design.case[i])
            weight = abs(arm - design.risk[i]) / arm_weight[arm]
            for end in range(2):
                mean[arm, end] += weight * sensitivities[p, end]
                for column in range(n_columns):
                    slopes[arm, end, column] += (
                        design.regress[arm, i, column] * sensitivities[p, end]
                    )
        sums[site, 2, 0], sums[site, 2, 1] = mean[0, 1], mean[1, 1]

        for i in range(n_people):
            p, arm = of_cell[site, i], int(design.case[i])
            high, low = position[p], 1 - position[p]
            control = case = 0.0
            for column in range(n_columns):
                control += z[i, column] * (low * slopes[0, 0, column] + high * slopes[0, 1, column])
                case += z[i, column] * (low * slopes[1, 0, column] + high * slopes[1, 1, column])
            control = max(min(control, 1.0), 0.05 * (low * mean[0, 0] + high * mean[0, 1]))
            case = max(min(case, 1.0), 0.05 * (low * mean[1, 0] + high * mean[1, 1]))
            least = min(control, case)
            scale = least / ((case if arm else control) + 1e-300)
            weight = abs(arm - design.risk[i])
            for kind in range(2):
                evidence = site_prior[site, kind] * least + scale * movement[p, kind]
                sums[site, kind, arm] += weight * evidence
            sums[site, 3, arm] += reported[p]
            if notable[p]:
                sites[count], people[count] = site, i
                scales[count, 0] = least / (control + 1e-300)
                scales[count, 1] = least / (case + 1e-300)
                count += 1
    return sums, sites, people, scales
