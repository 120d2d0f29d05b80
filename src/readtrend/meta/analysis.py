"""Every gene, mask and trait of several studies together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints
from readtrend.association.analysis import OK, with_tests
from readtrend.association.method import Robust
from readtrend.association.skat import Parts, Weights
from readtrend.association.tables import chi_square, detectable_columns, effect_columns
from readtrend.association.trend import Trends
from readtrend.meta import match
from readtrend.meta.carriers import Carriers, find_carriers
from readtrend.meta.checks import check_alleles, check_studies
from readtrend.meta.gene import Gene, Samples
from readtrend.meta.match import Alleles, SharedTrait
from readtrend.meta.summary import OF_TRAIT, Study

GENES_AT_ONCE = 500


class Masked(NamedTuple):
    """Some genes under one mask and trait."""

    n_sites: Ints
    conditioned_on: "pd.Series[str]"
    carriers: Carriers
    samples: Samples

    def gene(self, number: int) -> Gene:
        return Gene(*self.carriers.of_gene(number), self.samples)


class Meta:
    """Studies whose genes, masks and traits have been matched."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self.studies, self._rows = studies, match.match_genes(studies)
        check_studies(studies, self._rows)
        self.genes, self.masks = match.gene_table(studies, self._rows), match.match_masks(studies)
        self.traits, self.left_out = match.match_traits(studies)

    def test(self) -> list[pd.DataFrame]:
        """For each trait, a row for each gene and mask."""
        tables: list[list[pd.DataFrame]] = [[] for _ in self.traits]
        for first in range(0, len(self.genes), GENES_AT_ONCE):
            run = slice(first, first + GENES_AT_ONCE)
            alleles, genes = match.match_alleles(self.studies, self._rows[run]), self.genes[run]
            check_alleles(self.studies, alleles)
            weights = Weights.of(
                *alleles.pooled[["frequency", "chromosomes", "weight"]].T.to_numpy()
            )
            for trait, parts in zip(self.traits, tables, strict=True):
                for mask, masked in self._masked(trait, self._rows[run], alleles):
                    additive = self.masks[mask].inheritance == "additive"
                    table = _tests(masked, weights if additive else None).set_axis(genes.index)
                    table["status"] = genes["excluded"].replace("", None).fillna(table["status"])
                    parts.append(genes.drop(columns="excluded").assign(mask=mask).join(table))
        return [pd.concat(parts, ignore_index=True) for parts in tables]

    def genes_alone(self, study: int) -> int:
        """How many of a study's genes no other has."""
        return int(np.sum((self._rows[:, study] >= 0) & ((self._rows >= 0).sum(axis=1) == 1)))

    def by_study(
        self, trait: SharedTrait, wanted: Sequence[tuple[str, str]]
    ) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """For each gene and mask: each study's figures, and each allele's copies in the studies."""
        genes = pd.Index(dict.fromkeys(gene for gene, _ in wanted))
        rows = self._rows[pd.Index(self.genes["gene"]).get_indexer(genes)]
        alleles = match.match_alleles(self.studies, rows)
        masked, views = dict(self._masked(trait, rows, alleles)), []
        for name, mask in wanted:
            gene = masked[mask].gene(list(genes).index(name))
            trends = np.full((len(trait), len(Trends._fields)), np.nan)
            for study in np.flatnonzero(gene.informative).tolist():
                trends[study] = gene.trend(study)
            effects = effect_columns(Trends(*trends.T), gene.samples.binary)
            studies = pd.DataFrame(effects | _carriers(gene.carriers, gene.samples), list(trait))
            own = np.unique(gene.rows.allele[gene.rows.allele >= 0])
            copies = np.where(alleles.chromosomes[own] > 0, alleles.copies[own], np.nan)[
                :, list(trait)
            ]
            listed = alleles.pooled.iloc[own].assign(copies=list(copies))
            views.append((studies, listed))
        return views

    def _masked(
        self, trait: SharedTrait, rows: Ints, alleles: Alleles
    ) -> Iterator[tuple[str, Masked]]:
        scores, pairs, recessive = (self._tables(trait, kind, rows) for kind in OF_TRAIT)
        listed, samples = alleles.listed, Samples.of(trait)
        place = listed.assign(study=pd.Index(trait).get_indexer(pd.Index(listed["study"])))
        keys = pd.MultiIndex.from_frame(place[["study", "number", "site"]])[place["study"] >= 0]
        among = np.flatnonzero(place["study"] >= 0)

        def find(table: pd.DataFrame, site: str) -> Ints:
            return among[
                keys.get_indexer(pd.MultiIndex.from_frame(table[["study", "number", site]]))
            ]

        scores = scores.set_axis(find(scores, "site")).join(listed[["allele", "sign"]])
        pairs = pairs.assign(site=find(pairs, "site"), other=find(pairs, "other"))
        scores = _of_minor_allele(scores, samples)
        for name, mask in self.masks.items():
            if mask.inheritance == "recessive":
                own, linked = (
                    recessive[recessive["mask"] == name].assign(allele=-1, sign=1),
                    pairs[:0],
                )
                n_sites = (
                    own.groupby("number")["n_sites"]
                    .max()
                    .reindex(range(len(rows)), fill_value=0)
                    .to_numpy()
                )
            else:
                members = (
                    alleles.members(name, mask, self.studies) & (place["study"] >= 0).to_numpy()
                )
                own, linked = scores[members[scores.index]], pairs
                n_sites = np.bincount(
                    listed[members].drop_duplicates("allele")["number"], minlength=len(rows)
                )
            known = own.loc[
                own["conditioned_on"] != "", ["number", "conditioned_on"]
            ].drop_duplicates()
            conditions = known.groupby("number")["conditioned_on"].agg("; ".join)
            yield name, Masked(n_sites, conditions, find_carriers(own, linked, len(rows)), samples)

    def _tables(self, trait: SharedTrait, kind: str, rows: Ints) -> pd.DataFrame:
        """One table of all the trait's studies, which are numbered among themselves."""
        tables = (
            match.numbered(self.studies[k], f"{facts.name}/{kind}", rows[:, k]).assign(study=own)
            for own, (k, facts) in enumerate(trait.items())
        )
        return pd.concat(tables, ignore_index=True)


def _of_minor_allele(scores: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """Where a study counted the carriers of the other allele, Hardy and Weinberg give these."""
    columns, arms = ["control_carriers", "case_carriers"], samples.arms[scores["study"]]
    carriers = scores[columns].to_numpy(float)
    others = arms * (1 - (1 - np.sqrt((1 - carriers / arms.clip(1)).clip(0))) ** 2)
    turned = np.where(scores[["sign"]] < 0, others, carriers)
    return scores.assign(**dict(zip(columns, turned.T, strict=True)))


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
    unread = "no site has reads in both arms" if samples.binary else "no site has reads"
    untested = {
        "no sites in the mask": masked.n_sites == 0,
        unread: ~scored,
        "no carriers": n_studies == 0,
    }
    columns = {
        "n_sites": masked.n_sites,
        "status": np.select(list(untested.values()), list(untested), OK),
        "ltt_stat": chi_square(found.p),
        **counts,
        **effect_columns(found, samples.binary),
        **detectable_columns(found.information, counts["carriers"], samples.arms.sum(axis=0)),
        **with_tests(found.p, parts.combined(cmat_p), Robust.combined),
        "n_studies": n_studies,
        "heterogeneity_p": heterogeneity_p,
    }
    return (
        pd.DataFrame(columns)
        .assign(conditioned_on=masked.conditioned_on)
        .fillna({"conditioned_on": ""})
    )


def _carriers(by_arm: Floats, samples: Samples) -> dict[str, Floats]:
    control, case = np.where(samples.binary, by_arm, np.nan).T
    return {"case_carriers": case, "control_carriers": control, "carriers": by_arm.sum(axis=1)}
