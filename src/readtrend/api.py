"""The tests of the workflow, on arrays. Counts are sites by people."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from readtrend.arrays import Floats, Reads, SiteTraits, take
from readtrend.association.combine import cauchy
from readtrend.association.design import fit_design
from readtrend.association.gene import SkatCmat, skat_cmat
from readtrend.association.ltt import gene_ltt, site_ltts
from readtrend.association.study import GeneFit, Method, Study, fit_gene, rare_enough
from readtrend.errors import InputError
from readtrend.genotypes.estimate import estimate_read_model, training_sites
from readtrend.genotypes.posteriors import Posteriors, posteriors
from readtrend.genotypes.read_model import published_read_model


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


@dataclass(frozen=True)
class Gene:
    """A gene's sites, fitted under the null."""

    study: Study
    reads: Reads
    fit: GeneFit

    @property
    def minor_allele_frequency(self) -> Floats:
        """Of each site."""
        return self.fit.evidence.totals.frequency

    @property
    def site_carriers(self) -> Floats:
        """Posterior expectation of each site's carriers."""
        carriers: Floats = self.fit.evidence.totals.carriers.sum(axis=1)
        return carriers

    def test(self, max_maf: float = 0.01, weights: ArrayLike = np.nan) -> GeneResult:
        """LTT, SKAT and CMAT of the sites that are at most this common."""
        chosen = rare_enough(self.fit.evidence, max_maf)
        ltt, others = gene_ltt(self.study, partial(take, self.reads), self.fit, chosen), SkatCmat()
        if ltt.status == "ok":
            others = skat_cmat(
                self.fit.evidence.of_sites(chosen),
                self.study.design,
                _each("weights", weights, len(chosen)).astype(float)[chosen],
                published=self.study.method == "published",
            )
        return GeneResult(*ltt, *others, float(cauchy(np.array([ltt.ltt_p, *others]))))

    def site_p_values(self) -> Floats:
        """The LTT of each site alone."""
        return site_ltts(self.study, partial(take, self.reads), self.fit)[1]

    def posteriors(self) -> Posteriors:
        """Each person's genotype probabilities at each site."""
        return posteriors(self.reads, self.fit.sites, self.study.read_model)


class Cohort:
    """People, and how they were sequenced, as learnt from the counts of many sites.

    `case`, `batch` and `male` have a value for each person, and `covariates` a row of numbers.
    `indel` and `chromosome_x` (outside the pseudoautosomal regions) have one for each site.
    """

    def __init__(
        self,
        alt: ArrayLike,
        depth: ArrayLike,
        case: ArrayLike,
        *,
        covariates: ArrayLike | None = None,
        batch: ArrayLike = 0,
        male: ArrayLike | None = None,
        indel: ArrayLike = False,
        chromosome_x: ArrayLike = False,
        model: Method = "robust",
        seed: int = 1,
    ) -> None:
        if set(np.unique(np.asarray(case))) != {0, 1} or np.ndim(case) != 1:
            raise InputError("`case` must be True or False for each person, with some of both.")
        status = np.asarray(case, dtype=bool)
        self._people, self._knows_sex = len(status), male is not None
        reads, traits = self._sites(alt, depth, indel, chromosome_x)
        columns = None if covariates is None else np.column_stack([covariates]).astype(float)
        if columns is not None and (len(columns) != len(status) or not np.isfinite(columns).all()):
            raise InputError("`covariates` must have a row of finite numbers for each person.")
        if model == "robust":
            labels = np.unique(_each("batch", batch, len(status)), return_inverse=True)[1]
            batches = np.unique(2 * labels + status, return_inverse=True)[1]
            males = _each("male", False if male is None else male, len(status)).astype(bool)
            rows = training_sites(traits, len(status))
            read_model = estimate_read_model(take(reads, rows), take(traits, rows), batches, males)
        elif model == "published" and columns is None:
            read_model = published_read_model(status)
        else:
            raise InputError('`model` must be "robust", or "published" without covariates.')
        self._study = Study(model, fit_design(status, columns), read_model, seed)

    def gene(
        self,
        alt: ArrayLike,
        depth: ArrayLike,
        *,
        indel: ArrayLike = False,
        chromosome_x: ArrayLike = False,
    ) -> Gene:
        """Fit the sites of one gene."""
        reads, traits = self._sites(alt, depth, indel, chromosome_x)
        return Gene(self._study, reads, fit_gene(self._study, partial(take, reads), traits))

    def _sites(
        self, alt: ArrayLike, depth: ArrayLike, indel: ArrayLike, chromosome_x: ArrayLike
    ) -> tuple[Reads, SiteTraits]:
        x, v = np.atleast_2d(alt), np.atleast_2d(depth)
        if x.shape != v.shape or x.shape[1:] != (self._people,):
            raise InputError(
                f"`alt` is {x.shape} and `depth` {v.shape}. "
                f"Both must be sites by {self._people} people."
            )
        if x.dtype.kind not in "iu" or v.dtype.kind not in "iu" or (x < 0).any() or (x > v).any():
            raise InputError("`alt` and `depth` must be integers, with 0 <= alt <= depth.")
        on_x = _each("chromosome_x", chromosome_x, len(x)).astype(bool)
        if on_x.any() and not self._knows_sex:
            raise InputError("Sites on chromosome X need `male`, True or False for each person.")
        copies = np.column_stack([np.full(len(x), 2), 2 - on_x])
        return Reads(x, v), SiteTraits(_each("indel", indel, len(x)).astype(bool), copies)


def _each(name: str, values: ArrayLike, length: int) -> NDArray[Any]:
    if np.shape(values) not in [(), (length,)]:
        raise InputError(f"`{name}` must have {length} values, or one for all.")
    return np.broadcast_to(values, length)
