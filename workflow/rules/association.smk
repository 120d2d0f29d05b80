rule run_skat_cmat:
    """Run SKAT and CMAT on the posteriors of each gene and mask of a shard."""
    input:
        cohort=FILES.cohort,
        fits=rules.fit_ltt.output.fits,
    output:
        genes=TRAIT_SHARD / "skat_cmat.parquet",
    log:
        LOGS / "run_skat_cmat" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=5),
    params:
        **settings("model"),
    script:
        "../../scripts/run_skat_cmat.py"
