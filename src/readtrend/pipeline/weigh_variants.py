"""The stage that gives each site of a shard its PS4 evidence."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.arrays import blocks
from readtrend.files import write_table
from readtrend.formats.frames import convert_each
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.ps4 import from_reads


def weigh_variants(config: Config, files: TraitFiles, variants_out: Path) -> None:
    """Write the PS4 columns of each site."""
    shard, ps4 = TraitShard(config, files), config.ps4
    model, evidence = shard.model.stored.read_model, []
    target_or = convert_each(
        shard.sites["gene"], lambda g: ps4.gene_target_or.get(g, ps4.target_or)
    )
    for block in blocks(len(shard.rows), 2 * (model.batch.max() + 1)):
        rows = shard.rows[block]
        whole = len(rows) == len(shard.rows)
        weighed = from_reads.weigh_variants(
            shard.evidence if whole else shard.evidence.of_sites(np.isin(shard.rows, rows)),
            shard.model.null,
            model.batch[model.group],
            target_or.to_numpy(float)[rows],
            null_or=ps4.null_or,
            confidence=ps4.confidence,
            threshold=ps4.threshold,
        )
        evidence.append(weighed.set_axis(rows))
    table = pd.concat(evidence)
    table = table.astype(dict.fromkeys(table.select_dtypes(int), "Int64"))
    write_table(table.reindex(shard.sites.index), variants_out)
