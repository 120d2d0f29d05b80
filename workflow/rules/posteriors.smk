FIT_MINUTES = 100 if PLAN.config["model"] == "published" else 5


rule compute_posteriors:
    """Work out genotype posteriors, and keep the sparse evidence that every trait is tested on."""
    input:
        cohort=FILES.cohort,
        read_model=rules.estimate_read_model.output.model,
        sites=SITES,
        matrices=MATRICES,
    output:
        evidence=directory(SHARD / "evidence"),
        vcf=SHARD / "posteriors.zip" if PLAN.config["export_vcf"] else [],
    log:
        LOGS / "compute_posteriors" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=130, per_1000_genes=200, minutes=FIT_MINUTES),
    params:
        **settings("model", "seed"),
    script:
        "../../scripts/compute_posteriors.py"


rule gather_known:
    """Collect the evidence of the variants that nearby genes are adjusted for."""
    input:
        genes=FILES.genes,
        sites=every_shard(SITES),
        evidence=every_shard(rules.compute_posteriors.output.evidence),
    output:
        known=directory(WORK / "known"),
    log:
        LOGS / "gather_known.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1200, per_1000_people=30, minutes=0.1),
    script:
        "../../scripts/gather_known.py"


# What every rule that tests a trait reads: for the study, and for each shard.
OF_TRAIT = dict(
    trait=FILES.trait,
    people=rules.find_people.output.people,
    read_model=rules.estimate_read_model.output.model,
    genes=FILES.genes,
    known=rules.gather_known.output.known if PLAN.config["condition_on"] else [],
)
OF_SHARD = dict(
    sites=rules.annotate_sites.output.sites,
    matrices=MATRICES,
    evidence=rules.compute_posteriors.output.evidence,
)
OF_EVERY_SHARD = {name: every_shard(file) for name, file in OF_SHARD.items()}
