"""The memory and time that a job asks for: they follow its input and double on each retry."""

from collections.abc import Callable, Iterable
from math import ceil
from pathlib import Path
from typing import Any

from readtrend.workflow.plan import Plan

BASES_PER_GENE = 1700
SHORTEST_MINUTES = 10


def costs(
    plan: Plan,
    megabytes: int,
    *,
    per_1000_people: float = 0,
    per_1000_genes: float = 0,
    minutes: float = 0,
    per_gigabyte_of: Callable[[Any], Iterable[str]] | None = None,
) -> dict[str, Callable[[Any, int], int]]:
    """A rule's `mem_mb` and `runtime`, as generous bounds on what benchmarks/scale.py measures.

    `minutes` are for a million people times genes, or for a gigabyte of the files that
    `per_gigabyte_of` gives for the job's wildcards.
    """

    def genes(wildcards: Any) -> float:
        """A long window counts as several genes."""
        in_job = len(plan.rows(wildcards.shard)) if wildcards.get("shard") else plan.genes
        return in_job * max(1, plan.target_bases / plan.genes / BASES_PER_GENE)

    def units(wildcards: Any) -> float:
        if per_gigabyte_of:
            return sum(Path(file).stat().st_size for file in per_gigabyte_of(wildcards)) / 1e9
        return genes(wildcards) * plan.people / 1e6

    def mem_mb(wildcards: Any, attempt: int) -> int:
        growth = (per_1000_people * plan.people + per_1000_genes * genes(wildcards)) / 1000
        return ceil(megabytes + growth) << (attempt - 1)

    def runtime(wildcards: Any, attempt: int) -> int:
        return ceil(SHORTEST_MINUTES + minutes * units(wildcards)) << (attempt - 1)

    return {"mem_mb": mem_mb, "runtime": runtime}
