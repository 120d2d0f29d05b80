"""What further traits cost, as a share of the CPU time of a study's first run.

    python benchmarks/further_traits.py CONFIG

CONFIG is that of `whole_runs.py` or `scale.py run`, under benchmarks/work/. One trait of each kind
is added to the finished study, and then some more. The difference leaves out what any run costs.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from timing import READTREND, compile_kernels, print_job_costs, timed

MORE = 4


def print_rules(results, trait):
    seconds = Counter()
    for log in *results.glob(f"logs/*/{trait}.log"), *results.glob(f"logs/*/{trait}/*.log"):
        rule = log.relative_to(results).parts[1]
        seconds[rule] += float(re.findall(r"Finished: ([\d.]+)", log.read_text())[0])
    print(", ".join(f"{rule} {cpu:.2f}" for rule, cpu in seconds.most_common()), flush=True)


def main(source):
    config, rng = yaml.safe_load(source.read_text()), np.random.default_rng(2)
    sheet = pd.read_csv(source.parent / config["samples"], sep="\t")
    config |= {"samples": "traits.tsv", "outdir": "traits", "traits": []}
    results, path = source.with_name("traits"), source.with_name("traits.yaml")

    def run_with(count, binary=True):
        """Add traits, and check that no test or table of the others is made again."""
        for _ in range(count):
            name, values = f"trait{len(config['traits'])}", rng.lognormal(size=len(sheet))
            sheet[name] = np.where(values > 1, "case", "control") if binary else values
            config["traits"].append(name)
        sheet.to_csv(source.with_name("traits.tsv"), sep="\t", index=False)
        path.write_text(yaml.safe_dump(config))
        before = {log: log.stat().st_mtime_ns for log in results.glob("logs/**/*.log")}
        seconds = timed(READTREND, "run", path, "--cores", "1").cpu
        if again := [log.stem for log, date in before.items() if log.stat().st_mtime_ns != date]:
            print(f"Run again: {', '.join(sorted(again))}")
        return seconds

    compile_kernels()
    shutil.rmtree(results, ignore_errors=True)
    first = run_with(0)
    print_job_costs(results)
    print(f"\nThe first run: {first:.1f} CPU s", flush=True)
    for kind in "binary", "quantitative":
        one, more = (run_with(count, kind == "binary") for count in (1, MORE))
        each = (more - one) / (MORE - 1)
        print(f"A run that adds a {kind} trait: {one:.1f}. Each: {each:.2f}, {each / first:.0%}")
        print_rules(results, config["traits"][-1])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
