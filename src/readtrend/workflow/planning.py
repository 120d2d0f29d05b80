"""Check a study's inputs once, and freeze them where its jobs can read them quickly."""

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from math import ceil, sqrt
from pathlib import Path

from readtrend.files import atomic
from readtrend.pipeline.config.schema import Config
from readtrend.sources import files_digest
from readtrend.workflow import recipes
from readtrend.workflow.exits import plain_errors
from readtrend.workflow.fingerprints import digest, fingerprint, package_digest
from readtrend.workflow.plan import Plan, PlanFiles
from readtrend.workflow.resources import total_bytes

MOST_GENES_PER_JOB = 1000
SMALL_COHORT = 2000
# An exome has a counting job to itself. Small files share one, and so its start-up.
BYTES_PER_BUNDLE = 500_000_000
PEOPLE_PER_BUNDLE = 50


@plain_errors()
def current_plan(config: Config) -> Plan:
    """The last run's plan if no input, setting or code has changed; otherwise a new one."""
    files = PlanFiles.under(config.outdir)
    plan = last_plan_if_valid(config) or _new_plan(config, files)
    for bundle, samples in plan.bundles.items():
        receipt = files.receipt(bundle)
        if not all((files.counts / plan.stores[sample]).exists() for sample in samples):
            # Snakemake looks no further back than a file that exists.
            files.manifest.unlink(missing_ok=True)
            receipt.unlink(missing_ok=True)
        elif not receipt.exists():  # The samples were counted in other bundles.
            receipt.parent.mkdir(exist_ok=True)
            receipt.touch()
    return plan


def automatic_genes_per_job(genes: int, people: int) -> int:
    """Even shards. Each opens every person's store, so their number grows slower than people."""
    largest = MOST_GENES_PER_JOB / sqrt(max(people / SMALL_COHORT, 1))
    return ceil(genes / ceil(genes / largest))


def bundle_samples(sizes: Mapping[str, int]) -> list[list[str]]:
    """Sort samples into counting jobs, given the bytes of their alignments."""
    bundles: list[list[str]] = []
    room = 0
    for sample, size in sizes.items():
        share = max(size, BYTES_PER_BUNDLE // PEOPLE_PER_BUNDLE)
        if share > room:
            bundles.append([])
            room = BYTES_PER_BUNDLE
        bundles[-1].append(sample)
        room -= share
    return bundles


def write_if_changed(path: Path, value: object) -> None:
    """Write JSON, but leave an equal file and its time alone."""
    text = json.dumps(value, indent=1)
    if not path.exists() or path.read_text() != text:
        with atomic(path) as partial:
            partial.write_text(text)


def last_plan_if_valid(config: Config) -> Plan | None:
    files = PlanFiles.under(config.outdir)
    if not files.plan.exists():
        return None
    last = json.loads(files.plan.read_bytes())
    valid = (
        last["code"] == package_digest()
        and json.dumps(last["config"]) == json.dumps(config.model_dump(mode="json"))
        and last["fingerprints"] == _fingerprints(last["fingerprints"])
    )
    return Plan(**last) if valid else None


def _new_plan(config: Config, files: PlanFiles) -> Plan:
    # A rerun with nothing to do is spared pandas and pysam.
    from readtrend.pipeline.study.check import checked_inputs
    from readtrend.pipeline.study.cohort import write_cohort

    fingerprints = _fingerprints(config.input_files())
    cohort, genes, summary = checked_inputs(config)
    people = cohort[cohort.excluded == ""]
    alignments = {} if config.allele_depths else dict(people[["sample", "alignments"]].to_numpy())
    fingerprints |= _fingerprints(path for paths in alignments.values() for path in paths)
    genes_per_job = config.genes_per_job
    if genes_per_job == "auto":
        genes_per_job = automatic_genes_per_job(len(genes.genes), len(people))

    # The plan is written last, so an interrupted attempt starts again from here.
    files.plan.unlink(missing_ok=True)
    shutil.rmtree(files.genes, ignore_errors=True)
    files.genes.mkdir(parents=True, exist_ok=True)
    genes.write(files.genes)
    genes.write_targets(files.targets)
    write_cohort(cohort, files.cohort)

    ingredients = recipes.settings(config, fingerprints) | {
        "targets": files_digest([files.targets]),
        "gene_model": files_digest(files.genes.iterdir()),
        "people": digest(people[["sample", "case", "batch", "sex"]].to_csv(index=False)),
        "cohort": digest(cohort.drop(columns="alignments").to_csv(index=False)),
        "shards": genes_per_job,
    }
    counting = digest(recipes.recipe("count_reads", ingredients))
    stores = {}
    for sample, paths in alignments.items():
        name = digest([sample, sorted(fingerprints[path] for path in paths)])
        stores[sample] = f"{counting}/{name[:2]}/{name}.arrow"
    ingredients["stores"] = digest(stores)
    bundles = bundle_samples({sample: total_bytes(paths) for sample, paths in alignments.items()})
    plan = Plan(
        config=config.model_dump(mode="json"),
        summary=summary,
        fingerprints=fingerprints,
        code=package_digest(),
        people=len(people),
        genes=len(genes.genes),
        target_bases=int((genes.regions.end - genes.regions.start).sum()),
        genes_per_job=genes_per_job,
        alignments={sample: list(paths) for sample, paths in alignments.items()},
        stores=stores,
        bundles={digest([stores[s] for s in bundle]): bundle for bundle in bundles},
    )
    for rule in recipes.INGREDIENTS:
        write_if_changed(files.recipe(rule), recipes.recipe(rule, ingredients))
    write_if_changed(files.plan, asdict(plan))
    return plan


def _fingerprints(paths: Iterable[Path | str]) -> dict[str, str]:
    return {str(path): fingerprint(Path(path)) for path in paths}
