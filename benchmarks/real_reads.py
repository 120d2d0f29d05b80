"""False-positive rates on real reads, with labels that follow how people were sequenced.

python benchmarks/real_reads.py DATA [--draws 8]

DATA holds low-coverage 1000 Genomes alignments to 20:20,000,001-20,120,000, 20.fa.gz, and
files.tsv with the sample, alignment and centre of each file. The genes are 2 kb windows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from timing import WORK
from workflow_run import TESTS, run_workflow

FOLDER = WORK / "real-reads"
WINDOW = 2000
FEWEST_OF_A_CENTRE = 8


def by_centre(files):
    for centre, people in files.groupby("centre")["sample"].unique().items():
        if len(people) >= FEWEST_OF_A_CENTRE:
            yield "centre", centre, files.assign(case=files["sample"].isin(people))


def by_depth(files):
    bases = [sum(read.query_length for read in pysam.AlignmentFile(f)) for f in files.alignment]
    total = pd.Series(bases).groupby(files["sample"]).transform("sum")
    for share in (0.25, 0.5, 0.75):
        yield "depth", share, files.assign(case=total < total.quantile(share))


def at_random_and_thinned(files, draws):
    thinned = [str(FOLDER / f"thinned.{Path(path).name}") for path in files.alignment]
    for source, target in zip(files.alignment, thinned, strict=True):
        if not Path(f"{target}.bai").exists():
            pysam.view("-b", "--subsample", "0.333", "-o", target, source, catch_stdout=False)
            pysam.index(target)
    for draw in range(draws):
        people = np.random.default_rng(draw).permutation(files["sample"].unique().tolist())
        case = files["sample"].isin(people[::2])
        alignment = np.where(case, thinned, files.alignment)
        yield "thinned", draw, files.assign(case=case, alignment=alignment)


def window_results(labelling, name, sheet, data):
    kept = FOLDER / f"{labelling}-{name}.parquet"
    if not kept.exists():
        sheet = sheet.assign(status=np.where(sheet.case, "case", "control"))
        sheet[["sample", "status", "alignment"]].to_csv(FOLDER / "samples.csv", index=False)
        run_workflow(
            FOLDER,
            samples="samples.csv",
            genes="windows.bed",
            reference=str(data / "20.fa.gz"),
            masks={"rare": {"max_maf": 0.05}, "all": {"max_maf": 0.5}},
        ).to_parquet(kept)
    return pd.read_parquet(kept).assign(labelling=labelling)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=8)
    options = parser.parse_args()
    data = options.data.resolve()
    FOLDER.mkdir(parents=True, exist_ok=True)
    starts = range(20_000_000, 20_120_000, WINDOW)
    (FOLDER / "windows.bed").write_text("".join(f"20\t{s}\t{s + WINDOW}\tw{s}\n" for s in starts))
    files = pd.read_csv(data / "files.tsv", sep="\t")
    files["alignment"] = [str(data / path) for path in files.alignment]
    labellings = *by_centre(files), *by_depth(files), *at_random_and_thinned(files, options.draws)
    results = pd.concat(window_results(*labelling, data) for labelling in labellings)
    tested = results[results.status == "ok"].set_index(["labelling", "mask"])
    for level in (0.05, 0.005):
        below = (tested[[*TESTS, "hard_call_p"]] < level).groupby(["labelling", "mask"])
        print(f"Share below {level}", below.mean().round(3).assign(windows=below.size()), sep="\n")
