"""The stage that collects the evidence of the variants of `condition_on` from all shards."""

from pathlib import Path

import numpy as np

from readtrend.errors import InputError
from readtrend.files import load_table
from readtrend.formats.text import some
from readtrend.genotypes.evidence import Evidence
from readtrend.pipeline.stored import StoredEvidence, load, save
from readtrend.variants.gene_model import GeneModel

KEY = ["gene", "chrom", "pos", "ref", "alt"]


def gather_known(genes: Path, sites: list[Path], evidence: list[Path], known_out: Path) -> None:
    """Write their evidence, with each one's row among the gene model's conditions."""
    wanted = GeneModel.read(genes).conditions.reset_index(drop=True)
    numbers, parts, reasons = [], [], list[str]()
    for table, file in zip(sites, evidence, strict=True):
        here = load_table(table, [*KEY, "excluded"]).reset_index(names="row")
        here = here.merge(wanted[KEY].reset_index(names="number"))
        reasons += filter(None, here["excluded"])
        if len(here):
            rows, of_shard = load(StoredEvidence, file)
            numbers += here["number"][here["row"].isin(rows)].tolist()
            parts.append(of_shard.of_sites(np.isin(rows, here["row"])))
    if len(absent := wanted["name"].drop(numbers)):
        why = "; ".join(dict.fromkeys(reasons)) or "nobody carries it, or it was not counted"
        raise InputError(
            f"`condition_on`: the study has no reads of {some(absent)} to adjust for: {why}. "
            "Check it, or remove it."
        )
    save(StoredEvidence(np.array(numbers), Evidence.join(parts)), known_out)
