"""Time the result tables and the report for a whole exome, and the page in Chromium.

    python benchmarks/report.py [--genes 20000] [--people 2000] [--sites 25] [--hits 60]

The per-shard results are made up, as in the tests, and the tables' time includes that.
Sixty hits in every mask give the page more views of genes than it keeps.
"""

import argparse
import shutil
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from browser import LAPTOP, PATIENCE_MS, chromium
from made_up_results import MadeUpStudy, outputs_in, read_summary
from timing import WORK

from readtrend.pipeline.aggregate import aggregate
from readtrend.report.page import write_report

FOLDER = WORK / "report"
REPEATS = 3


def seconds(clock, action, *arguments):
    start = clock()
    action(*arguments)
    return clock() - start


def build(study):
    """Write the report, and return the CPU seconds of each stage."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    inputs = study.inputs(shards=min(200, len(study.names)))
    outputs = outputs_in(FOLDER)
    tables = seconds(time.process_time, aggregate, inputs, outputs)
    summary = read_summary(FOLDER)
    page = seconds(time.process_time, write_report, summary, FOLDER / "report.html", FOLDER / "svg")
    return {"result tables (CPU s)": tables, "page and figures (CPU s)": page}


def use(browser):
    """CPU seconds of the page's main thread: what a reader waits for on an idle machine."""
    page = browser.new_context(offline=True, viewport=LAPTOP).new_page()
    page.set_default_timeout(PATIENCE_MS)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def act(script):
        painted = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        return seconds(busy, page.evaluate, f"async () => {{ {script}; {painted} }}")

    page.goto((FOLDER / "report.html").as_uri())
    act("")
    times = {"open and draw the first screen": busy()}
    times["search"] = act("search.value = 'gene12'; search.oninput()")
    times["sort by name"] = act("document.querySelector('#all-genes th button').click()")
    times["open a gene"] = act("document.querySelector('.card a').click(); followAddress()")
    page.close()
    return {f"{name} (CPU s)": value for name, value in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in [("genes", 20_000), ("people", 2000), ("sites", 25), ("hits", 60)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    study = MadeUpStudy(options.genes, people=options.people, sites=options.sites)
    for gene in study.names[: options.hits]:
        for mask in study.masks:
            study.plant(gene, mask=mask)

    figures = build(study)
    figures["report.html (MB)"] = (FOLDER / "report.html").stat().st_size / 1e6
    with chromium() as browser:
        runs = [use(browser) for _ in range(REPEATS)]
    figures |= {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    for name, value in figures.items():
        print(f"{name:40}{value:7.2f}")


if __name__ == "__main__":
    main()
