"""The stage that draws a shard's posteriors, for PS4 and for the exported VCF."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import blocks, stack, take
from readtrend.files import write_table
from readtrend.genotypes.patterns import minor_reads
from readtrend.genotypes.posteriors import posteriors
from readtrend.genotypes.site_fit import SiteFit
from readtrend.matrices.file import MatrixFile
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.stored import StoredModel, read_genes
from readtrend.pipeline.study.cohort import analysed
from readtrend.ps4.from_reads import weigh_variants
from readtrend.results.posteriors_vcf import write_vcf_part


def compute_posteriors(
    config: Config,
    cohort: Path,
    read_model: Path,
    sites: Path,
    matrices: Path,
    fits: Path,
    variants_out: Path,
    vcf_out: Path | None,
) -> None:
    """Write the PS4 columns of each site, and the shard's part of the VCF."""
    people, table = analysed(cohort), pd.read_parquet(sites)
    model, ps4 = StoredModel.read(read_model).read_model, config.ps4
    case, batch = people["case"].to_numpy(bool), pd.factorize(people["batch"])[0]
    target_or = table["gene"].map(ps4.gene_target_or).fillna(ps4.target_or).to_numpy(float)

    genes = [(gene.rows, gene.fit.sites) for gene in read_genes(fits)]
    genes.append((np.empty(0, dtype=np.intp), SiteFit.empty(0, len(model.floor))))
    fitted, fit = np.concatenate([rows for rows, _ in genes]), stack([fit for _, fit in genes])

    evidence = []
    part = write_vcf_part(table, people["sample"], vcf_out) if vcf_out else nullcontext()
    with MatrixFile(matrices) as file, part as vcf:
        for block in blocks(len(fitted), len(people)):
            rows = fitted[block]
            reads = file.reads(rows)
            found = posteriors(reads, take(fit, block), model)
            weighed = weigh_variants(
                found.carrier,
                found.sensitivity,
                case,
                batch,
                target_or[rows],
                minor=minor_reads(reads, fit.flipped[block]),
                null_or=ps4.null_or,
                confidence=ps4.confidence,
                threshold=ps4.threshold,
            )
            evidence.append(weighed.set_axis(rows))
            if vcf:
                vcf.add(rows, reads, file.other(rows), found)
    write_table(
        pd.concat(evidence).convert_dtypes(convert_integer=False).reindex(table.index), variants_out
    )
