"""Read `sites` or `allele_depths` once, into a file from which each shard takes its part."""

from readtrend.variants.listed import index_sites

__all__ = ["index_sites"]
