rule compute_posteriors:
    """Work out genotype posteriors, and from them each variant's PS4 evidence."""
    input:
        recipe=FILES.recipe("compute_posteriors"),
        read_model=rules.estimate_read_model.output.read_model,
        sites=rules.select_sites.output.sites,
        matrices=rules.assemble_matrices.output.matrices,
        fits=rules.fit_ltt.output.fits,
    output:
        variants=SHARD / "posterior_variants.parquet",
        vcf=SHARD / "posteriors.zip" if PLAN.config["export_vcf"] else [],
    log:
        LOGS / "compute_posteriors" / "{shard}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("compute_posteriors", PLAN),
    script:
        "../../scripts/compute_posteriors.py"


rule join_vcf:
    """Join the shards' posteriors into one indexed VCF."""
    input:
        recipe=FILES.recipe("join_vcf"),
        parts=every_shard(SHARD / "posteriors.zip"),
    output:
        vcf=OUT / "posteriors.vcf.gz",
        index=OUT / "posteriors.vcf.gz.tbi",
    log:
        LOGS / "join_vcf.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("join_vcf", PLAN),
    script:
        "../../scripts/join_vcf.py"
