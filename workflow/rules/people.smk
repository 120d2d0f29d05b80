rule find_people:
    """Learn ancestry, kinship, contamination and sex, and decide whom to leave out."""
    input:
        cohort=FILES.cohort,
        sites=every_shard(SITES),
        matrices=every_shard(MATRICES),
    output:
        people=WORK / "people.parquet",
        relatives=WORK / "relatives.parquet",
        checks=WORK / "people.json",
    log:
        LOGS / "find_people.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_people=150, per_1000_genes=20, minutes=0.2),
    params:
        **settings("model", "people"),
    script:
        "../../scripts/find_people.py"
