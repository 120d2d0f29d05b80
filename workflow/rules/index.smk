rule index_sites:
    """Read the VCF once, and sort its sites into genes."""
    input:
        genes_dir=FILES.genes,
    output:
        listed=WORK / "listed.parquet",
    log:
        LOGS / "index_sites.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(2000, per_1000_people=50, per_1000_genes=20, minutes=60, per_gigabyte_of=vcfs),
    params:
        **settings("reference", "sites", "allele_depths", "keep_filtered"),
    script:
        "../../scripts/index_sites.py"
