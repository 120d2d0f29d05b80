"""The table of every site, which is only ever held a few shards at a time."""

from collections.abc import Iterator

import pandas as pd

from readtrend.results.shards import ShardFiles, read_together


def read_variants(shards: list[ShardFiles]) -> pd.DataFrame:
    """The shards' sites with their tests and PS4 evidence."""
    tests = read_together(files.ltt_variants for files in shards)
    ps4 = read_together(files.posterior_variants for files in shards)
    excluded = tests.pop("excluded")
    return pd.concat([tests, ps4, excluded], axis="columns")


def in_order(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Put the sites that lie in no gene last, wherever the sharding left them."""
    outside = []
    for sites in parts:
        in_gene = sites["gene"] != ""
        outside.append(sites[~in_gene])
        yield sites[in_gene]
    yield pd.concat(outside)


def name_variants(sites: pd.DataFrame) -> pd.Series:
    """Name each site as chrom:pos:ref:alt."""
    chrom, pos, ref, alt = (sites[column].astype(str) for column in ("chrom", "pos", "ref", "alt"))
    return chrom + ":" + pos + ":" + ref + ":" + alt
