rule aggregate:
    """Join the shards into the result tables."""
    input:
        recipe=FILES.recipe("aggregate"),
        read_model=rules.estimate_read_model.output.read_model,
        quality=rules.estimate_read_model.output.quality,
        sites=every_shard(rules.select_sites.output.sites),
        matrices=every_shard(rules.assemble_matrices.output.matrices),
        coverage=every_shard(rules.assemble_matrices.output.coverage),
        fits=every_shard(rules.fit_ltt.output.fits),
        ltt_genes=every_shard(rules.fit_ltt.output.genes),
        ltt_variants=every_shard(rules.fit_ltt.output.variants),
        posterior_variants=every_shard(rules.compute_posteriors.output.variants),
        skat_cmat=every_shard(rules.run_skat_cmat.output.genes),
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
        "../../envs/readtrend.yaml"
    threads: 1
    resources:
        **resources_of("aggregate", PLAN),
    script:
        "../../scripts/aggregate.py"
