rule select_sites:
    """Take or discover the sites of a shard of genes, and sort them into masks."""
    input:
        genes=FILES.genes,
        cohort=FILES.cohort,
        manifest=MANIFEST,
        listed=LISTED,
    output:
        sites=SHARD / "sites.parquet",
    log:
        LOGS / "select_sites" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_people=100, per_1000_genes=500, minutes=5),
    params:
        **settings(
            "reference",
            "sites",
            "allele_depths",
            "groups",
            "masks",
            "annotations",
            "exclude_sites",
        ),
    script:
        "../../scripts/select_sites.py"
