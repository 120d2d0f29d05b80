rule fit_ltt:
    """Fit the linear trend test to each gene, mask and variant of a shard."""
    input:
        recipe=FILES.recipe("fit_ltt"),
        read_model=rules.estimate_read_model.output.read_model,
        sites=rules.select_sites.output.sites,
        matrices=rules.assemble_matrices.output.matrices,
    output:
        genes=SHARD / "ltt_genes.parquet",
        variants=SHARD / "ltt_variants.parquet",
        fits=SHARD / "fits.zip",
    log:
        LOGS / "fit_ltt" / "{shard}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("fit_ltt", PLAN),
    script:
        "../../scripts/fit_ltt.py"
