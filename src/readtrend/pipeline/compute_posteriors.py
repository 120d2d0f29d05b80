"""The stage that turns a shard's reads into genotype evidence, once for all traits and masks."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import Reads, take
from readtrend.files import load_table
from readtrend.genotypes.evidence import Evidence
from readtrend.genotypes.posteriors import posteriors
from readtrend.genotypes.weigh import weigh
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import StoredEvidence, StoredModel, load, save, site_traits
from readtrend.pipeline.study.cohort import analysed
from readtrend.results.posteriors_vcf import write_vcf_part

LEAST_DEPTH = 0.1
"""With a lower mean, a site's frequency and carriers would be little but the prior's."""


def compute_posteriors(
    config: Config,
    cohort: Path,
    read_model: Path,
    sites: Path,
    matrices: Path,
    evidence_out: Path,
    vcf_out: Path | None,
) -> None:
    """Write the evidence of the counted sites, and the shard's part of the VCF."""
    model, table = load(StoredModel, read_model), load_table(sites)
    method, samples = model.method(config), analysed(cohort)["sample"].iloc[model.columns]
    traits, parts = site_traits(table), []
    part = write_vcf_part(table, samples, vcf_out) if vcf_out else nullcontext()
    with MatrixFile(matrices, model.columns) as file, part as vcf:
        is_read = file.totals().depth >= LEAST_DEPTH * len(samples)
        rows = np.flatnonzero((table["excluded"] == "") & ~model.needs_sex(table) & is_read)
        for run in method.runs(pd.factorize(table["gene"])[0][rows]):
            reads, marks = file.reads(rows[run]), file.marks(rows[run])
            fitted = method.fit_sites(reads, take(traits, rows[run]), marks)
            parts.append(weigh(fitted, reads, model.read_model))
            if vcf:
                alt, depth, other = file.counts(rows[run])
                vcf.add(rows[run], Reads(alt, depth), other, posteriors(fitted))
    save(StoredEvidence(rows, Evidence.join(parts)), evidence_out)
