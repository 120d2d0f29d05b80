"""The table of every site, which is only ever held a shard at a time."""

from collections.abc import Iterator

import pandas as pd

from readtrend.aggregate.shards import ShardFiles


def read_variants(files: ShardFiles) -> pd.DataFrame:
    """One shard's sites with their tests and PS4 evidence."""
    tests = pd.read_parquet(files.ltt_variants)
    excluded = tests.pop("excluded")
    return pd.concat([tests, pd.read_parquet(files.posterior_variants), excluded], axis="columns")


def in_order(shards: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Put the sites that lie in no gene last, wherever the sharding left them."""
    outside = []
    for sites in shards:
        in_gene = sites["gene"] != ""
        outside.append(sites[~in_gene])
        yield sites[in_gene]
    yield pd.concat(outside)


def name_variants(sites: pd.DataFrame) -> pd.Series:
    """Name each site as chrom:pos:ref:alt."""
    chrom, pos, ref, alt = (sites[column].astype(str) for column in ("chrom", "pos", "ref", "alt"))
    return chrom + ":" + pos + ":" + ref + ":" + alt
