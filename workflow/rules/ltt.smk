LTT_MINUTES = 100 if PLAN.config["model"] == "published" else 5


rule fit_ltt:
    """Fit the linear trend test to each gene, mask and variant of a shard."""
    input:
        genes=FILES.genes,
        cohort=FILES.cohort,
        read_model=rules.estimate_read_model.output.read_model,
        sites=rules.annotate_sites.output.sites,
        matrices=rules.assemble_matrices.output.matrices,
    output:
        genes=TRAIT_SHARD / "ltt_genes.parquet",
        variants=TRAIT_SHARD / "ltt_variants.parquet",
        fits=TRAIT_SHARD / "fits.zip",
    log:
        LOGS / "fit_ltt" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=LTT_MINUTES),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/fit_ltt.py"
