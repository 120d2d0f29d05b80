# Reads come from alignments or from a VCF; sites are listed in a VCF or discovered.
MANIFEST = FILES.manifest if PLAN.stores else []
LISTED = WORK / "listed.parquet" if PLAN.config["allele_depths"] or PLAN.config["sites"] else []


def every_shard(file):
    """The file of each shard. The list is made only for jobs that need it."""
    return lambda wildcards: [str(file).format(shard=shard) for shard in PLAN.shards]


def every_receipt(wildcards):
    return [FILES.receipt(bundle) for bundle in PLAN.bundles]
