rule aggregate:
    """Join the shards into the result tables."""
    input:
        **OF_TRAIT | dict(trait=of_status(FILES.trait)),
        cohort=FILES.cohort,
        quality=rules.estimate_read_model.output.quality,
        sites=every_shard(rules.annotate_sites.output.sites),
        matrices=every_shard(rules.assemble_matrices.output.matrices),
        coverage=every_shard(rules.assemble_matrices.output.coverage),
        evidence=every_shard(rules.compute_posteriors.output.evidence),
        ltt_genes=every_shard(of_status(rules.fit_ltt.output.genes)),
        ltt_variants=every_shard(of_status(rules.fit_ltt.output.variants)),
        posterior_variants=every_shard(of_status(rules.weigh_variants.output.variants)),
        skat_cmat=every_shard(of_status(rules.run_skat_cmat.output.genes)),
    output:
        genes=OUT / "genes.tsv",
        variants=OUT / "variants.tsv",
        ledger=OUT / "ledger.tsv",
        quality=OUT / "quality.tsv",
        carriers=OUT / "carriers.tsv",
        page=WORK / "report.json",
    log:
        LOGS / "aggregate.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_people=80, per_1000_genes=40, minutes=0.1),
    params:
        **settings(*EVERY_SETTING),
    script:
        "../../scripts/aggregate.py"


RESULTS += rules.aggregate.output
