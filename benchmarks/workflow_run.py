"""Run the workflow for the benchmarks of calibration."""

import pandas as pd
import yaml
from timing import READTREND, timed

TESTS = ["ltt_p", "skat_p", "cmat_p", "combined_p"]


def run_workflow(folder, **config):
    """The rows of genes.tsv."""
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config))
    timed(READTREND, "run", path, "--cores", "1")
    return pd.read_csv(folder / "results" / "genes.tsv", sep="\t")
