"""Record what it takes to reproduce a run."""

import json
import platform
import re
from importlib import metadata
from pathlib import Path

import yaml

from readtrend.files import write_text
from readtrend.workflow.plan import Plan


def record_run(plan: Plan, config_out: Path, run_out: Path) -> None:
    """Write the config with every default filled in, and the versions and inputs beside it."""
    needs = [need for need in metadata.requires("readtrend") or [] if "extra ==" not in need]
    packages = ["readtrend", *(re.split(r"[^\w.-]", need)[0] for need in needs)]
    run = {
        "versions": {"python": platform.python_version()}
        | {package: metadata.version(package) for package in packages},
        "code": plan.code,
        "inputs": plan.fingerprints | plan.counting.fingerprints,
    }
    write_text(yaml.safe_dump(plan.config, sort_keys=False), config_out)
    write_text(json.dumps(run, indent=1) + "\n", run_out)
