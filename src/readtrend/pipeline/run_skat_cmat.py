"""The stage that gives a shard's genes their SKAT and CMAT."""

import logging
from pathlib import Path

import pandas as pd

from readtrend.association.gene import SkatCmat, skat_cmat
from readtrend.files import write_table
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import read_design, read_genes


def run_skat_cmat(config: Config, cohort: Path, fits: Path, genes_out: Path) -> None:
    """Write a row for each gene and mask."""
    design, rows = read_design(cohort), []
    for gene in read_genes(fits):
        for mask in gene.tested:
            chosen = gene.masks[mask]
            evidence, weights = gene.fit.evidence.of_sites(chosen), gene.weights[chosen]
            try:
                result = skat_cmat(evidence, design, weights, published=config.model == "published")
            except (ArithmeticError, ValueError):
                logging.exception("No SKAT or CMAT for %s", gene.name)
                result = SkatCmat()
            rows.append((gene.name, mask, *result))
    types = {"gene": str, "mask": str} | dict.fromkeys(SkatCmat._fields, float)
    write_table(pd.DataFrame(rows, columns=list(types)).astype(types), genes_out)
