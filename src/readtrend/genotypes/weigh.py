"""Reduce fitted sites to their sparse evidence."""

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.beliefs import CAUTION, FittedSites, trust
from readtrend.genotypes.evidence import Cells, Evidence, Sites
from readtrend.genotypes.hard_calls import called
from readtrend.genotypes.patterns import Patterns, compact
from readtrend.genotypes.read_model import ReadModel


def weigh(fitted: FittedSites, reads: Reads, model: ReadModel) -> Evidence:
    """List the possible carriers, and sum up everybody else by stratum."""
    patterns, fit, _, beliefs, odds = fitted
    copies = patterns.by_sex(fit.copies)
    # Squared, since the harm of a false site grows with its carriers, and its odds may not.
    trusted = trust(odds)[patterns.site, model.batch[patterns.group], None] ** 2

    def coded(genotypes: Floats) -> Floats:
        _, one, two = genotypes.T
        return np.column_stack([one + two, one + copies * two, two])

    prior, posterior, reported = map(coded, (beliefs.prior, beliefs.posterior, fitted.reported))
    prior, posterior = trusted * prior, trusted * posterior
    by_calls = called(Reads(patterns.minor, patterns.depth))
    listed = (np.maximum(posterior[:, 0], reported[:, 0]) > beliefs.negligible) | by_calls
    # Where the sexes differ in their chance of a genotype, that acts as a sensitivity would.
    chances = fit.prior @ [[0, 0], [1, 0], [1, 1]]
    shares = chances / (chances.max(axis=1, keepdims=True) + 1e-300)
    share = trusted * patterns.by_sex(shares)
    summed = np.column_stack(
        [
            (beliefs.sensitivity * share[:, :, None]).reshape(-1, 4),
            prior - posterior * ~listed[:, None],
            reported[:, 0] * ~listed,
            beliefs.shortfall * share[:, :1],
        ]
    )
    size = np.bincount(model.stratum)
    sums, depth, places = _visit_people(
        patterns, compact(reads.depth), summed, listed, model.stratum
    )
    means = (sums.swapaxes(1, 2) / size).astype(np.float32)
    # Without a shortfall, as in deep reads or under a fair prior, the gain is 1.
    gain = 1 / (1 - (means[:, 8:] / (means[:, :2] + 1e-20)).clip(max=1 - 1 / CAUTION))
    batch, male = np.empty((2, len(size)), dtype=int)
    batch[model.stratum], male[model.stratum] = model.batch[model.group], model.male
    factor = np.array([sum_by(model.stratum, kind[model.group]) / size for kind in model.factor])
    worst = odds[np.arange(len(odds)), odds.sum(axis=2).argmax(axis=1)]
    chromosomes = patterns.site_sum(copies)
    sites = Sites(
        flipped=fit.flipped,
        frequency=patterns.site_sum(reported[:, 1]) / np.maximum(chromosomes, 1),
        chromosomes=chromosomes,
        diploid=fit.copies[:, male] == 2,
        depth=(depth / size).astype(np.float32),
        error=(fit.error[:, batch] * factor[fit.kind]).astype(np.float32),
        unlisted=means[:, 7],
        sensitivity=means[:, :4].reshape(-1, 2, 2, len(size)),
        gain=gain,
        baseline=means[:, 4:7],
        artefact=worst.argmax(axis=1).astype(np.int8),
        artefact_probability=(1 - 1 / (1 + worst.sum(axis=1))).astype(np.float32),
        converged=fit.converged,
    )

    site, person = np.divmod(places, len(model.stratum))
    pattern = patterns.of_cell.take(places)
    position = beliefs.position.astype(np.float32)[pattern]
    low, high = gain[site, :, model.stratum[person]].T
    cells = Cells(
        site.astype(np.int32),
        person.astype(np.int32),
        value=posterior.astype(np.float32).take(pattern, axis=0),
        position=position,
        gain=low + position * (high - low),
        carrier=reported[:, 0].astype(np.float32)[pattern],
        homozygous=reported[:, 2].astype(np.float32)[pattern],
        called=by_calls[pattern],
        minor=patterns.minor.astype(np.uint8)[pattern],
        depth=patterns.depth.astype(np.uint8)[pattern],
    )
    return Evidence(sites, cells)


@kernel
def _visit_people(
    patterns: Patterns, depth: Ints, values: Floats, listed: Bools, stratum_of: Ints
) -> tuple[Floats, Floats, Ints]:
    """Each stratum's sums of the patterns' values and of depth, and the listed cells' places."""
    (n_sites, n_people), n_strata = depth.shape, stratum_of.max() + 1
    sums = np.zeros((n_sites, n_strata, values.shape[1]))
    reads = np.zeros((n_sites, n_strata), np.int64)
    cells, n_cells = np.empty(int(patterns.people[listed].sum()) + 1, np.int64), 0
    for site in range(n_sites):
        first = patterns.start[site]
        people = np.zeros((patterns.start[site + 1] - first, n_strata), np.int32)
        for person in range(n_people):
            # An unsigned index spares the check for negative ones.
            pattern = np.uint32(patterns.of_cell[site, person])
            stratum = np.uint32(stratum_of[person])
            people[np.uint32(pattern - first), stratum] += 1
            reads[site, stratum] += depth[site, person]
            cells[np.uint64(n_cells)] = site * n_people + person
            n_cells += listed[pattern]
        for own, stratum in np.ndindex(people.shape):
            for column in range(values.shape[1] if people[own, stratum] else 0):
                sums[site, stratum, column] += people[own, stratum] * values[first + own, column]
    return sums, reads, cells[:n_cells]
