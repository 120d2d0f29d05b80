rule estimate_read_model:
    """Estimate, once for the study, how each person and batch errs."""
    input:
        recipe=FILES.recipe("estimate_read_model"),
        sites=every_shard(rules.select_sites.output.sites),
        matrices=every_shard(rules.assemble_matrices.output.matrices),
    output:
        read_model=WORK / "read_model.pickle",
        quality=WORK / "quality.parquet",
    log:
        LOGS / "estimate_read_model.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("estimate_read_model", PLAN),
    script:
        "../../scripts/estimate_read_model.py"
