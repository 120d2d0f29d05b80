rule assemble_matrices:
    """Collect everybody's reads at a shard's sites."""
    input:
        recipe=FILES.recipe("assemble_matrices"),
        manifest=MANIFEST,
        listed=LISTED,
        sites=rules.select_sites.output.sites,
    output:
        matrices=SHARD / "matrices.arrow",
        coverage=SHARD / "coverage.parquet",
    log:
        LOGS / "assemble_matrices" / "{shard}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("assemble_matrices", PLAN),
    script:
        "../../scripts/assemble_matrices.py"
