"""The stage that gives each site of a shard its PS4 evidence."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import blocks
from readtrend.files import write_table
from readtrend.genotypes.patterns import minor_reads
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.ps4 import from_reads


def weigh_variants(config: Config, files: TraitFiles, variants_out: Path) -> None:
    """Write the PS4 columns of each site."""
    shard, ps4 = TraitShard(config, files), config.ps4
    null, model = shard.model.null, shard.model.stored.read_model
    target_or = shard.sites["gene"].map(ps4.gene_target_or).fillna(ps4.target_or).to_numpy(float)
    present, evidence = null.present, []
    for block in blocks(len(shard.rows), len(present)):
        rows = shard.rows[block]
        sites, cells = shard.evidence.of_sites(np.isin(shard.rows, rows))
        carrier = np.zeros((len(rows), len(present)))
        carrier[cells.site, cells.person] = cells.carrier
        weighed = from_reads.weigh_variants(
            carrier[:, present],
            sites.sensitivity[:, 0, 1, null.stratum[present]],
            null.arm[present] == 1,
            model.batch[model.group][present],
            target_or[rows],
            minor=minor_reads(shard.reads(rows).of_people(present), sites.flipped),
            null_or=ps4.null_or,
            confidence=ps4.confidence,
            threshold=ps4.threshold,
        )
        evidence.append(weighed.set_axis(rows))
    table = pd.concat(evidence).convert_dtypes(convert_integer=False)
    write_table(table.reindex(shard.sites.index), variants_out)
