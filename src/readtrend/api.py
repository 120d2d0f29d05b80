"""The tests of the workflow, on arrays. Counts are sites by people."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from readtrend.arrays import (
    MARKS,
    NO_MARKS,
    NO_PHASE,
    Bools,
    Floats,
    Ints,
    Marks,
    Reads,
    SiteTraits,
    take,
)
from readtrend.association.analysis import Analysis, with_tests
from readtrend.association.method import Method, Robust
from readtrend.association.null_model import NullModel, fit_null_model
from readtrend.association.recessive import Recessive
from readtrend.association.scores import Sets
from readtrend.association.tables import Columns, count_carriers
from readtrend.errors import InputError
from readtrend.genotypes.estimate import estimate_read_model, training_sites
from readtrend.genotypes.evidence import Evidence
from readtrend.genotypes.patterns import compact, marks_of_sites
from readtrend.genotypes.posteriors import Posteriors, posteriors
from readtrend.genotypes.read_model import published_read_model
from readtrend.genotypes.weigh import weigh
from readtrend.matrices.layout import MAX_DEPTH, within_limit
from readtrend.published.method import Published

Inheritance = Literal["additive", "recessive"]


@dataclass(frozen=True)
class GeneResult:
    """The columns of genes.tsv that follow from one gene's reads."""

    n_sites: int
    status: str
    case_carriers: float
    control_carriers: float
    ltt_stat: float
    ltt_p: float
    odds_ratio: float
    ci_lower: float
    ci_upper: float
    detectable_or: float
    skat_p: float
    cmat_p: float
    combined_p: float
    skato_p: float
    acatv_p: float
    carriers: float
    beta: float
    standard_error: float
    beta_lower: float
    beta_upper: float


@dataclass(frozen=True)
class Trait:
    """A trait of a cohort's people, with its null model."""

    null: NullModel


@dataclass(frozen=True)
class Gene:
    """The evidence of some sites, and the trait that they are tested against."""

    method: Method
    reads: Reads
    site_traits: SiteTraits
    marks: Marks
    gene: Ints
    evidence: Evidence
    trait: Trait | None

    @property
    def minor_allele_frequency(self) -> Floats:
        """Of each site."""
        return self.evidence.sites.frequency

    @property
    def site_carriers(self) -> Floats:
        """Posterior expectation of each site's carriers."""
        return count_carriers(self.analysis.carriers, self.analysis.null)["carriers"]

    def against(self, trait: Trait) -> "Gene":
        """The same evidence, to be tested against another trait."""
        return replace(self, trait=trait)

    def test(
        self,
        max_maf: float = 0.01,
        weights: ArrayLike = np.nan,
        *,
        inheritance: Inheritance = "additive",
    ) -> GeneResult:
        """Every test of the sites that are at most this common, taken as one gene."""
        row = self._test(np.zeros_like(self.gene), 1, max_maf, weights, inheritance)
        return GeneResult(*(column.item() for column in row.values()))

    def test_each(
        self,
        max_maf: float = 0.01,
        weights: ArrayLike = np.nan,
        *,
        inheritance: Inheritance = "additive",
    ) -> pd.DataFrame:
        """The same for every gene, with a row for each."""
        n_genes = self.gene.max(initial=-1) + 1
        return pd.DataFrame(self._test(self.gene, n_genes, max_maf, weights, inheritance))

    def site_p_values(self) -> Floats:
        """The LTT of each site alone."""
        return self.analysis.sites()["ltt_p"]

    def posteriors(self) -> Posteriors:
        """Each person's genotype probabilities at each site."""
        return posteriors(self.method.fit_sites(self.reads, self.site_traits, self.marks))

    @cached_property
    def analysis(self) -> Analysis:
        if self.trait is None:
            raise InputError("There is no `case` to test. Use `against(cohort.trait(...))`.")
        return Analysis(self.method, self.evidence, self.trait.null, partial(take, self.reads))

    def _test(
        self, gene: Ints, n_genes: int, max_maf: float, weights: ArrayLike, inheritance: Inheritance
    ) -> Columns:
        sets = Sets.of(gene, self.evidence.rare_enough(max_maf), n_genes)
        analysis = self.analysis
        if inheritance == "recessive" and isinstance(self.method, Robust):
            analysis = Recessive.of(analysis, NO_PHASE)
        elif inheritance != "additive":
            raise InputError(
                '`inheritance` must be "additive" or, if `model` is not given, "recessive".'
            )
        trends = analysis.trends(sets)
        tests = analysis.weighted(sets, _each("weights", weights, len(gene)).astype(float))
        table = trends | with_tests(trends["ltt_p"], tests, self.method.combined)
        return {field.name: table[field.name] for field in fields(GeneResult)}


class Cohort:
    """People, and how they were sequenced, as learnt from the counts of many sites.

    `case`, `batch` and `male` have a value for each person, and `covariates` a row of numbers.
    `indel`, `repeat` (the bases by which an indel can slide) and `chromosome_x` (outside the
    pseudoautosomal regions) have one for each site.
    """

    def __init__(
        self,
        alt: ArrayLike,
        depth: ArrayLike,
        case: ArrayLike | None = None,
        *,
        covariates: ArrayLike | None = None,
        batch: ArrayLike = 0,
        male: ArrayLike | None = None,
        indel: ArrayLike = False,
        repeat: ArrayLike = 0,
        chromosome_x: ArrayLike = False,
        marks: Marks | None = None,
        model: Literal["robust", "published"] = "robust",
        seed: int = 1,
    ) -> None:
        if case is not None and (set(np.unique(np.asarray(case))) != {0, 1} or np.ndim(case) != 1):
            raise InputError("`case` must be True or False for each person, with some of both.")
        self._people = np.shape(alt if case is None else case)[-1]
        self._knows_sex, self._seed = male is not None, seed
        status = _flags("case", False if case is None else case, self._people)
        reads, traits = self._sites(alt, depth, indel, repeat, chromosome_x)
        self._method: Method
        if model == "robust":
            batches = _each("batch", batch, len(status))
            labels = pd.factorize(batches, sort=True, use_na_sentinel=False)[0]
            males = _flags("male", False if male is None else male, len(status))
            rows = training_sites(traits, len(status))
            some = take(reads, rows), take(traits, rows)
            marked = marks_of_sites(_checked(marks, reads), rows)
            self._method = Robust(estimate_read_model(*some, labels, status, males, marked).model)
        elif model == "published" and covariates is None and case is not None:
            self._method = Published(published_read_model(status), seed)
        else:
            raise InputError('`model` must be "robust", or "published" without covariates.')
        self._status = None if case is None else self._trait(status, covariates)

    def trait(self, values: ArrayLike, covariates: ArrayLike | None = None) -> Trait:
        """A further trait: binary if it holds only 0 and 1. NaN leaves a person out of it."""
        if not isinstance(self._method, Robust):
            raise InputError('`model="published"` tests only `case`.')
        return self._trait(values, covariates)

    def gene(
        self,
        alt: ArrayLike,
        depth: ArrayLike,
        *,
        indel: ArrayLike = False,
        repeat: ArrayLike = 0,
        chromosome_x: ArrayLike = False,
        marks: Marks | None = None,
        gene: ArrayLike = 0,
    ) -> Gene:
        """Fit the sites of one gene or, if `gene` numbers each site's from 0 upwards, of many."""
        reads, traits = self._sites(alt, depth, indel, repeat, chromosome_x)
        numbers, method = _each("gene", gene, len(reads.alt)), self._method
        if numbers.dtype.kind not in "iu" or (np.diff(numbers, prepend=0) < 0).any():
            raise InputError("`gene` must be whole numbers from 0, in ascending order.")
        marks, evidence = _checked(marks, reads), []
        for rows in method.runs(numbers):
            some, marked = take(reads, rows), marks_of_sites(marks, np.r_[rows])
            fitted = method.fit_sites(some, take(traits, rows), marked)
            evidence.append(weigh(fitted, some, method.read_model))
        return Gene(method, reads, traits, marks, numbers, Evidence.join(evidence), self._status)

    def _trait(self, values: ArrayLike, covariates: ArrayLike | None) -> Trait:
        y = _each("values", _numbers("values", values), self._people)
        seen = set(np.unique(y[~np.isnan(y)]))
        if len(seen) < 2 or np.isinf(y).any():
            raise InputError("A trait must have two or more finite values, and NaN for missing.")
        given = np.empty((len(y), 0)) if covariates is None else _numbers("covariates", covariates)
        columns = np.column_stack([given])
        if len(columns) != len(y) or not np.isfinite(columns[~np.isnan(y)]).all():
            raise InputError("`covariates` must have a row of finite numbers for each person.")
        model, binary = self._method.read_model, seen == {0, 1}
        batch = model.batch[model.group]
        return Trait(
            fit_null_model(y, columns, model.stratum, batch, binary=binary, seed=self._seed)
        )

    def _sites(
        self,
        alt: ArrayLike,
        depth: ArrayLike,
        indel: ArrayLike,
        repeat: ArrayLike,
        chromosome_x: ArrayLike,
    ) -> tuple[Reads, SiteTraits]:
        x, v = np.atleast_2d(alt), np.atleast_2d(depth)
        if x.shape != v.shape or x.shape[1:] != (self._people,):
            raise InputError(
                f"`alt` is {x.shape} and `depth` {v.shape}. "
                f"Both must be sites by {self._people} people."
            )
        if x.dtype.kind not in "iu" or v.dtype.kind not in "iu" or (x < 0).any() or (x > v).any():
            raise InputError("`alt` and `depth` must be integers, with 0 <= alt <= depth.")
        if v.max(initial=0) > MAX_DEPTH:
            x, v = within_limit(x, v), within_limit(v, v)
        on_x = _flags("chromosome_x", chromosome_x, len(x))
        if on_x.any() and not self._knows_sex:
            raise InputError("Sites on chromosome X need `male`, True or False for each person.")
        copies = np.column_stack([np.full(len(x), 2), 2 - on_x])
        indels, repeats = _flags("indel", indel, len(x)), _each("repeat", repeat, len(x))
        return Reads(compact(x), compact(v)), SiteTraits.of(indels, repeats, copies)


def _checked(marks: Marks | None, reads: Reads) -> Marks:
    site, person, *counts = marks = marks or NO_MARKS
    n_sites, n_people = reads.alt.shape
    if (
        any(each.shape != (len(site), len(MARKS)) or (each < 0).any() for each in counts)
        or not ((site >= 0) & (site < n_sites) & (person >= 0) & (person < n_people)).all()
        or (np.diff(site.astype(np.int64) * n_people + person) <= 0).any()
    ):
        raise InputError("`marks` must list cells of `alt` once each, sorted by site and person.")
    return marks


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be numbers, or True and False ({error}).") from None


def _flags(name: str, values: ArrayLike, length: int) -> Bools:
    numbers = _each(name, _numbers(name, values), length)
    if not np.isin(numbers, (0, 1)).all():
        raise InputError(f"`{name}` must hold only True and False.")
    return numbers.astype(bool)


def _each(name: str, values: ArrayLike, length: int) -> NDArray[Any]:
    if np.shape(values) not in [(), (length,)]:
        raise InputError(f"`{name}` must have {length} values, or one for all.")
    return np.broadcast_to(values, length)
