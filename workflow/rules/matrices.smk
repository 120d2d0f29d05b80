rule assemble_matrices:
    """Collect everybody's reads at the sites of those shards."""
    input:
        genes_dir=FILES.genes,
        cohort=FILES.cohort,
        manifest=MANIFEST,
        listed=LISTED,
        sites=rules.select_sites.output.sites,
    output:
        matrices=every_part(MATRICES),
        coverage=every_part(COVERAGE),
    log:
        LOGS / "assemble_matrices" / "{shard}.log",
    wildcard_constraints:
        shard=r"\d+",
    priority: 1  # While the stores that select_sites has read are still in the page cache.
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_people=100, per_1000_genes=500, minutes=5),
    params:
        **settings("reference", "allele_depths"),
    script:
        "../../scripts/assemble_matrices.py"
