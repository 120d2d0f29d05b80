rule fit_ltt:
    """Give each gene, mask and variant of a shard its linear trend test and its effect."""
    input:
        **OF_TRAIT,
        **OF_SHARD,
    output:
        genes=TRAIT_SHARD / "ltt_genes.parquet",
        variants=TRAIT_SHARD / "ltt_variants.parquet",
    log:
        LOGS / "fit_ltt" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=FIT_MINUTES),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/fit_ltt.py"
