"""Reduce fitted sites to their sparse evidence."""

import numpy as np

from readtrend.arrays import Floats, Ints, Reads, sum_by
from readtrend.compiled import kernel
from readtrend.genotypes.beliefs import FittedSites, trust
from readtrend.genotypes.evidence import Cells, Evidence, Sites
from readtrend.genotypes.hard_calls import called
from readtrend.genotypes.read_model import ReadModel


def weigh(fitted: FittedSites, reads: Reads, model: ReadModel) -> Evidence:
    """List the possible carriers, and sum up everybody else by stratum."""
    patterns, fit, _, beliefs, odds = fitted
    copies = fit.copies[patterns.site, patterns.male]
    trusted = trust(odds)[patterns.site, model.batch[patterns.group], None]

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
    share = trusted * shares[patterns.site, patterns.male]
    summed = np.column_stack(
        [
            (beliefs.sensitivity * share[:, :, None]).reshape(-1, 4),
            prior - posterior * ~listed[:, None],
            reported[:, 0] * ~listed,
        ]
    )
    size = np.bincount(model.stratum)
    sums, depth = _sum_by_stratum(
        patterns.of_cell, np.require(reads.depth, np.int32, ["C", "W"]), summed, model.stratum
    )
    means = (sums.swapaxes(1, 2) / size).astype(np.float32)
    batch = model.batch[model.group[np.unique(model.stratum, return_index=True)[1]]]
    factor = np.array([sum_by(model.stratum, kind[model.group]) / size for kind in model.factor])
    worst = odds[np.arange(len(odds)), odds.sum(axis=2).argmax(axis=1)]
    chromosomes = patterns.site_sum(copies)
    sites = Sites(
        flipped=fit.flipped,
        frequency=patterns.site_sum(reported[:, 1]) / np.maximum(chromosomes, 1),
        chromosomes=chromosomes,
        depth=(depth / size).astype(np.float32),
        error=(fit.error[:, batch] * factor[fit.indel.astype(np.intp)]).astype(np.float32),
        unlisted=means[:, 7],
        sensitivity=means[:, :4].reshape(-1, 2, 2, len(size)),
        baseline=means[:, 4:7],
        artefact=worst.argmax(axis=1).astype(np.int8),
        artefact_probability=(1 - 1 / (1 + worst.sum(axis=1))).astype(np.float32),
        converged=fit.converged,
    )

    site, person = np.nonzero(listed[patterns.of_cell])
    pattern = patterns.of_cell[site, person]
    cells = Cells(
        site.astype(np.int32),
        person.astype(np.int32),
        value=posterior.astype(np.float32)[pattern],
        position=beliefs.position.astype(np.float32)[pattern],
        carrier=reported[:, 0].astype(np.float32)[pattern],
        homozygous=reported[:, 2].astype(np.float32)[pattern],
        called=by_calls[pattern],
        minor=patterns.minor.astype(np.uint8)[pattern],
        depth=patterns.depth.astype(np.uint8)[pattern],
    )
    return Evidence(sites, cells)


@kernel
def _sum_by_stratum(
    of_cell: Ints, depth: Ints, values: Floats, stratum_of: Ints
) -> tuple[Floats, Floats]:
    n_strata = stratum_of.max() + 1
    sums = np.zeros((len(of_cell), n_strata, values.shape[1]))
    reads = np.zeros((len(of_cell), n_strata))
    for site in range(len(of_cell)):
        for person, stratum in enumerate(stratum_of):
            reads[site, stratum] += depth[site, person]
            for column in range(values.shape[1]):
                sums[site, stratum, column] += values[of_cell[site, person], column]
    return sums, reads
