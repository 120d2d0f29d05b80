"""CPU seconds from real, deep BAM files to the report, beside calling genotypes with bcftools.

    python benchmarks/pooled_reads.py DATA [--people 16] [--rounds 2]

Each file has a random 70% of all the reads in DATA's 1kg-chr20 and deep-chr20: those of 59 people
over 120 kb, and of one or two over 235 kb more. Pooled reads are noisy, and rich in sites.
"""

import argparse
import shutil
import subprocess
import time
from pathlib import Path

from deep_reads import REGIONS, WINDOW
from timing import READTREND, WORK, least_of, print_job_costs, timed

from readtrend.counts.bgzf import inflate
from readtrend.simulate.study import bam_path, name_people, write_sheet_and_config
from workflow import CALL

FOLDER = WORK / "pooled-reads"
POOL = r"""
set -eo pipefail
gzip -dc "$1/1kg-chr20/20.fa.gz" > genome.fa && samtools faidx genome.fa
for bam in "$1"/1kg-chr20/bams/*.bam "$1"/deep-chr20/[HN]*.bam; do
    samtools view -x RG "$bam"
done |
    awk -v OFS='\t' '{$3 = 20; if ($7 != "=" && $7 != "*") {$7 = "*"; $8 = 0}; print}' |
    samtools view -u -t genome.fa.fai | samtools sort -o pool.bam
"""


def write_study(data, people):
    (FOLDER / "bams").mkdir(parents=True, exist_ok=True)
    subprocess.run(["bash", "-c", POOL, "bash", data], cwd=FOLDER, check=True)
    regions = sorted([*REGIONS, (20_000_000, 20_120_000)])
    starts = (at for start, end in regions for at in range(start, end, WINDOW))
    (FOLDER / "exons.bed").write_text("".join(f"20\t{a}\t{a + WINDOW}\tw{a}\n" for a in starts))
    samples = name_people(people - people // 2, people // 2)
    for seed, bam in enumerate(bam_path(FOLDER, sample) for sample in samples):
        # samtools mixes small seeds poorly.
        share = ["--subsample", "0.7", "--subsample-seed", str(1_000_003 * (seed + 1))]
        timed("samtools", "view", *share, "-o", bam, FOLDER / "pool.bam")
        timed("samtools", "index", bam)
    config = write_sheet_and_config(FOLDER, samples)
    # The files are of the same people, and are all to be analysed.
    settings = "people: {relatives: keep, max_contamination: 1}\n"
    config.write_text(config.read_text().replace("genes.gtf", "exons.bed") + settings)


def run():
    shutil.rmtree(FOLDER / "results", ignore_errors=True)
    return timed(READTREND, "run", FOLDER / "config.yaml").cpu


def inflating():
    """What no reader of these files can skip."""
    start = time.process_time()
    for bam in FOLDER.glob("bams/*.bam"):
        with bam.open("rb", buffering=1 << 17) as stream:
            sum(map(len, inflate(stream)))
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--people", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    if not (FOLDER / "config.yaml").exists():
        write_study(args.data.resolve(), args.people)
    run()  # May compile kernels, as is done once per install.
    seconds = least_of(
        args.rounds,
        readtrend=run,
        inflating=inflating,
        bcftools=lambda: timed("bash", "-c", CALL, cwd=FOLDER).cpu,
    )
    print_job_costs(FOLDER / "results")
    for name, each in seconds.items():
        print(f"{name:12}{each:6.2f} CPU s, 1/{seconds['bcftools'] / each:.1f} of bcftools' time")
