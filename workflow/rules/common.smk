from functools import partial

from readtrend.workflow import resources as sizing
from readtrend.workflow.location import ROOT
from readtrend.workflow.recipes import users_files

WORK = FILES.work
LOGS = OUT / "logs"
SHARD = WORK / "shards" / "{shard}"
SITES = SHARD / "sites.parquet"
MATRICES = SHARD / "matrices.arrow"
COVERAGE = SHARD / "coverage.parquet"
TRAIT_SHARD = SHARD / "traits" / "{trait}"
TRAIT = WORK / "traits" / "{trait}"
ENVIRONMENT = str(ROOT / "envs" / "readtrend.yaml")
EVERY_SETTING = [key for key in PLAN.config if key != "outdir"]
HAS_STATUS = "status" in PLAN.traits
FURTHER_TRAITS = [trait for trait in PLAN.traits if trait != "status"]

# Reads come from alignments or from a VCF; sites are listed in a VCF or discovered.
MANIFEST = FILES.manifest if PLAN.counting.stores else []
LISTED = WORK / "listed.parquet" if PLAN.config["allele_depths"] or PLAN.config["sites"] else []

settings = PLAN.settings
costs = partial(sizing.costs, PLAN)


def every_shard(file):
    """The file of each shard. The list is made only for jobs that need it."""
    return lambda wildcards: [str(file).format(**wildcards, shard=shard) for shard in PLAN.shards]


def every_part(file):
    """The file of each shard that a job which reads the stores is cut into."""
    return [str(file).replace("{shard}", part) for part in PLAN.parts("{shard}")]


def of_trait(file, trait="status"):
    return str(file).replace("{trait}", trait)


def vcfs(wildcards):
    return PLAN.named_files["allele_depths"] + PLAN.named_files["sites"]


def annotation_file(wildcards):
    return [ANNOTATION_FILES[int(wildcards.number)]]


def index_suffix():
    """The chromosomes of wheat or opossum pass the 2^29 bases at which a tabix index ends."""
    if not PLAN.config["export_vcf"]:
        return "tbi"
    with open(FILES.targets) as targets:
        last_base = max(int(line.split("\t")[2]) for line in targets)
    return "tbi" if last_base < 500_000_000 else "csi"


def of_traits_and_shards(file):
    return lambda wildcards: expand(file, trait=PLAN.traits, shard=PLAN.shards)


def tests_of(trait):
    """What the stages found for a trait: "status", or the wildcard."""
    own = partial(of_trait, trait=trait)
    ps4 = every_shard(own(rules.weigh_variants.output.variants))
    return {
        **OF_TRAIT,
        **OF_PEOPLE,
        **OF_EVERY_SHARD,
        "trait": own(FILES.trait),
        "coverage": every_shard(COVERAGE),
        "ltt_genes": every_shard(own(rules.fit_ltt.output.genes)),
        "ltt_variants": every_shard(own(rules.fit_ltt.output.variants)),
        "skat_cmat": every_shard(own(rules.run_skat_cmat.output.genes)),
        "ps4": lambda w: ps4(w) if w.get("trait", trait) in PLAN.binary_traits else [],
        "gene_sets": own(rules.test_gene_sets.output.sets) if PLAN.config["gene_sets"] else [],
    }


def tables_in(folder, work):
    return dict(
        genes=folder / "genes.tsv",
        variants=folder / "variants.tsv",
        ledger=folder / "ledger.tsv",
        carriers=folder / "carriers.tsv",
        gene_sets=folder / "gene_sets.tsv" if PLAN.config["gene_sets"] else [],
        sitters=work / "sitters.parquet",
        facts=work / "report.json",
        ranked=work / "report.parquet",
    )


def of_every_trait(name):
    main = [rules.aggregate.output[name]] if HAS_STATUS else []
    return main + expand(rules.aggregate_trait.output[name], trait=FURTHER_TRAITS)
