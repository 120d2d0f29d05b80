"""The stage that gives a shard's genes SKAT, CMAT, SKAT-O and ACAT-V, and combines the tests."""

from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.association.analysis import with_tests
from readtrend.association.skat import SetTests
from readtrend.files import load_table, write_table
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard

KEY = ["gene", "mask"]


def run_skat_cmat(config: Config, files: TraitFiles, trends: Path, genes_out: Path) -> None:
    """Write a row for each gene and mask. A recessive mask has the LTT alone."""
    shard = TraitShard(config, files)
    weights, tests = shard.sites["weight"].to_numpy(float), []
    for part in shard.parts(np.any([*shard.members.values()], axis=0)):
        for mask in shard.masks:
            found = shard.analysis(part, mask).weighted(shard.sets(part, mask), weights[part.rows])
            tests.append(pd.DataFrame({"gene": part.genes, "mask": mask, **found._asdict()}))
    genes = load_table(trends, [*KEY, "ltt_p"]).merge(pd.concat(tests), how="left")
    each = SetTests(*genes[list(SetTests._fields)].to_numpy(float).T)
    combined = with_tests(genes["ltt_p"].to_numpy(), each, shard.model.method.combined)
    write_table(genes[KEY].assign(**combined), genes_out)
