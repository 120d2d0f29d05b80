"""What the Snakefiles call: find the config, claim the output folder and load the plan."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.utils import update_config

from readtrend.digests import read_json
from readtrend.errors import InputError
from readtrend.pipeline.config.loading import read_settings, validate_config
from readtrend.pipeline.config.schema import Config
from readtrend.sources import PACKAGE
from readtrend.workflow.claim import claim
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.plan import Plan
from readtrend.workflow.planning import current_plan


def read_config(files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """Merge config files and `--config` values. Paths start from the last file's folder."""
    given: dict[str, Any] = {}
    for file in files:
        settings = read_settings(file)
        if not isinstance(settings, dict):
            return validate_config(settings, file)  # Raises, and says what a config looks like.
        update_config(given, settings)
    update_config(given, overrides)
    return validate_config(given, files[-1])


def open_study(workflow: Any, given: dict[str, Any]) -> tuple[Path, Plan]:
    """The output folder as seen from the working directory, and the plan.

    Only Snakemake's main process makes the plan. Cluster jobs read it, so that they start fast.
    """
    source = (workflow.overwrite_configfiles or workflow.configfiles or ["config"])[-1]
    config = validate_config(given, Path(source).absolute())
    outdir = Path(os.path.relpath(config.outdir.resolve()))
    if re.search(r"[{}<>]", str(outdir)):
        raise InputError(f"{outdir}: Snakemake reads {{}} and <> as patterns. Rename the folder.")
    if not workflow.is_main_process:
        return outdir, Plan.from_record(read_json(RunFiles(outdir).plan))
    os.environ["READTREND_PACKAGE"] = str(PACKAGE)  # For envs/readtrend.post-deploy.sh.
    claim(config, [Path(source)])
    plan = current_plan(config, withdraw=not workflow.output_settings.dryrun)
    logger.info(plan.summary, extra={"for_everybody": True})
    return outdir, plan


def refuse_unquotable_folder(workflow: Any) -> None:
    """Snakemake's cluster plugins put the working directory between double quotes in a shell."""
    if workflow.non_local_exec and re.search(r"""["'`$\\\n]""", str(Path.cwd())):
        raise InputError(
            f"{Path.cwd()}: on a cluster, `outdir` cannot have quotes, $ or \\ in its path. "
            "Choose another folder."
        )
