rule count_reads:
    """Read each person's alignments, once, into a store of counts at every target base."""
    input:
        # The bundle's name is a digest of the recipe and the alignments.
        recipe=ancient(FILES.recipe("count_reads")),
    output:
        # Snakemake would delete stores that it knew of, so it is shown a receipt for them.
        receipt=FILES.receipt("{bundle}"),
    log:
        LOGS / "count_reads" / "{bundle}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("count_reads", PLAN),
    script:
        "../../scripts/count_reads.py"


rule gather_counts:
    """List the stores in one file, so that each shard has one input, not one for each person."""
    input:
        recipe=FILES.recipe("gather_counts"),
        receipts=every_receipt,
    output:
        manifest=FILES.manifest,
    log:
        LOGS / "gather_counts.log",
    localrule: True
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("gather_counts", PLAN),
    script:
        "../../scripts/gather_counts.py"
