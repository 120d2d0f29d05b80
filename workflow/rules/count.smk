from readtrend.workflow.counting import counted


rule count_reads:
    """Read each person's alignments, once, into a store of counts at every target base."""
    input:
        alignments=lambda wildcards: users_files(PLAN.counting.inputs(wildcards.bundle)),
        reference=users_files(PLAN.named_files["reference"]),
        targets=FILES.targets,
    output:
        counted=counted(FILES, "{bundle}"),
    log:
        LOGS / "count_reads" / "{bundle}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(
            800,
            per_1000_genes=30,
            minutes=2,
            per_gigabyte_of=lambda wildcards: PLAN.counting.inputs(wildcards.bundle),
        ),
    params:
        **settings("reference", "reads"),
        never_stale=True,
    script:
        "../../scripts/count_reads.py"


rule gather_counts:
    """List the stores in one file, so that each shard has one input, not one for each person."""
    input:
        counted=lambda wildcards: [counted(FILES, bundle) for bundle in PLAN.counting.bundles],
        cohort=FILES.cohort,
    output:
        manifest=FILES.manifest,
        dropped=FILES.counts / "dropped.parquet",
    log:
        LOGS / "gather_counts.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **costs(500, minutes=0.1),
    params:
        stores=PLAN.counting.digest,
    script:
        "../../scripts/gather_counts.py"
