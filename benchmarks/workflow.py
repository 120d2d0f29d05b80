"""CPU seconds from deep BAM files to the report, beside calling genotypes with bcftools.

    python benchmarks/workflow.py [--people 16] [--genes 1000]

Both get the same targets and read filters, and start-up is included. 1,000 genes are 1.75 Mb.
"""

import argparse
import shutil

from timing import READTREND, WORK, compile_kernels, print_job_costs, timed

from readtrend.simulate.deep import write_deep_study

CALL = """
set -o pipefail
bcftools mpileup -B -d 1000000 -q 20 -Q 20 -a AD -f genome.fa -T exons.bed -Ou bams/*.bam |
    bcftools call -mv -Ob -o calls.bcf
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=16)
    parser.add_argument("--genes", type=int, default=1000)
    args = parser.parse_args()
    folder = WORK / f"deep-{args.genes}x{args.people}"
    config = write_deep_study(folder, args.people, args.genes)
    compile_kernels()

    shutil.rmtree(folder / "results", ignore_errors=True)
    own = timed(READTREND, "run", config)
    print_job_costs(folder / "results")
    print(f"\nreadtrend run: {own}", flush=True)
    peer = timed("bash", "-c", CALL, cwd=folder)
    print(f"bcftools mpileup and call: {peer}; {peer.cpu / own.cpu:.1f} times the CPU")
    print(f"With nothing to do: {timed(READTREND, 'run', config)}")
    print(f"readtrend --help: {timed(READTREND, '--help')}")


if __name__ == "__main__":
    main()
