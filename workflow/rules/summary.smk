rule summarise_sites:
    """List a shard's alleles, with their frequencies and masks, for the summary."""
    input:
        genes_dir=FILES.genes,
        sites=rules.annotate_sites.output.sites,
        evidence=rules.compute_posteriors.output.evidence,
    output:
        sites=SHARD / "summary_sites.parquet",
    log:
        LOGS / "summarise_sites" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=1),
    script:
        "../../scripts/summarise_sites.py"


rule summarise_scores:
    """Reduce a shard's scores to what a meta-analysis needs, with nothing of single people."""
    input:
        **OF_TRAIT,
        **OF_SHARD,
    output:
        scores=TRAIT_SHARD / "summary_scores.parquet",
        pairs=TRAIT_SHARD / "summary_pairs.parquet",
        recessive=TRAIT_SHARD / "summary_recessive.parquet",
    log:
        LOGS / "summarise_scores" / "{trait}" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=2),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/summarise_scores.py"


rule export_summary:
    """Write the one file that `readtrend meta` needs of this study."""
    input:
        genes=FILES.genes,
        people=rules.find_people.output.people,
        read_model=rules.estimate_read_model.output.model,
        traits=expand(FILES.trait, trait=PLAN.traits),
        annotated=every_shard(rules.annotate_sites.output.sites),
        coverage=every_shard(COVERAGE),
        sites=every_shard(rules.summarise_sites.output.sites),
        scores=of_traits_and_shards(rules.summarise_scores.output.scores),
        pairs=of_traits_and_shards(rules.summarise_scores.output.pairs),
        recessive=of_traits_and_shards(rules.summarise_scores.output.recessive),
    output:
        summary=OUT / "study.summary",
    log:
        LOGS / "export_summary.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=30, per_1000_genes=10, minutes=1),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/export_summary.py"


RESULTS += rules.export_summary.output if PLAN.config["export_summary"] else []
