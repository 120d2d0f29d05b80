rule assemble_matrices:
    """Collect everybody's reads at a shard's sites."""
    input:
        genes=FILES.genes,
        cohort=FILES.cohort,
        manifest=MANIFEST,
        listed=LISTED,
        sites=rules.select_sites.output.sites,
    output:
        matrices=SHARD / "matrices.arrow",
        coverage=SHARD / "coverage.parquet",
    log:
        LOGS / "assemble_matrices" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_people=100, per_1000_genes=500, minutes=5),
    params:
        **settings("reference", "allele_depths"),
    script:
        "../../scripts/assemble_matrices.py"
