rule join_vcf:
    """Join the shards' posteriors into one indexed VCF."""
    input:
        parts=every_shard(SHARD / "posteriors.zip"),
    output:
        vcf=OUT / "posteriors.vcf.gz",
        index=OUT / f"posteriors.vcf.gz.{index_suffix()}",
    log:
        LOGS / "join_vcf.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(600, per_1000_people=10, minutes=1),
    script:
        "../../scripts/join_vcf.py"


RESULTS += rules.join_vcf.output if PLAN.config["export_vcf"] else []
