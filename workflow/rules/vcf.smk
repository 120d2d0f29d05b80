def index_suffix():
    """A tabix index ends at 2^29 bases, which the chromosomes of wheat or opossum pass."""
    if not PLAN.config["export_vcf"]:
        return "tbi"
    with open(FILES.targets) as targets:
        last_base = max(int(line.split("\t")[2]) for line in targets)
    return "tbi" if last_base < 500_000_000 else "csi"


rule join_vcf:
    """Join the shards' posteriors into one indexed VCF."""
    input:
        parts=every_shard(SHARD / "posteriors.zip"),
    output:
        vcf=OUT / "posteriors.vcf.gz",
        index=OUT / ("posteriors.vcf.gz." + index_suffix()),
    log:
        LOGS / "join_vcf.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(600, per_1000_people=10, minutes=1),
    script:
        "../../scripts/join_vcf.py"


if PLAN.config["export_vcf"]:
    RESULTS += rules.join_vcf.output
