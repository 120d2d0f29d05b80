rule run_skat_cmat:
    """Run SKAT, CMAT, SKAT-O and ACAT-V on each gene and mask of a shard, and combine the tests."""
    input:
        **OF_TRAIT,
        **OF_SHARD,
        trends=rules.fit_ltt.output.genes,
    output:
        genes=TRAIT_SHARD / "skat_cmat.parquet",
    log:
        LOGS / "run_skat_cmat" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=5),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/run_skat_cmat.py"


rule test_gene_sets:
    """Test each set of genes as a whole."""
    input:
        **OF_TRAIT,
        **OF_EVERY_SHARD,
    output:
        sets=TRAIT / "gene_sets.parquet",
    log:
        LOGS / "test_gene_sets" / "{trait}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_people=150, per_1000_genes=40, minutes=2),
    params:
        **settings("model", "seed", "gene_sets"),
    script:
        "../../scripts/test_gene_sets.py"
