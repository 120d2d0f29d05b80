rule index_sites:
    """Read the VCF once, and sort its sites into genes."""
    input:
        recipe=FILES.recipe("index_sites"),
    output:
        listed=WORK / "listed.parquet",
    log:
        LOGS / "index_sites.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("index_sites", PLAN),
    script:
        "../../scripts/index_sites.py"


rule select_sites:
    """Take or discover the sites of a shard of genes, and sort them into masks."""
    input:
        recipe=FILES.recipe("select_sites"),
        manifest=MANIFEST,
        listed=LISTED,
    output:
        sites=SHARD / "sites.parquet",
    log:
        LOGS / "select_sites" / "{shard}.log",
    conda:
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("select_sites", PLAN),
    script:
        "../../scripts/select_sites.py"
