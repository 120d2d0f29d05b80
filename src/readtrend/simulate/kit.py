"""Read counts for any genotypes, as the capture kits of several laboratories would give them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readtrend.arrays import Bools, Floats, Ints, Reads, blocks, stack


@dataclass(frozen=True)
class Kit:
    """One way of sequencing. A spread is the standard deviation of a logarithm or a logit."""

    depth: float = 30.0
    target_spread: float = 0.5
    """Of depth between targets. Half of its variance is common to all kits."""
    person_spread: float = 0.25
    """Of depth between people."""
    capture_noise: float = 0.2
    """Coefficient of variation of one person's depth at one target, beyond Poisson's."""
    uncovered: float = 0.02
    """Share of targets that the kit lacks."""
    error: float = 0.001
    """Median chance that a read shows one particular wrong allele."""
    site_error_spread: float = 0.8
    """Half of its variance is common to all kits."""
    person_error_spread: float = 0.3
    hot_spots: float = 0.01
    """Share of sites with an error rate of 1% to 8% in this kit alone."""
    balance: float = 0.47
    """Median share of a heterozygote's reads that show the alternate allele."""
    site_balance_spread: float = 0.12
    """Half of its variance is common to all kits."""
    balance_noise: float = 0.15
    """Spread of balance between one site's heterozygotes, as amplification leaves it."""


class Sequencer:
    """People, each sequenced with one of `kits`, who keep their depth and errors at all sites."""

    def __init__(self, kits: Sequence[Kit], kit_of: Ints | Bools, rng: np.random.Generator) -> None:
        self._kits, self._kit_of, self._rng = kits, np.asarray(kit_of, dtype=np.intp), rng
        depth, error = rng.standard_normal((2, len(kit_of)))
        spread = self._setting("person_spread")[self._kit_of]
        self.depth = self._setting("depth")[self._kit_of] * np.exp(spread * (depth - spread / 2))
        self.error_factor = np.exp(self._setting("person_error_spread")[self._kit_of] * error)

    def reads(self, genotype: Ints | Floats, target: Ints | None = None) -> Reads:
        """Sequence genotypes, sites by people. Sites with one `target` share its depth.

        A genotype may be a fraction, as in a mixture of two people. Haploid calls are 0 or 2.
        """
        labels = np.arange(len(genotype)) if target is None else target
        names, target_of = np.unique(labels, return_inverse=True)
        spread = self._setting("target_spread")
        coverage = np.exp(spread * (self._half_shared(len(names)) - spread / 2))
        coverage *= self._rng.random(coverage.shape) >= self._setting("uncovered")
        return stack(
            [
                self._block(genotype[rows], target_of[rows], coverage)
                for rows in blocks(*genotype.shape)
            ]
        )

    def _block(self, genotype: Ints | Floats, target_of: Ints, coverage: Floats) -> Reads:
        rng, kit_of, n_sites = self._rng, self._kit_of, len(genotype)
        targets, target_of = np.unique(target_of, return_inverse=True)
        shape = np.maximum(self._setting("capture_noise"), 1e-4)[kit_of] ** -2
        capture = rng.standard_gamma(shape, (len(targets), len(kit_of))) / shape
        depth = rng.poisson((coverage[targets][:, kit_of] * self.depth * capture)[target_of])

        error = self._setting("error") * np.exp(
            self._setting("site_error_spread") * self._half_shared(n_sites)
        )
        hot = rng.random(error.shape) < self._setting("hot_spots")
        error[hot] = np.exp(rng.uniform(np.log(0.01), np.log(0.08), hot.sum()))
        share = np.minimum(error[:, kit_of] * self.error_factor, 0.25)

        # Capture favours one allele by fixed odds, which also holds for a mixture.
        balance = self._setting("balance")
        log_odds = np.log(balance / (1 - balance))
        log_odds = log_odds + self._setting("site_balance_spread") * self._half_shared(n_sites)
        site, person = np.nonzero(genotype)
        noise = self._setting("balance_noise")[kit_of[person]] * rng.standard_normal(len(site))
        copies = genotype[site, person]
        captured = copies * np.exp(log_odds[site, kit_of[person]] + noise)
        true_share = captured / (captured + 2 - copies)
        share[site, person] += true_share * (1 - 2 * share[site, person])
        return Reads(rng.binomial(depth, share).astype(np.int32), depth.astype(np.int32))

    def _setting(self, name: str) -> Floats:
        return np.array([getattr(kit, name) for kit in self._kits], dtype=float)

    def _half_shared(self, n: int) -> Floats:
        """Standard normal values, `n` by kits, that correlate by a half between kits."""
        draws = self._rng.standard_normal((n, 1 + len(self._kits)))
        return np.asarray((draws[:, :1] + draws[:, 1:]) / np.sqrt(2))


def discovered(reads: Reads) -> Bools:
    """The sites at which somebody's reads look like a carrier's."""
    return np.asarray(((reads.alt >= 2) & (5 * reads.alt >= reads.depth)).any(axis=1))


def contaminate(genotype: Ints, share: Floats, source: Ints) -> Floats:
    """Genotypes with a `share` of each person's DNA replaced by that of the person `source`."""
    return np.asarray(genotype + share * (genotype[:, source] - genotype), dtype=np.float32)
