"""Check a study's inputs once, and freeze them where its jobs can read them quickly."""

import json
import shutil
from dataclasses import asdict
from math import ceil, sqrt

from readtrend.digests import content, read_json, write_json
from readtrend.files import write_table
from readtrend.pipeline.config.schema import Config
from readtrend.workflow.counting import plan_counting
from readtrend.workflow.exits import plain_errors
from readtrend.workflow.fingerprints import fingerprint, package_digest
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.plan import Plan
from readtrend.workflow.results import note_outdated, withdraw_outdated

MOST_GENES_PER_JOB = 1000
SMALL_COHORT = 2000


@plain_errors()
def current_plan(config: Config, withdraw: bool) -> Plan:
    """The last run's plan if no input, setting or code has changed; otherwise a new one.

    With `withdraw`, no old results stay to pass for those of a study that is refused.
    """
    files = RunFiles(config.outdir)
    try:
        return last_plan_if_valid(config) or _new_plan(config, files)
    except Exception:
        if withdraw:
            note_outdated(files, config.input_files(), current=set())
            withdraw_outdated(files)
        raise


def automatic_sizes(genes: int, people: int) -> tuple[int, int]:
    """The genes and shards of a job that opens every store. Shards shrink to bound their memory."""
    genes_per_job = ceil(genes / ceil(genes / MOST_GENES_PER_JOB))
    largest_shard = MOST_GENES_PER_JOB / sqrt(max(people / SMALL_COHORT, 1))
    return genes_per_job, ceil(genes_per_job / largest_shard)


def last_plan_if_valid(config: Config) -> Plan | None:
    files = RunFiles(config.outdir)
    record = read_json(files.plan)
    if record.get("code") != package_digest():
        return None
    plan = Plan.from_record(record)
    valid = (
        # As text, because the order of the masks is the order of the results.
        json.dumps(plan.config) == json.dumps(config.model_dump(mode="json"))
        and plan.fingerprints == _fingerprints(config, files)
        and files.frozen.is_dir()
        and plan.frozen == content(files.frozen, files.digests)
        and plan.counting.still_holds(files)
    )
    return plan if valid else None


def _new_plan(config: Config, files: RunFiles) -> Plan:
    # A rerun with nothing to do is spared pandas and pysam.
    from readtrend.pipeline.study.check import check_study

    fingerprints = _fingerprints(config, files)
    cohort, traits, genes, summary = check_study(config)
    people = cohort[cohort.excluded == ""]
    alignments = {} if config.allele_depths else dict(people[["sample", "alignments"]].to_numpy())
    genes_per_job, shards_per_job = config.genes_per_job, 1
    if genes_per_job == "auto":
        genes_per_job, shards_per_job = automatic_sizes(len(genes.genes), len(people))

    shutil.rmtree(files.frozen, ignore_errors=True)
    genes.write(files.genes)
    genes.write_targets(files.targets)
    # Without paths, so that a study can be moved.
    write_table(cohort.drop(columns="alignments"), files.cohort)
    for trait in traits:
        trait.write(files.trait.with_stem(trait.name))

    plan = Plan(
        config=config.model_dump(mode="json"),
        summary=summary,
        named_files={key: [*map(str, paths)] for key, paths in config.named_files().items()},
        fingerprints=fingerprints,
        frozen=content(files.frozen, files.digests),
        code=package_digest(),
        people=len(people),
        traits=[trait.name for trait in traits],
        binary_traits=[trait.name for trait in traits if trait.binary],
        genes=len(genes.genes),
        target_bases=int((genes.regions.end - genes.regions.start).sum()),
        genes_per_job=genes_per_job,
        shards_per_job=shards_per_job,
        counting=plan_counting(config, {s: list(paths) for s, paths in alignments.items()}, files),
    )
    write_json(files.plan, asdict(plan))
    return plan


def _fingerprints(config: Config, files: RunFiles) -> dict[str, str]:
    return {str(path): fingerprint(path, files.digests) for path in config.input_files()}
