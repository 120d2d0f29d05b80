rule compute_posteriors:
    """Work out genotype posteriors, and from them each variant's PS4 evidence."""
    input:
        cohort=FILES.cohort,
        read_model=rules.estimate_read_model.output.read_model,
        sites=rules.select_sites.output.sites,
        matrices=rules.assemble_matrices.output.matrices,
        fits=of_status(rules.fit_ltt.output.fits),
    output:
        variants=SHARD / "posterior_variants.parquet",
        vcf=SHARD / "posteriors.zip" if PLAN.config["export_vcf"] else [],
    log:
        LOGS / "compute_posteriors" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=5),
    params:
        **settings("ps4"),
    script:
        "../../scripts/compute_posteriors.py"
