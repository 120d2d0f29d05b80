"""Time commands, and read what each job of a run cost from its log."""

import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

READTREND = Path(sys.executable).with_name("readtrend")
WORK = Path(__file__).resolve().parent / "work"


class Seconds(NamedTuple):
    cpu: float
    wall: float

    def __str__(self):
        return f"{self.cpu:.2f} CPU s, {self.wall:.2f} s on the clock"


def timed(*command, cwd=None):
    """What a command took, with all the processes that it started."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    after, end = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if done.returncode:
        sys.exit(done.stderr.decode())
    return Seconds(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, end - start)


def least_of(rounds, **measures):
    """The least that each function returns. They take turns, so that other work slows all alike."""
    found = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in found) for name in measures}


def compile_kernels():
    """As the first run after an installation does."""
    shutil.rmtree(WORK / "demo" / "results", ignore_errors=True)
    timed(READTREND, "demo", WORK / "demo")


def print_job_costs(results):
    print("| rule | jobs | CPU s | largest job, MB |\n|---|---|---|---|")
    for place in sorted(results.glob("logs/*"), key=lambda path: path.stat().st_mtime):
        rule, logs = place.stem, list(place.rglob("*.log")) if place.is_dir() else [place]
        text = "".join(log.read_text() for log in logs)
        if costs := re.findall(r"Finished: ([\d.]+) CPU seconds, (\d+) MB", text):
            seconds = sum(float(cpu) for cpu, _ in costs)
            print(f"| {rule} | {len(costs)} | {seconds:.1f} | {max(int(mb) for _, mb in costs)} |")
