"""CPU seconds of a run that has next to nothing to work on: 12 people and 3 genes, from BAMs.

    python benchmarks/fixed_cost.py [--plain] [OTHER_READTREND ...]

Other installations are timed in turn with this one, and so is the floor: Snakemake with as many
jobs that only touch a file, and the libraries loaded once. `--plain` also times plain Snakemake,
which starts an interpreter for each job. Compiling the kernels is not included.
"""

import argparse
import shutil
import statistics

from timing import READTREND, WORK, timed

from readtrend.simulate.deep import write_deep_study
from readtrend.workflow.location import PROFILES, SNAKEFILE

REPEATS = 5
SNAKEMAKE = READTREND.with_name("snakemake"), "--workflow-profile", PROFILES / "default"
FLOOR = """
import gc
gc.disable()
import pandas, pyarrow.parquet, pysam, scipy.special
from readtrend.compiled import start_numba
start_numba()
gc.freeze()

rule all:
    input: expand("results/{number}", number=range(18))

rule nothing:
    output: "results/{number}"
    shell: "touch {output}"
"""


def first_run(command, folder):
    shutil.rmtree(folder / "results", ignore_errors=True)
    return timed(*command, "--cores", "1", cwd=folder).cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("others", nargs="*")
    args = parser.parse_args()
    config = write_deep_study(WORK / "deep-3x12", 12, 3)
    config.with_name("floor.smk").write_text(FLOOR)
    commands = {str(program): [program, "run", config] for program in [READTREND, *args.others]}
    commands["the floor"] = [*SNAKEMAKE, "--snakefile", "floor.smk"]
    _, *rounds = (
        {name: first_run(command, config.parent) for name, command in commands.items()}
        for _ in range(1 + REPEATS)
    )
    for name in commands:
        print(f"{name}: {statistics.median(seconds[name] for seconds in rounds):.2f}")
    if args.plain:
        plain = [*SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile", config]
        print(f"plain Snakemake: {first_run(plain, config.parent):.2f}")


if __name__ == "__main__":
    main()
