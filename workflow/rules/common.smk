from functools import partial

from readtrend.workflow import resources as sizing
from readtrend.workflow.location import ROOT
from readtrend.workflow.recipes import users_files

WORK = FILES.work
LOGS = OUT / "logs"
SHARD = WORK / "shards" / "{shard}"
TRAIT_SHARD = SHARD / "{trait}"
TRAIT = WORK / "traits" / "{trait}"
ENVIRONMENT = str(ROOT / "envs" / "readtrend.yaml")
EVERY_SETTING = [key for key in PLAN.config if key != "outdir"]
FURTHER_TRAITS = [trait for trait in PLAN.traits if trait != "status"]

# Reads come from alignments or from a VCF; sites are listed in a VCF or discovered.
MANIFEST = FILES.manifest if PLAN.counting.stores else []
LISTED = WORK / "listed.parquet" if PLAN.config["allele_depths"] or PLAN.config["sites"] else []

settings = PLAN.settings
costs = partial(sizing.costs, PLAN)


def every_shard(file):
    """The file of each shard. The list is made only for jobs that need it."""
    return lambda wildcards: [str(file).format(**wildcards, shard=shard) for shard in PLAN.shards]


def of_status(file):
    return str(file).replace("{trait}", "status")
