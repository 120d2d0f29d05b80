"""The stage that fits a shard's genes, and gives each mask and each site its LTT."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Floats, Ints, blocks, take
from readtrend.association.hard_calls import called, hard_call_p
from readtrend.association.ltt import GeneLtt, gene_ltt, site_ltts
from readtrend.association.study import GeneFit, ReadRows, Study, fit_gene, rare_enough
from readtrend.files import write_table
from readtrend.genotypes.patterns import minor_reads
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import (
    StoredGene,
    StoredModel,
    gene_reader,
    read_study,
    site_traits,
    write_genes,
)
from readtrend.variants.gene_model import GeneModel

SITE_FIGURES = [
    *("frequency", "control_carriers", "case_carriers", "control_depth", "case_depth"),
    *("control_error", "case_error", "ltt_stat", "ltt_p"),
]
FAILED = "the fit failed: see the log"


def fit_ltt(
    config: Config,
    genes_dir: Path,
    shard: range,
    cohort: Path,
    read_model: Path,
    sites: Path,
    matrices: Path,
    genes_out: Path,
    variants_out: Path,
    fits_out: Path,
) -> None:
    """Write a row for each gene and mask, a row for each site, and the fits."""
    table = pd.read_parquet(sites)
    if not StoredModel.read(read_model).sex_known:
        depends_on_sex = table["copies"].str.startswith("male") & (table["excluded"] == "")
        table.loc[depends_on_sex, "excluded"] = "on a sex chromosome: add sex to the sample sheet"
    results = ShardResults(read_study(config, cohort, read_model), table)
    with MatrixFile(matrices) as file:
        write_genes(results.fit_genes(file), fits_out)
    write_table(results.gene_table(GeneModel.read(genes_dir).shard(shard).genes), genes_out)
    write_table(results.variant_table(), variants_out)


class ShardResults:
    """Collects the figures of a shard's genes and sites as they are fitted."""

    def __init__(self, study: Study, sites: pd.DataFrame) -> None:
        self.study, self.sites = study, sites
        self.caps = {
            name.removeprefix("mask:"): sites[name].to_numpy(float)
            for name in sites.columns
            if name.startswith("mask:")
        }
        self.members = {mask: np.zeros(len(sites), dtype=bool) for mask in self.caps}
        self.figures = np.full((len(sites), len(SITE_FIGURES)), np.nan)
        self.flipped = np.zeros(len(sites), dtype=bool)
        self.genes: dict[tuple[str, str], GeneLtt] = {}
        self.called: dict[tuple[str, str], Ints] = {}

    def fit_genes(self, file: MatrixFile) -> Iterator[StoredGene]:
        """Fit and test each gene that has counted sites."""
        traits = site_traits(self.sites)
        weights = self.sites.reindex(columns=["weight"])["weight"].to_numpy(float)
        counted = self.sites[self.sites["excluded"] == ""]
        for name, index in counted.groupby("gene", sort=False).groups.items():
            rows = index.to_numpy()
            read = gene_reader(file, rows)
            try:
                fit = fit_gene(self.study, read, take(traits, rows))
                masks = {m: rare_enough(fit.evidence, cap[rows]) for m, cap in self.caps.items()}
                self._test(str(name), rows, read, fit, masks)
            except (ArithmeticError, ValueError):
                logging.exception("Could not fit %s", name)
                self.genes |= {(str(name), m): GeneLtt(0, FAILED) for m in self.caps}
                self.sites.loc[rows, "excluded"] = FAILED
                continue
            tested = [mask for mask in masks if self.genes[str(name), mask].status == "ok"]
            yield StoredGene(str(name), rows, fit, weights[rows], masks, tested)

    def _test(
        self, name: str, rows: Ints, read: ReadRows, fit: GeneFit, masks: dict[str, Bools]
    ) -> None:
        self.figures[rows] = _site_figures(self.study, read, fit)
        self.flipped[rows] = fit.sites.flipped
        case = self.study.design.case
        carriers = {mask: np.zeros(len(case), dtype=bool) for mask in masks}
        for block in blocks(len(rows), len(case)):
            calls = called(minor_reads(read(block), fit.sites.flipped[block]))
            for mask, chosen in masks.items():
                carriers[mask] |= calls[chosen[block]].any(axis=0)
        for mask, chosen in masks.items():
            self.genes[name, mask] = gene_ltt(self.study, read, fit, chosen)
            self.members[mask][rows] = chosen
            if chosen.any():
                self.called[name, mask] = np.bincount(case[carriers[mask]], minlength=2)

    def gene_table(self, genes: pd.DataFrame) -> pd.DataFrame:
        """A row for each gene and mask, tested or not."""
        table = genes.merge(pd.DataFrame({"mask": list(self.caps)}), how="cross")
        keys = list(zip(table["gene"], table["mask"], strict=True))
        results = [
            self.genes.get(key, GeneLtt(0, reason or "no sites"))
            for key, reason in zip(keys, table["excluded"], strict=True)
        ]
        carriers = np.array(list(self.called.values())).reshape(-1, 2)
        p = dict(zip(self.called, hard_call_p(carriers, self.study.design.case), strict=True))
        place = table[["gene", "mask", "chrom", "start", "end"]].assign(start=table["start"] + 1)
        tests = pd.DataFrame(results, columns=GeneLtt._fields)
        return place.join(tests).assign(hard_call_p=[p.get(key, np.nan) for key in keys])

    def variant_table(self) -> pd.DataFrame:
        """A row for each site, with the reason if it entered no mask."""
        sites = self.sites
        masks = [
            ", ".join(m for m, rows in self.members.items() if rows[i]) for i in range(len(sites))
        ]
        eligible = np.any([np.isfinite(cap) for cap in self.caps.values()], axis=0)
        counted = (sites["excluded"] == "").to_numpy()
        reason = np.select(
            [~counted, np.array(masks, dtype=str) != "", eligible],
            [sites["excluded"].to_numpy(str), "", "too common for any mask"],
            "meets the conditions of no mask",
        )
        table = sites[["chrom", "pos", "id", "ref", "alt", "gene", "consequence"]].assign(
            minor_allele=np.select([~counted, self.flipped], ["", "ref"], "alt"),
            masks=pd.Series(masks, dtype=str),
            excluded=reason,
        )
        return table.join(pd.DataFrame(self.figures, columns=SITE_FIGURES))


def _site_figures(study: Study, read: ReadRows, fit: GeneFit) -> Floats:
    """The columns of `SITE_FIGURES`. The frequency is the alternate allele's."""
    totals, model, case = fit.evidence.totals, study.read_model, study.design.case
    batch, factor = model.batch[model.group], model.factor[model.group]
    errors = [
        fit.sites.error @ np.bincount(batch[arm], factor[arm], len(model.floor)) / arm.sum()
        for arm in (~case, case)
    ]
    return np.column_stack(
        [
            np.where(fit.sites.flipped, 1 - totals.frequency, totals.frequency),
            totals.carriers,
            totals.depth,
            np.where(totals.depth > 0, np.column_stack(errors), np.nan),
            *site_ltts(study, read, fit),
        ]
    )
