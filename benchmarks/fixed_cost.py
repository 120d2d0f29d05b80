"""CPU seconds of a run that has next to nothing to work on: 12 people and 3 genes, from BAMs.

    python benchmarks/fixed_cost.py [OTHER_READTREND ...]

Other installations are timed in turn with this one. Compiling the kernels is not included.
"""

import shutil
import statistics
import sys

from timing import READTREND, WORK, timed

from readtrend.simulate.deep import write_deep_study

REPEATS = 5


def first_run(program, config):
    shutil.rmtree(config.with_name("results"), ignore_errors=True)
    return timed(program, "run", config, "--cores", "1").cpu


if __name__ == "__main__":
    config, programs = write_deep_study(WORK / "deep-3x12", 12, 3), [READTREND, *sys.argv[1:]]
    rounds = [[first_run(program, config) for program in programs] for _ in range(1 + REPEATS)]
    for program, seconds in zip(programs, zip(*rounds[1:], strict=True), strict=True):
        print(f"{program}: {statistics.median(seconds):.2f}")
