rule weigh_variants:
    """Weigh each variant of a shard as PS4 evidence."""
    input:
        **OF_TRAIT,
        **OF_SHARD,
    output:
        variants=TRAIT_SHARD / "ps4.parquet",
    log:
        LOGS / "weigh_variants" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=5),
    params:
        **settings("model", "seed", "ps4"),
    script:
        "../../scripts/weigh_variants.py"
