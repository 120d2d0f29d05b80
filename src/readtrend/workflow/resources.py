"""The memory and time that each job asks for: they follow its input and double on each retry."""

from collections.abc import Callable, Iterable
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from readtrend.workflow.plan import Plan

BASES_PER_GENE = 1700
SHORTEST_MINUTES = 10
PUBLISHED_SLOWDOWN = 20
"""How much longer the published model may take to fit than the robust one."""


class Cost(NamedTuple):
    """Generous bounds on what benchmarks/scale.py measures."""

    megabytes: int
    megabytes_per_1000_people: int
    megabytes_per_1000_genes: int
    minutes_per_unit: float
    """The unit is a gigabyte read, or else a million people times genes."""


COSTS = {
    "count_reads": Cost(600, 0, 30, 2),
    "gather_counts": Cost(500, 0, 0, 0.1),
    "index_sites": Cost(2000, 50, 20, 60),
    "select_sites": Cost(1000, 100, 500, 5),
    "assemble_matrices": Cost(1000, 100, 500, 5),
    "estimate_read_model": Cost(1500, 100, 20, 0.2),
    "fit_ltt": Cost(1200, 130, 200, 5),
    "compute_posteriors": Cost(1200, 130, 200, 5),
    "join_vcf": Cost(600, 10, 0, 1),
    "run_skat_cmat": Cost(1200, 130, 200, 5),
    "aggregate": Cost(1500, 80, 40, 0.1),
    "report": Cost(600, 10, 20, 0),
    "record_run": Cost(300, 5, 0, 0),
}


def resources_of(rule: str, plan: Plan) -> dict[str, Callable[[Any, int], int]]:
    """The rule's `mem_mb` and `runtime`, as functions that Snakemake calls for each attempt."""
    cost = COSTS[rule]

    def genes(wildcards: Any) -> float:
        """A long window counts as several genes."""
        in_job = len(plan.rows(wildcards.shard)) if wildcards.get("shard") else plan.genes
        return in_job * max(1, plan.target_bases / plan.genes / BASES_PER_GENE)

    def units(wildcards: Any) -> float:
        if rule == "count_reads":
            return (
                sum(total_bytes(plan.alignments[s]) for s in plan.bundles[wildcards.bundle]) / 1e9
            )
        if rule == "index_sites":
            return total_bytes([plan.config["allele_depths"] or plan.config["sites"]]) / 1e9
        slow = rule == "fit_ltt" and plan.config["model"] == "published"
        return genes(wildcards) * plan.people / 1e6 * (PUBLISHED_SLOWDOWN if slow else 1)

    def mem_mb(wildcards: Any, attempt: int) -> int:
        for_people = cost.megabytes_per_1000_people * plan.people / 1000
        for_genes = cost.megabytes_per_1000_genes * genes(wildcards) / 1000
        return ceil(cost.megabytes + for_people + for_genes) << (attempt - 1)

    def runtime(wildcards: Any, attempt: int) -> int:
        return ceil(SHORTEST_MINUTES + cost.minutes_per_unit * units(wildcards)) << (attempt - 1)

    return {"mem_mb": mem_mb, "runtime": runtime}


def total_bytes(files: Iterable[str]) -> int:
    return sum(Path(file).stat().st_size for file in files)
