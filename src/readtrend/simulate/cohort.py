"""Draw people, their genotypes and their read counts."""

from dataclasses import dataclass, fields

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads
from readtrend.simulate.scenario import Arm, Scenario

CONTAMINATION = 0.02
MISMAPPED_PEOPLE = 0.03
PERSON_DEPTH_SPREAD = 0.2
DEPTH_ELSEWHERE, ERROR_ELSEWHERE = 10, 0.3


@dataclass(frozen=True)
class People:
    """What holds for a person at every site. Cases come first."""

    case: Bools
    male: Bools
    ancestry: Floats
    depth: Floats
    error_factor: Floats
    contamination: Floats


@dataclass(frozen=True)
class SimulatedGene:
    """The truth, and the reads that show it."""

    genotype: Ints
    """Alternate alleles; 0 or 2 where a person has one chromosome."""
    error: Floats
    reads: Reads


def draw_people(scenario: Scenario, rng: np.random.Generator) -> People:
    """Draw the cases and controls of a study."""

    def draw_arm(arm: Arm, case: bool) -> People:
        n = arm.people
        migrant = rng.random(n) < arm.migrants
        depth = arm.depth * np.where(_from_elsewhere(arm), DEPTH_ELSEWHERE, 1)
        return People(
            case=np.full(n, case),
            male=rng.random(n) < arm.males,
            ancestry=rng.beta(1 + 2 * migrant, 3 - 2 * migrant)
            if scenario.admixed
            else 1.0 * migrant,
            depth=depth * _unit_mean_lognormal(PERSON_DEPTH_SPREAD, n, rng),
            error_factor=rng.lognormal(0, arm.person_error_spread, n),
            contamination=CONTAMINATION * (rng.random(n) < arm.contaminated),
        )

    arms = draw_arm(scenario.cases, True), draw_arm(scenario.controls, False)
    return People(*(np.concatenate([getattr(a, f.name) for a in arms]) for f in fields(People)))


def draw_gene(
    scenario: Scenario, people: People, rng: np.random.Generator, odds_ratio: float = 1.0
) -> SimulatedGene:
    """Draw one gene, in which carrying any variant multiplies the odds of disease."""
    genotype = draw_genotypes(scenario, people, rng, odds_ratio)
    false_sites = np.zeros((rng.poisson(scenario.false_sites * len(genotype)), len(people.case)))
    genotype = np.vstack([genotype, false_sites.astype(np.int8)])
    error = draw_error_rates(scenario, people, len(genotype), rng)
    alt, depth = draw_reads(scenario, people, genotype, error, rng)
    kept = np.any((alt >= 2) & (alt >= 0.2 * depth), axis=1) | (not scenario.discovered)
    return SimulatedGene(genotype[kept], error[kept], Reads(alt[kept], depth[kept]))


def draw_genotypes(
    scenario: Scenario, people: People, rng: np.random.Generator, odds_ratio: float = 1.0
) -> Ints:
    """Draw the genotypes of one gene."""
    n_sites = int(rng.integers(*scenario.sites, endpoint=True))
    rarest, commonest = np.log(scenario.frequency)
    home = np.exp(rng.uniform(rarest, commonest, n_sites))
    abroad = np.minimum(home * rng.lognormal(0.5, 1.0, n_sites), 0.5)
    frequency = home[:, None] + (abroad - home)[:, None] * people.ancestry
    # A linked variant shares the lottery ticket of the one before it, so their carriers nest.
    haplotype = np.cumsum(rng.random(n_sites) >= scenario.linked)
    haploid = people.male & scenario.chromosome_x

    def draw(who: Ints) -> Ints:
        tickets = rng.random((2, n_sites + 1, len(who)), dtype=np.float32)
        first, second = tickets[:, haplotype] < frequency[:, who]
        alleles: Ints = np.add(first, np.where(haploid[who], first, second), dtype=np.int8)
        return alleles

    genotype = np.zeros(frequency.shape, dtype=np.int8)
    waiting = np.arange(len(people.case))
    while len(waiting):
        genotype[:, waiting] = draw(waiting)
        odds = np.where(genotype[:, waiting].any(axis=0), odds_ratio, 1.0)
        rejected = rng.random(len(waiting)) * max(odds_ratio, 1.0) > odds
        waiting = waiting[rejected & people.case[waiting]]
    flipped = rng.random(n_sites) < scenario.rare_reference
    genotype[flipped] = 2 - genotype[flipped]
    return genotype


def draw_error_rates(
    scenario: Scenario, people: People, n_sites: int, rng: np.random.Generator
) -> Floats:
    """Draw each person's chance of a wrong read at each site."""

    def draw_arm(arm: Arm) -> Floats:
        rate = arm.error * rng.lognormal(0, arm.site_error_spread, n_sites)
        hot = rng.random(n_sites) < arm.hot_spots
        rate[hot] = 10 ** rng.uniform(-2, -1, hot.sum())
        rates = rate[:, None] * _unit_mean_lognormal(arm.overdispersion, (n_sites, arm.people), rng)
        if arm.elsewhere:
            there = ERROR_ELSEWHERE * arm.error * rng.lognormal(0, arm.site_error_spread, n_sites)
            rates[:, _from_elsewhere(arm)] = there[:, None]
        for site in np.flatnonzero(rng.random(n_sites) < arm.mismapped):
            rates[site, rng.random(arm.people) < MISMAPPED_PEOPLE] = arm.mismapped_reads
        return rates

    rate = np.hstack([draw_arm(scenario.cases), draw_arm(scenario.controls)])
    return np.minimum(rate * people.error_factor, 0.25)


def draw_reads(
    scenario: Scenario, people: People, genotype: Ints, error: Floats, rng: np.random.Generator
) -> Reads:
    """Draw the reads that cover the given genotypes."""
    n_sites = len(genotype)
    arms = scenario.controls, scenario.cases
    arm_of = people.case.astype(np.intp)
    coverage = np.column_stack(
        [
            _unit_mean_lognormal(arm.site_depth_spread, n_sites, rng)
            * (rng.random(n_sites) >= arm.uncovered)
            for arm in arms
        ]
    )
    depth = coverage[:, arm_of] * people.depth

    share = np.where(genotype == 2, 1 - error, error)
    site, person = np.nonzero(genotype == 1)
    shift = rng.normal(0, scenario.site_balance_spread, n_sites)
    share[site, person] = np.array([arm.balance for arm in arms])[arm_of[person]] + shift[site]
    tainted = np.flatnonzero(people.contamination)
    stranger = genotype[:, rng.integers(len(arm_of), size=len(tainted))]
    share[:, tainted] += people.contamination[tainted] * (stranger / 2 - share[:, tainted])
    # Two Poisson counts are a Poisson depth split binomially, and quicker to draw.
    expected = depth * share.clip(0, 1)
    alt = rng.poisson(expected).astype(np.int32)
    return Reads(alt, alt + rng.poisson(depth - expected).astype(np.int32))


def _from_elsewhere(arm: Arm) -> Bools:
    return np.arange(arm.people) < arm.elsewhere * arm.people


def _unit_mean_lognormal(
    spread: float, shape: int | tuple[int, int], rng: np.random.Generator
) -> Floats:
    return rng.lognormal(-(spread**2) / 2, spread, shape) if spread else np.ones(shape)
