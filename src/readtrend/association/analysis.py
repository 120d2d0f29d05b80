"""One trait against the evidence of some sites: every test of sites, and of sets of them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from readtrend.arrays import Bools, Floats, Ints, Reads
from readtrend.association.combine import cauchy
from readtrend.association.method import Method, ReadRows
from readtrend.association.null_model import NullModel
from readtrend.association.scores import Scores, Sets, pool, score_sites
from readtrend.association.skat import SetTests, Weights
from readtrend.association.tables import (
    Columns,
    by_arm,
    chi_square,
    count_carriers,
    detectable_columns,
    effect_columns,
)
from readtrend.association.trend import linear_p, trends
from readtrend.genotypes.evidence import ALLELES, CARRIER, Evidence
from readtrend.genotypes.patterns import minor_reads

OK = "ok"
FEWEST_CARRIERS = 0.05
NOTABLE_P = 0.001
"""Single variants get an interval below this."""
COUNTS = ["n_sites", "status", "case_carriers", "control_carriers", "carriers"]
"""What is said of a set even if it is not tested."""


@dataclass(frozen=True)
class Analysis:
    method: Method
    evidence: Evidence
    null: NullModel
    read: ReadRows
    known: Bools | bool = field(default=False, kw_only=True)
    """The sites that are among the covariates. Their imputation is all that a score would test."""

    @cached_property
    def carriers(self) -> Scores:
        return self._scores(CARRIER)

    @cached_property
    def alleles(self) -> Scores:
        return self._scores(ALLELES)

    @cached_property
    def testable(self) -> Bools:
        """The sites that have reads in every arm."""
        depth = self.arm_means(self.evidence.sites.depth)
        return np.asarray(np.nanmin(depth, axis=1) > 0)

    def arm_means(self, by_stratum: Floats) -> Floats:
        """Sites by (controls, cases). Everybody with a quantitative trait is a control."""
        people = self.null.strata.people
        with np.errstate(invalid="ignore"):
            return np.asarray(by_stratum @ people.T / people.sum(axis=1))

    def sites(self) -> Columns:
        """The figures of each site alone. The frequency is the alternate allele's."""
        sites, n_sites = self.evidence.sites, len(self.testable)
        tests = _only(
            self.testable,
            effect_columns(trends(self.carriers, self.null, NOTABLE_P), self.null.binary),
        )
        depth, binary = self.arm_means(sites.depth), self.null.binary
        return {
            "frequency": np.where(sites.flipped, 1 - sites.frequency, sites.frequency),
            **count_carriers(self.carriers, self.null),
            **by_arm("depth", depth, binary),
            **by_arm("error", np.where(depth > 0, self.arm_means(sites.error), np.nan), binary),
            **self._by_method(tests, Sets(np.arange(n_sites + 1), np.arange(n_sites))),
            "artefact": sites.artefact_names(),
            "artefact_probability": sites.artefact_probability,
            "converged": sites.converged,
            "depth": self._mean(sites.depth),
            "error": self._mean(sites.error),
            "n": sites.sensitivity.any(axis=(1, 2)) @ self.null.strata.people.sum(axis=0),
        }

    def pooled(self, sets: Sets) -> Scores:
        """The score of carrying each set's variants."""
        return pool(self.carriers, sets)

    def pooled_for_gene_sets(self, sets: Sets) -> tuple[Scores, Scores]:
        """What stands for each set in the LTT of a gene set, and in its other tests."""
        return self.pooled(sets), pool(self.alleles, sets)

    def trends(self, sets: Sets) -> Columns:
        """The LTT of each set. `status` is "ok", or says why there is none."""
        testable = sets.total(self.testable) > 0
        found = tested_trends(self.pooled(sets), sets.size, testable, self.null)
        return self._by_method(found, sets)

    def weighted(self, sets: Sets, weights: Floats) -> SetTests:
        """The other tests of each set. `weights` is NaN where the usual ones apply."""
        sites = self.evidence.sites
        each = Weights.of(sites.frequency, sites.chromosomes, weights)
        return self.method.set_tests(self.alleles, sets, self.null, each)

    def without_each(self, tried: Ints) -> Floats:
        """The LTT of all sites but each of those `tried`; 1 where nothing is left."""
        sets = Sets.without_each(len(self.testable), tried)
        p = linear_p(self.pooled(sets), self.null)
        return np.fmin(self._by_method(_only(sets.size > 0, {"ltt_p": p}), sets)["ltt_p"], 1)

    def _scores(self, coding: int) -> Scores:
        signal = self.evidence.signal(coding)
        # Nobody would compare calls with an arm that has no reads.
        called = signal.called & self.testable.take(signal.site)
        scores = score_sites(signal._replace(called=called), self.null)
        return scores._replace(score=np.where(self.known, 0.0, scores.score))

    def _mean(self, by_stratum: Floats) -> Floats:
        return np.asarray(np.average(by_stratum, 1, self.null.strata.people.sum(axis=0)))

    def _by_method(self, columns: Columns, sets: Sets) -> Columns:
        def read_minor(sites: Ints) -> Reads:
            return minor_reads(self.read(sites), self.evidence.sites.flipped[sites])

        p = self.method.trend_p(columns["ltt_p"], sets, read_minor)
        return columns | {"ltt_p": p, "ltt_stat": chi_square(p)}


def tested_trends(pooled: Scores, n_sites: Ints, testable: Bools, null: NullModel) -> Columns:
    """The figures of pooled scores, blank where there is nothing to test."""
    status = status_of(n_sites, testable, pooled.listed >= FEWEST_CARRIERS, null.binary)
    counts = count_carriers(pooled, null)
    found = trends(pooled, null, np.inf)
    detectable = detectable_columns(
        found.information, counts["carriers"], null.strata.people.sum(1)
    )
    tests = _only(status == OK, effect_columns(found, null.binary) | detectable)
    return {"n_sites": n_sites, "status": status} | _only(n_sites > 0, counts) | tests


def status_of(n_sites: Ints, testable: Bools, carried: Bools, binary: bool) -> NDArray[np.str_]:
    """`OK` for each set, or why it is not tested."""
    unread = "no site has reads in both arms" if binary else "no site has reads"
    reasons = {"no sites in the mask": n_sites == 0, unread: ~testable, "no carriers": ~carried}
    return np.select(list(reasons.values()), list(reasons), OK)


def with_tests(ltt_p: Floats, tests: SetTests, combined: tuple[str, ...]) -> Columns:
    """The other tests of the sets that have an LTT, and the combination of the named ones."""
    others = _only(np.isfinite(ltt_p), tests._asdict())
    chosen = np.column_stack([others.get(name, ltt_p) for name in combined])
    return others | {"combined_p": cauchy(chosen)}


def _only(rows: Bools, columns: Columns) -> Columns:
    return {name: np.where(rows, values, np.nan) for name, values in columns.items()}
