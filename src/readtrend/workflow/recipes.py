"""Have Snakemake judge jobs by content, and not by the clock or its records in .snakemake.

A job's recipe is what its rule declares: the script's code, the `params`, the files that they
name, and the inputs. An input that another job makes is known by that job's recipe. A finished
job leaves a receipt, with the digests of its recipe and its outputs.

Snakemake goes by dates, so they are made to agree: a job whose receipt does not match gets a
recipe that is newer than its outputs, and every other job's outputs are as new as its inputs.
"""

import os
import re
import time
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.io import ancient, apply_wildcards, unpack

from readtrend.digests import FOLDER_STAMP, content, digest, read_json, write_json
from readtrend.ownership import OwnFiles
from readtrend.workflow.fingerprints import fingerprint, stage_digest
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.location import SCRIPTS
from readtrend.workflow.plan import Plan
from readtrend.workflow.results import note_outdated

CLOCK_STEP = 2 * 10**9
"""Nanoseconds that any file system can tell apart."""


class Wildcards(dict[str, str]):
    """As Snakemake passes them to a rule's functions."""

    def __getattr__(self, name: str) -> str:
        return self[name]


class Task(NamedTuple):
    """A rule, with values for its wildcards."""

    rule: Any
    wildcards: frozenset[tuple[str, str]]

    def value(self, declared: Any) -> Any:
        """What an entry of `input` or `params` is for this job."""
        return declared(Wildcards(self.wildcards)) if callable(declared) else declared

    def paths(self, declared: Any) -> list[Path]:
        if isinstance(declared, list):
            return [path for item in declared for path in self.paths(item)]
        if isinstance(declared, str | Path):
            return [Path(apply_wildcards(str(declared), dict(self.wildcards)))]
        return self.paths(self.value(declared))

    @property
    def outputs(self) -> list[Path]:
        return self.paths(list(self.rule.output))


class Verdict(NamedTuple):
    key: str
    """Digest of the recipe."""
    due: bool
    date: int
    """Of the newest file among its outputs and all that they are made from."""


class Recipes:
    """The recipes of one study's jobs."""

    def __init__(self, workflow: Any, files: RunFiles, plan: Plan) -> None:
        self.workflow, self.files, self.plan = workflow, files, plan
        self._earlier_rules = set(workflow.rules)
        self._stale: set[Path] = set()
        self._verdict, self._input = cache(self._judge), cache(self._identify)

    def track(self, targets: Iterable[str]) -> None:
        """Give the rules defined since `__init__` their recipes, as inputs."""
        results = [Path(target) for target in targets]
        for rule in set(self.workflow.rules) - self._earlier_rules:
            if rule.script:
                rule.set_params(outdir=str(self.files.outdir))
                if not _never_stale(rule):
                    rule.set_input(unpack(partial(self._further_inputs, rule)))
        if self.workflow.is_main_process:
            # Snakemake deletes a job's outputs before it starts, so this comes before any job.
            outside = filter(self.files.is_result, results)
            OwnFiles(self.files.outdir).refuse_others(outside, self.plan.inputs)
            for path in self.files.plan, *self.files.frozen.rglob("*"):
                _redate(path, latest=0)
            # Snakemake lists a folder once, so the recipes must be there before it looks.
            for result in results:
                self._input(result)
            note_outdated(self.files, self.plan.inputs, current=set(results) - self._stale)

    def _further_inputs(self, rule: Any, wildcards: Any) -> dict[str, Any]:
        task = Task(rule, frozenset(wildcards.items()))
        recipe = self.files.recipe(task.outputs[0])
        due = self.workflow.is_main_process and self._verdict(task).due
        named = [self.plan.named_files.get(key, []) for key, _ in rule.params.items()]
        return {
            "recipe": recipe if due else ancient(recipe),
            "named_files": users_files(chain(*named)),
        }

    def _identify(self, file: Path) -> tuple[str, int]:
        """What an input is known by, and its date."""
        for rule in self.workflow.rules:
            if rule.script and rule.is_producer(str(file)):
                if _never_stale(rule):
                    return "", _redate(file, latest=time.time_ns()) if file.exists() else 0
                task = Task(rule, frozenset(rule.get_wildcards(str(file)).items()))
                verdict = self._verdict(task)
                return f"{verdict.key} {task.outputs.index(file)}", verdict.date
        return (content if file.is_dir() else fingerprint)(file, self.files.digests), 0

    def _judge(self, task: Task) -> Verdict:
        """Write the job's recipe, and compare it with the receipt."""
        rule, outputs = task.rule, task.outputs
        inputs = {name: [*map(self._input, task.paths(item))] for name, item in rule.input.items()}
        params = {name: task.value(item) for name, item in rule.params.items() if name != "outdir"}
        shard = dict(task.wildcards).get("shard")
        recipe = {
            "code": stage_digest(SCRIPTS / Path(rule.script).name),
            "genes": shard and str(self.plan.rows(shard)),
            "params": self._movable(params),
            "inputs": {name: digest([key for key, _ in inputs[name] if key]) for name in inputs},
            "outputs": [str(path.relative_to(self.files.outdir)) for path in outputs],
        }
        key, receipt = digest(recipe), read_json(self.files.receipt(outputs[0]))
        # Snakemake sees to those that are missing, once they are needed.
        made = {place: path for place, path in enumerate(outputs) if path.exists()}
        due = bool(made) and (
            receipt.get("key") != key
            or any(
                content(path, self.files.digests) != receipt["outputs"][place]
                for place, path in made.items()
                if not self.files.is_result(path)
            )
        )
        self._stale.update(outputs if due else [])

        # Snakemake overlooks a newer input if it has seen the same content, hence the time.
        file, now = self.files.recipe(outputs[0]), time.time_ns()
        write_json(file, recipe | {"key": key, "due since": due and now})
        written = _redate(file, latest=now)
        newest = max((date for found in inputs.values() for _, date in found), default=0)
        span = (0, written - CLOCK_STEP) if due else (newest, now)
        return Verdict(key, due, max([newest, *(_redate(path, *span) for path in made.values())]))

    def _movable(self, value: object) -> object:
        """The value with fingerprints in place of paths, and its keys in their order."""
        if isinstance(value, dict):
            return [[key, self._movable(item)] for key, item in value.items()]
        if isinstance(value, list):
            return [self._movable(item) for item in value]
        return self.plan.fingerprints.get(value, value) if isinstance(value, str) else value


def users_files(paths: Iterable[str]) -> list[Any]:
    """The files as a rule's inputs, but for those on which Snakemake would stop.

    It reads {} and <> as patterns, and fails a job whose input is dated in the future.
    """
    usable = [Path(path) for path in paths if not re.search("[{}<>]", path)]
    return [ancient(path) for path in usable if path.stat().st_mtime <= time.time()]


def _never_stale(rule: Any) -> bool:
    """Whether the rule's outputs are named by all that they depend on, and so need no recipe."""
    return bool(rule.params.get("never_stale"))


def _redate(path: Path, earliest: int = 0, latest: int = 0) -> int:
    """Move a file's date, in nanoseconds, into the span, and return it."""
    if (path / FOLDER_STAMP).exists():
        path /= FOLDER_STAMP
    date = path.stat().st_mtime_ns
    if not earliest <= date <= latest:
        date = min(max(date, earliest), latest)
        os.utime(path, ns=(date, date))
    return date
