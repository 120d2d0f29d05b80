rule run_skat_cmat:
    """Run SKAT and CMAT on the posteriors of each gene and mask of a shard."""
    input:
        recipe=FILES.recipe("run_skat_cmat"),
        fits=rules.fit_ltt.output.fits,
    output:
        genes=SHARD / "skat_cmat.parquet",
    log:
        LOGS / "run_skat_cmat" / "{shard}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("run_skat_cmat", PLAN),
    script:
        "../../scripts/run_skat_cmat.py"
