"""The stage that tests each set of genes as a whole, across the shards."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from readtrend.association.analysis import OK
from readtrend.association.gene_sets import Genes, drivers, set_columns
from readtrend.association.scores import Sets
from readtrend.files import write_table
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.fit_ltt import with_hard_calls
from readtrend.pipeline.trait_shard import TraitFiles, TraitShard
from readtrend.variants.gene_model import GeneModel
from readtrend.variants.gene_sets import read_gene_sets

SETS_AT_ONCE = 100


def sum_gene_sets(config: Config, files: TraitFiles, sets_out: Path) -> None:
    """Write a row for each set and mask."""
    assert config.gene_sets
    members = read_gene_sets(config.gene_sets, GeneModel.read(files.genes))
    names: list[str] = []
    by_mask = defaultdict(list)
    for shard in (TraitShard(config, own) for own in files.by_shard()):
        for part in shard.parts(shard.sites["gene"].isin(members["gene"]).to_numpy()):
            names += list(part.genes)
            for mask in shard.masks:
                by_mask[mask].append(Genes.of(shard.analysis(part, mask), shard.sets(part, mask)))

    # Sorted, so that no result depends on the shards.
    members = members.sort_values("gene", kind="stable")
    number, set_names = pd.factorize(members["set"], sort=True)
    place = pd.Index(names).get_indexer(pd.Index(members["gene"]))
    tables = []
    for mask, parts in by_mask.items():
        genes = Genes.join(parts)
        sets = Sets.of(number, np.append(genes.n_sites > 0, False)[place], len(set_names))
        table = _set_table(genes, sets._replace(site=place[sets.site]), names, shard, mask)
        tables.append(table.assign(set=set_names, mask=mask))
    write_table(pd.concat(tables), sets_out)


def _set_table(
    genes: Genes, sets: Sets, names: list[str], shard: TraitShard, mask: str
) -> pd.DataFrame:
    null, combined = shard.model.null, shard.model.method.combined
    runs = (sets.run(first, SETS_AT_ONCE) for first in range(0, len(sets.size), SETS_AT_ONCE))
    tested = [pd.DataFrame(set_columns(genes, run, null, combined)) for run in runs]
    table = with_hard_calls(pd.concat(tested, ignore_index=True), shard, mask)
    leading = [", ".join(names[gene] for gene in best) for best in drivers(genes, sets, null)]
    return table.assign(n_genes=sets.size, drivers=np.where(table["status"] == OK, leading, ""))
