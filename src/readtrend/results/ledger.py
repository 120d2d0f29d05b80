"""The fate of every sample, gene and site."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from readtrend.formats.tsv import blank_as_missing, write_tsv
from readtrend.results.shards import ShardFiles, in_groups, read_together
from readtrend.results.variants import in_order, name_variants

SITE_COLUMNS = ["chrom", "pos", "ref", "alt", "gene", "masks", "excluded"]

Tally = dict[str, Counter[str]]
"""For each kind of entry, how many were left out for each reason; "" counts those analysed."""


def write_ledger(
    cohort: pd.DataFrame, genes: pd.DataFrame, shards: list[ShardFiles], output: Path
) -> Tally:
    """Write the ledger and count its entries."""
    tally: Tally = {"sample": Counter(), "gene": Counter(), "site": Counter()}

    def entries() -> Iterator[pd.DataFrame]:
        for kind, part in _fates(cohort, genes, shards):
            tally[kind].update(part["reason"].value_counts().to_dict())  # type: ignore[arg-type]
            fate = part["reason"].eq("").map({True: "analysed", False: "left out"})
            table = part.assign(kind=kind, fate=fate)
            yield blank_as_missing(table[["kind", "name", "gene", "masks", "fate", "reason"]])

    write_tsv(entries(), output)
    return tally


def _fates(
    cohort: pd.DataFrame, genes: pd.DataFrame, shards: list[ShardFiles]
) -> Iterator[tuple[str, pd.DataFrame]]:
    yield (
        "sample",
        cohort.assign(name=cohort["sample"], gene="", masks="", reason=cohort["excluded"]),
    )
    yield "gene", _gene_fates(genes)
    groups = ([files.ltt_variants for files in group] for group in in_groups(shards))
    for sites in in_order(read_together(paths, SITE_COLUMNS) for paths in groups):
        yield "site", sites.assign(name=name_variants(sites), reason=sites["excluded"])


def _gene_fates(genes: pd.DataFrame) -> pd.DataFrame:
    """A gene was analysed if any mask was; if none was, its fullest mask says why."""
    genes = genes.sort_values(["gene", "n_sites", "mask"], ascending=[True, False, True])
    tested = genes[genes["combined_p"].notna()].sort_values("mask")
    masks = (tested["mask"] + ", ").groupby(tested["gene"]).sum().str.removesuffix(", ")
    fates = genes.drop_duplicates("gene").set_index("gene", drop=False)
    fates = fates.assign(name=fates["gene"], masks=masks.reindex(fates.index, fill_value=""))
    return fates.assign(reason=fates["status"].where(fates["masks"] == "", ""))
