"""Time and memory of a large study, from simulated counts to the report.

    python benchmarks/scale.py run [--genes 20000] [--people 2000] [--titin]
    python benchmarks/scale.py plan [--genes 20000] [--people 10000]

`run` keeps the counts for the next time: 13 MB a person at 20,000 genes.
`plan` times a dry run in which every person has a counting job, as exomes do.
Further options go to Snakemake.
"""

import argparse
import os
import re
import shutil

from timing import READTREND, WORK, print_job_costs, timed

from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.genes import read_genes
from readtrend.simulate.exome import SimulatedExome
from readtrend.workflow.counting import BYTES_PER_BUNDLE

GENES_IN_TITIN = 62
"""As many simulated genes have the 108,000 coding bases of the largest human one."""
BGZF_END_BYTES = 28


def join_first_genes(gtf, names):
    """Make the genes into the transcripts of one."""
    pattern = rf'(gene_id|gene_name) "({"|".join(names)})"'
    gtf.write_text(re.sub(pattern, r'\1 "TITIN"', gtf.read_text()))


def inflate(bam):
    """Give a BAM file without reads the size of an exome's, by a hole that takes no disk."""
    before = bam.stat()
    if before.st_size < BYTES_PER_BUNDLE:
        end = bam.read_bytes()[-BGZF_END_BYTES:]
        with bam.open("r+b") as file:
            file.seek(BYTES_PER_BUNDLE)
            file.write(end)
        os.utime(bam, ns=(before.st_atime_ns, before.st_mtime_ns))


def time_run(args, options):
    exome = SimulatedExome(args.genes, args.people or 2000)
    folder = WORK / f"exome-{args.genes}x{len(exome.people)}{'-titin' * args.titin}"
    config = exome.write_study(folder)
    if args.titin:
        names = [gene.name for gene in exome.genome.genes[:GENES_IN_TITIN]]
        join_first_genes(folder / "genes.gtf", names)
    read_genes(load_config(config)).write_targets(folder / "targets.bed")
    exome.write_stores(folder, folder / "targets.bed")
    shutil.rmtree(folder / "results", ignore_errors=True)

    print(f"{folder.name}: {timed(READTREND, 'run', config, '--cores', '2', *options)}\n")
    print_job_costs(folder / "results")
    files = [path for path in (folder / "results").rglob("*") if path.is_file()]
    shards = [path for path in files if "shards" in path.parts]
    print(f"\n{len(files)} files; shards hold {sum(f.stat().st_size for f in shards) >> 20} MB")
    print(f"With nothing to do: {timed(READTREND, 'run', config, *options)}")


def time_plan(args, options):
    exome = SimulatedExome(args.genes, args.people or 10_000)
    folder = WORK / f"plan-{args.genes}x{len(exome.people)}"
    config = exome.write_study(folder, placeholders=True)
    for bam in folder.glob("bams/*.bam"):
        inflate(bam)
    shutil.rmtree(folder / "results", ignore_errors=True)
    print(f"{folder.name}: {timed(READTREND, 'run', config, '--dry-run', *options)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("what", choices=["run", "plan"])
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--people", type=int)
    parser.add_argument("--titin", action="store_true", help="include the largest human gene")
    args, options = parser.parse_known_args()
    {"run": time_run, "plan": time_plan}[args.what](args, options)
