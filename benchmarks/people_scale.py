"""CPU time and memory of find_people, from matrices on disk.

python benchmarks/people_scale.py PEOPLE [--rare 9]

There are 30,000 common sites, each followed by some rare ones. The people are of four populations
and their mixtures, at 8x and 35x, and one in fifty is a second copy.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pandas as pd
from real_genotypes import WORK
from real_studies import sequencer

from readtrend.files import write_table
from readtrend.matrices.writer import write_matrices
from readtrend.pipeline.config.schema import People
from readtrend.pipeline.find_people import find_people

SHARDS, COMMON_IN_SHARD, FST = 60, 500, 0.05


def write_study(folder, n_people, rare):
    rng = np.random.default_rng(1)
    ancestry, case = rng.dirichlet([0.1] * 4, n_people).T, rng.random(n_people) < 0.5
    kits, n_sites = sequencer(case, (8, 35), rng), COMMON_IN_SHARD * (1 + rare)
    for shard in range(SHARDS):
        mean = rng.uniform(0.05, 0.5, (COMMON_IN_SHARD, 1)) * np.ones(4)
        frequency = rng.beta(mean / FST, (1 - mean) / FST) @ ancestry
        genotype = (rng.random((2, *frequency.shape), np.float32) < frequency).sum(axis=0)
        genotype[:, 1::50] = genotype[:, ::50]
        alt, depth = (
            counts.astype(np.uint16).repeat(1 + rare, 0) for counts in kits.reads(genotype)
        )
        alt[np.arange(n_sites) % (1 + rare) > 0] = 0
        for offset in range(1, 1 + rare):  # Rows that repeat would be quicker to unpack.
            depth[offset :: 1 + rare] = depth[offset :: 1 + rare][:, rng.permutation(n_people)]
        with write_matrices(folder / f"{shard}.arrow", n_sites, n_people) as writer:
            writer.write(alt, depth, np.zeros_like(alt))
        sites = {"chrom": "1", "pos": shard * n_sites + np.arange(n_sites), "ref": "A", "alt": "C"}
        write_table(pd.DataFrame(sites).assign(copies="two"), folder / f"{shard}.parquet")
    status = np.where(case, "case", "control")
    people = {"sample": np.arange(n_people).astype(str), "status": status, "batch": status}
    write_table(pd.DataFrame(people).assign(sex="", excluded=""), folder / "cohort.parquet")


def run_stage(folder):
    start = time.process_time()
    find_people(
        SimpleNamespace(model="robust", people=People()),
        folder / "cohort.parquet",
        *([folder / f"{shard}.{kind}" for shard in range(SHARDS)] for kind in ("parquet", "arrow")),
        *(folder / name for name in ("people.parquet", "relatives.parquet", "people.json")),
    )
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int)
    parser.add_argument("--rare", type=int, default=9)
    options = parser.parse_args()
    folder = WORK / f"people-scale-{options.people}-{options.rare}"
    if not (folder / "cohort.parquet").exists():
        write_study(folder, options.people, options.rare)
    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh_process:
        print("{:.1f} CPU s, {:.2f} GB".format(*fresh_process.submit(run_stage, folder).result()))
    print((folder / "people.json").read_text())
    print(pd.read_parquet(folder / "people.parquet")["excluded"].value_counts().to_dict())
