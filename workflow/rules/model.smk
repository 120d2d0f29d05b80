rule estimate_read_model:
    """Estimate, once for the study, how each person and batch errs."""
    input:
        cohort=FILES.cohort,
        people=rules.find_people.output.people,
        sites=every_shard(SITES),
        matrices=every_shard(MATRICES),
    output:
        model=directory(WORK / "read_model"),
        quality=WORK / "quality.parquet",
    log:
        LOGS / "estimate_read_model.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_people=100, per_1000_genes=20, minutes=0.2),
    params:
        **settings("model"),
    script:
        "../../scripts/estimate_read_model.py"
