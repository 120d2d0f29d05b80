"""Run the workflow for the benchmarks of calibration."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

WORK = Path(__file__).resolve().parent / "work"
TESTS = ["ltt_p", "skat_p", "cmat_p", "combined_p"]


def run_workflow(folder, **config):
    """The rows of genes.tsv."""
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config))
    command = [Path(sys.executable).with_name("readtrend"), "run", path, "--cores", "1"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return pd.read_csv(folder / "results" / "genes.tsv", sep="\t")
