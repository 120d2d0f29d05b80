"""Every gene, mask and trait of several studies together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from readtrend.arrays import Floats
from readtrend.association.analysis import status_of, with_tests
from readtrend.association.method import Robust
from readtrend.association.skat import Parts, Weights
from readtrend.association.tables import (
    Columns,
    by_arm,
    chi_square,
    detectable_columns,
    effect_columns,
)
from readtrend.association.trend import Trends
from readtrend.meta import match
from readtrend.meta.checks import check_alleles, check_studies
from readtrend.meta.gene import Samples
from readtrend.meta.masked import Masked, TraitScores
from readtrend.meta.match import SharedTrait
from readtrend.meta.summary import Study

GENES_AT_ONCE = 500


class Meta:
    """Studies whose genes, masks and traits have been matched."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self.studies, self._rows = studies, match.match_genes(studies)
        check_studies(studies, self._rows)
        self.genes, self.masks = match.gene_table(studies, self._rows), match.match_masks(studies)
        self.traits, self.left_out = match.match_traits(studies)

    def test(self) -> list[pd.DataFrame]:
        """For each trait, a row for each gene and mask."""
        runs = (slice(n, n + GENES_AT_ONCE) for n in range(0, len(self.genes), GENES_AT_ONCE))
        tables = zip(*map(self._test_run, runs), strict=True)
        return [pd.concat(of_trait, ignore_index=True) for of_trait in tables]

    def genes_alone(self, study: int) -> int:
        """How many of a study's genes no other has."""
        return int(np.sum((self._rows[:, study] >= 0) & ((self._rows >= 0).sum(axis=1) == 1)))

    def by_study(
        self, trait: SharedTrait, wanted: pd.DataFrame
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """For each `gene` and `mask`: every study's figures, and every allele's copies in each."""
        numbers, genes = pd.factorize(wanted["gene"])
        rows = self._rows[pd.Index(self.genes["gene"]).get_indexer(genes)]
        alleles = match.match_alleles(self.studies, rows)
        copies = np.where(alleles.chromosomes > 0, alleles.copies, np.nan)[:, list(trait)]
        scores = TraitScores(self.studies, trait, rows, alleles)
        masked = {name: scores.masked(name, self.masks[name]) for name in set(wanted["mask"])}
        for number, mask in zip(numbers.tolist(), wanted["mask"], strict=True):
            gene = masked[mask].gene(number)
            trends = np.full((len(trait), len(Trends._fields)), np.nan)
            for study in np.flatnonzero(gene.informative).tolist():
                trends[study] = gene.trend(study)
            effects = effect_columns(Trends(*trends.T), gene.samples.binary)
            own = np.unique(gene.rows.allele[gene.rows.allele >= 0])
            yield (
                pd.DataFrame(effects | _carriers(gene.carriers, gene.samples)),
                alleles.pooled.iloc[own].assign(copies=list(copies[own])),
            )

    def _test_run(self, run: slice) -> list[pd.DataFrame]:
        rows, genes = self._rows[run], self.genes[run].reset_index(drop=True)
        alleles, excluded = match.match_alleles(self.studies, rows), genes.pop("excluded")
        check_alleles(self.studies, alleles)
        weights = Weights.of(*alleles.pooled[["frequency", "chromosomes", "weight"]].T.to_numpy())

        def of_mask(scores: TraitScores, name: str) -> pd.DataFrame:
            additive = self.masks[name].inheritance == "additive"
            table = _tests(scores.masked(name, self.masks[name]), weights if additive else None)
            status = table["status"].mask(excluded != "", excluded)
            return genes.join(table).assign(mask=name, status=status)

        of_traits = (TraitScores(self.studies, trait, rows, alleles) for trait in self.traits)
        return [pd.concat(of_mask(scores, name) for name in self.masks) for scores in of_traits]


def _tests(masked: Masked, weights: Weights | None) -> pd.DataFrame:
    """A recessive mask, which has no weights, has the LTT alone."""
    n_genes, samples = len(masked.n_sites), masked.samples
    trends, parts = np.full((n_genes, len(Trends._fields)), np.nan), Parts.empty(n_genes)
    cmat_p, heterogeneity_p = np.full((2, n_genes), np.nan)
    carriers, n_studies = np.full((n_genes, 2), np.nan), np.zeros(n_genes, int)
    scored = np.diff(masked.carriers.start) > 0
    for number in np.flatnonzero(scored).tolist():
        gene = masked.gene(number)
        carriers[number], n_studies[number] = gene.carriers.sum(axis=0), gene.informative.sum()
        if n_studies[number]:
            trends[number] = p, beta, *_ = gene.trend()
            heterogeneity_p[number] = gene.heterogeneity(beta)
            if weights:
                gene.weighted(weights, parts, number)
                alike = not np.ptp(weights.cmat[gene.rows.allele])
                cmat_p[number] = p if alike else gene.burden_p(weights.cmat)
    found, counts = Trends(*trends.T), _carriers(carriers, samples)
    columns = {
        "n_sites": masked.n_sites,
        "status": status_of(masked.n_sites, scored, n_studies > 0, samples.binary),
        "ltt_stat": chi_square(found.p),
        **counts,
        **effect_columns(found, samples.binary),
        **detectable_columns(found.information, counts["carriers"], samples.arms.sum(axis=0)),
        **with_tests(found.p, parts.combined(cmat_p), Robust.combined),
        "n_studies": n_studies,
        "heterogeneity_p": heterogeneity_p,
    }
    return pd.DataFrame(columns).assign(conditioned_on=masked.conditioned_on)


def _carriers(in_arms: Floats, samples: Samples) -> Columns:
    return by_arm("carriers", in_arms, samples.binary) | {"carriers": in_arms.sum(axis=1)}
