from readtrend.pipeline.config.variants import named_fields

ANNOTATION_FILES = [file for files in PLAN.config["annotations"].values() for file in files]
SOURCES = ["reference", "sites", "allele_depths", "annotations"]


rule select_sites:
    """Take or discover the sites of one or several shards of genes."""
    input:
        genes_dir=FILES.genes,
        manifest=MANIFEST,
        listed=LISTED,
    output:
        sites=every_part(SITES),
    log:
        LOGS / "select_sites" / "{shard}.log",
    wildcard_constraints:
        shard=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_people=100, per_1000_genes=500, minutes=5),
    params:
        **settings("reference", "allele_depths", "reads"),
    script:
        "../../scripts/select_sites.py"


rule list_sites:
    """Write the study's alleles as a VCF, for VEP and other annotators."""
    input:
        genes_dir=FILES.genes,
        sites=every_shard(SITES),
    output:
        vcf=OUT / "sites.vcf.gz",
    log:
        LOGS / "list_sites.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_genes=100),
    script:
        "../../scripts/list_sites.py"


rule look_up_annotations:
    """Read one annotation file at the sites of all shards."""
    input:
        genes_dir=FILES.genes,
        sites=every_shard(SITES),
    output:
        entries=WORK / "annotations" / "{number}.parquet",
    log:
        LOGS / "look_up_annotations" / "{number}.log",
    wildcard_constraints:
        number=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **costs(1500, per_1000_genes=150, minutes=3, per_gigabyte_of=annotation_file),
    params:
        **settings(*SOURCES),
        fields=sorted(named_fields(PLAN.config["masks"])),
    script:
        "../../scripts/look_up_annotations.py"


rule annotate_sites:
    """Give a shard's sites their consequences and annotations, and sort them into masks."""
    input:
        genes_dir=FILES.genes,
        sites=SITES,
        matrices=MATRICES,
        listed=LISTED,
        entries=expand(rules.look_up_annotations.output, number=range(len(ANNOTATION_FILES))),
    output:
        sites=SHARD / "annotated.parquet",
    log:
        LOGS / "annotate_sites" / "{shard}.log",
    conda:
        ENVIRONMENT
    resources:
        **costs(1000, per_1000_genes=1000, minutes=1),
    params:
        **settings(*SOURCES, "groups", "masks"),
    script:
        "../../scripts/annotate_sites.py"


RESULTS += rules.list_sites.output
