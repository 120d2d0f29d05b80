rule export_statistics:
    """Write the single variants of status in the GWAS Catalog's format."""
    input:
        genes_dir=FILES.genes,
        trait_file=of_trait(FILES.trait),
        people=rules.find_people.output.people,
        sites=every_shard(rules.annotate_sites.output.sites),
        variants=every_shard(of_trait(rules.fit_ltt.output.variants)),
    output:
        data=OUT / "gwas-ssf.tsv.gz",
        metadata=OUT / "gwas-ssf.tsv.gz-meta.yaml",
    log:
        LOGS / "export_statistics.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(800, per_1000_people=5, per_1000_genes=100, minutes=0.1),
    script:
        "../../scripts/export_statistics.py"


use rule export_statistics as export_trait_statistics with:
    input:
        genes_dir=FILES.genes,
        trait_file=FILES.trait,
        people=rules.find_people.output.people,
        sites=every_shard(rules.annotate_sites.output.sites),
        variants=every_shard(rules.fit_ltt.output.variants),
    output:
        data=OUT / "traits" / "{trait}" / "gwas-ssf.tsv.gz",
        metadata=OUT / "traits" / "{trait}" / "gwas-ssf.tsv.gz-meta.yaml",
    log:
        LOGS / "export_trait_statistics" / "{trait}.log",


RESULTS += rules.export_statistics.output if HAS_STATUS else []
RESULTS += expand(rules.export_trait_statistics.output, trait=FURTHER_TRAITS)
