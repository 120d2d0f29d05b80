"""The profiles that submit jobs to a cluster."""

import shutil
import subprocess
from importlib.util import find_spec

from readtrend.errors import InputError
from readtrend.workflow.location import PROFILES

CLUSTERS = {
    "slurm": ("snakemake_executor_plugin_slurm", "slurm"),
    "sge": ("snakemake_executor_plugin_cluster_generic", "cluster"),
    "pbs": ("snakemake_executor_plugin_cluster_generic", "cluster"),
    "lsf": ("snakemake_executor_plugin_cluster_generic", "cluster"),
}
"""The shipped profiles, each with its Snakemake plugin and the extra that installs it."""


def profile_options(name: str) -> list[str]:
    """Snakemake's options for a shipped profile, or for one of the user's own."""
    if name not in CLUSTERS:
        return [f"--profile={name}"]
    plugin, extra = CLUSTERS[name]
    if not find_spec(plugin):
        raise InputError(
            f"The {name} profile needs a Snakemake plugin. Install readtrend with its `{extra}` "
            f"extra, or run: pip install {plugin.replace('_', '-')}"
        )
    options = [f"--profile={PROFILES / name}"]
    if name == "slurm" and not _slurm_keeps_accounts():
        options.append("--slurm-status-command=squeue")
    return options


def _slurm_keeps_accounts() -> bool:
    ask = ["sacct", "--noheader", "--allocations", "--name=readtrend"]
    return bool(shutil.which("sacct")) and not subprocess.run(ask, capture_output=True).returncode
