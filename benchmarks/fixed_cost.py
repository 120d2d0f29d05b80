"""CPU seconds of a run that has next to nothing to work on: 12 people and 3 genes, from BAMs.

    python benchmarks/fixed_cost.py [--plain] [--repeats 7] [OTHER_READTREND ...]

Other installations are timed in turn with this one, and so are the parts of its floor. The least
of each counts. `--plain` also times plain Snakemake, which starts an interpreter for each job.
Compiling the kernels is not included.
"""

import argparse
import re
import shutil
import sys

from timing import READTREND, WORK, timed

from readtrend.simulate.deep import write_deep_study
from readtrend.workflow.location import PROFILES, SNAKEFILE

SNAKEMAKE = READTREND.with_name("snakemake"), "--workflow-profile", PROFILES / "default"
IDLE_JOBS = """
rule all:
    input: expand("results/{number}", number=range(18))

rule nothing:
    output: "results/{number}"
    shell: "touch {output}"
"""
FLOOR = """
import gc, sys
gc.disable()
from readtrend.workflow.imports import UNUSED, defer
from snakemake.cli import main
for name in UNUSED:
    defer(name)
import pandas
if sys.argv[1] == "libraries":
    import bs4, pyarrow.parquet, pysam, scipy.sparse, scipy.special
    from readtrend.compiled import start_numba
    start_numba()
gc.freeze()
main(sys.argv[2:])
"""
# A run whose workers note the CPU clock around each load of a kernel.
KERNELS = """
import sys, time
from numba.core import event
from readtrend.cli import main
from readtrend.compiled import start_numba

class Clock(event.Listener):
    depth, log = 0, open("kernels.txt", "w", buffering=1)
    def on_start(self, _):
        self.began, self.depth = self.began if self.depth else time.process_time(), self.depth + 1
    def on_end(self, _):
        self.depth -= 1
        if not self.depth:
            print(time.process_time() - self.began, file=self.log)

start_numba()
event.register("numba:compiler_lock", Clock())
main(sys.argv[1:])
"""


def first_run(command, folder):
    shutil.rmtree(folder / "results", ignore_errors=True)
    return timed(*command, "--cores", "1", cwd=folder).cpu


def one_round(config, others):
    folder, floor = config.parent, [*SNAKEMAKE[1:], "--snakefile", "idle.smk"]
    seconds = {program: first_run([program, "run", config], folder) for program in others}
    seconds["run"] = first_run([READTREND, "run", config], folder)
    logs = "".join(log.read_text() for log in folder.glob("results/logs/**/*.log"))
    seconds["jobs"] = sum(map(float, re.findall(r"Finished: ([\d.]+)", logs)))
    for part in "Snakemake", "libraries":
        seconds[part] = first_run([sys.executable, "-c", FLOOR, part, *floor], folder)
    first_run([sys.executable, "-c", KERNELS, "run", config], folder)
    return seconds | {"kernels": sum(map(float, (folder / "kernels.txt").read_text().split()))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("others", nargs="*")
    args = parser.parse_args()
    config = write_deep_study(WORK / "deep-3x12", 12, 3)
    config.with_name("idle.smk").write_text(IDLE_JOBS)
    rounds = [one_round(config, args.others) for _ in range(args.repeats)]
    least = {name: min(seconds[name] for seconds in rounds) for name in rounds[0]}
    rows = {
        "floor: Snakemake, with 18 jobs that only touch a file": least["Snakemake"],
        "floor: the other libraries, loaded once": least["libraries"] - least["Snakemake"],
        "floor: loading the compiled kernels": least["kernels"],
        "the rest of the 18 jobs": least["jobs"] - least["kernels"],
        "checking the inputs, planning and forking": least["run"]
        - least["libraries"]
        - least["jobs"],
        "the run": least["run"],
    }
    for name, seconds in (rows | {program: least[program] for program in args.others}).items():
        print(f"{seconds:5.2f}  {name}")
    if args.plain:
        plain = [*SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile", config]
        print(f"{first_run(plain, config.parent):5.2f}  plain Snakemake")


if __name__ == "__main__":
    main()
