"""What every script in scripts/ shares: paths, the plan, the log and plain errors."""

import gc
import inspect
import os
import resource
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from readtrend.digests import content, read_json, write_json
from readtrend.ownership import OwnFiles
from readtrend.workflow.exits import plain_errors
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.plan import Plan
from readtrend.workflow.results import withdraw_outdated

if TYPE_CHECKING:
    from readtrend.pipeline.config.schema import Config


class Job:
    """Snakemake's `snakemake` object, in the terms that the stages use."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = _paths(snakemake.input), _paths(snakemake.output)
        self.params, self.wildcards = snakemake.params, snakemake.wildcards
        self.files = RunFiles(Path(snakemake.params.outdir))

    @cached_property
    def plan(self) -> Plan:
        return Plan.from_record(read_json(self.files.plan))

    @cached_property
    def config(self) -> "Config":
        """The config, without the keys that the rule's `params` do not declare."""
        from readtrend.pipeline.config.schema import Config  # Counting jobs do without pydantic.

        config = Config.model_validate(self.plan.config)
        for key in Config.model_fields.keys() - self.params.keys():
            del vars(config)[key]
        return config

    @property
    def shard(self) -> range:
        return self.plan.rows(self.wildcards.shard)

    @property
    def shards(self) -> list[range]:
        return [*map(self.plan.rows, self.plan.parts(self.wildcards.shard))]

    def call(self, stage: Callable[..., Any], **given: object) -> Any:
        """Call a stage with what the names of its parameters ask for.

        That is an input, the output NAME for NAME_out, or the first for `output`; `config`,
        `shard` or `shards`; or a named tuple, which is filled in the same way.
        """
        outputs = {f"{name}_out": path for name, path in vars(self.output).items()}
        known = vars(self.input) | outputs | {"output": next(iter(outputs.values()))} | given

        def argument(name: str, kind: Any) -> object:
            if name in known:
                return known[name]
            return self.call(kind) if hasattr(kind, "_fields") else getattr(self, name)

        wanted = inspect.signature(stage).parameters.values()
        return stage(*(argument(each.name, each.annotation) for each in wanted))


def _paths(files: Any) -> SimpleNamespace:
    """A rule's named files as paths: one, a list, or None where the rule names none."""
    named = {
        n: Path(f) if isinstance(f, str) else [*map(Path, f)] or None for n, f in files.items()
    }
    return SimpleNamespace(**named)


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    """Run a job with all that it prints in its log, which ends with what the job cost."""
    # What has been imported lives to the end: spare the collector from walking it, at exit too.
    gc.freeze()
    with Path(snakemake.log[0]).open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    job, outputs = Job(snakemake), [Path(output) for output in snakemake.output]
    # Read now, since a job may outlive a killed run, and the next one may change the recipe.
    recipe = read_json(job.input.recipe) if snakemake.input.get("recipe") else None
    seconds_before = sum(os.times()[:4])
    with plain_errors():
        withdraw_outdated(job.files)
        with OwnFiles(job.files.outdir).writing([*filter(job.files.is_result, outputs)]):
            yield job
        if recipe:
            made = [None if job.files.is_result(path) else content(path) for path in outputs]
            write_json(job.files.receipt(outputs[0]), {"key": recipe["key"], "outputs": made})
    seconds = sum(os.times()[:4]) - seconds_before
    print(f"Finished: {seconds:.2f} CPU seconds, {peak_megabytes()} MB at most", flush=True)
    gc.collect()  # In a worker, garbage that is frozen would keep its files open.
    gc.freeze()


def peak_megabytes() -> int:
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return max(usage.ru_maxrss for usage in used) // (2**20 if sys.platform == "darwin" else 2**10)
