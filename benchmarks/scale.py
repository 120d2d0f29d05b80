"""Time and memory of a large study, from simulated counts to the report.

    python benchmarks/scale.py run [--genes 20000] [--people 2000] [--titin]
    python benchmarks/scale.py growth [--genes 300] [--people 100000]

`run` keeps the counts for the next time: 14 MB a person at 20,000 genes.
`growth` runs a fifth of the people and then all, in whom rare sites keep growing in number. It
needs 30 GB of disk. Further options go to Snakemake.
"""

import argparse
import re
import shutil
import time
from collections import deque
from itertools import chain

import numpy as np
from timing import READTREND, WORK, compile_kernels, print_job_costs, timed

from readtrend.counts.container import COLUMNS, read_rows
from readtrend.counts.store import Stores
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.genes import read_genes
from readtrend.simulate.exome import SimulatedExome
from readtrend.simulate.population import Population, draw_population

GENES_IN_TITIN = 62
"""As many simulated genes have the 108,000 coding bases of the largest human one."""


def join_first_genes(gtf, names):
    """Make the genes into the transcripts of one."""
    pattern = rf'(gene_id|gene_name) "({"|".join(names)})"'
    gtf.write_text(re.sub(pattern, r'\1 "TITIN"', gtf.read_text()))


def add_rarer_sites(exome):
    """About one base in ten then varies among 20,000 people, and one in five among 100,000."""
    rng = np.random.default_rng(2)
    for contig, usual in exome.populations.items():
        rarer = [draw_population(exome.genome, contig, rng) for _ in range(3)]
        parts = [[column[::2] for column in usual], *([*p[:2], p.frequency / 100] for p in rarer)]
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        distinct = np.unique(columns[0], return_index=True)[1]
        exome.populations[contig] = Population(*(column[distinct] for column in columns))


def write_counts(exome, config):
    targets = config.with_name("targets.bed")
    read_genes(load_config(config)).write_targets(targets)
    return exome.write_stores(config.parent, targets)


def time_from_counts(config, options):
    results = config.with_name("results")
    shutil.rmtree(results, ignore_errors=True)
    seconds = timed(READTREND, "run", config, "--cores", "2", *options)
    print(f"{config.parent.name}: {seconds}\n")
    print_job_costs(results)
    files = [path for path in results.rglob("*") if path.is_file()]
    shards = [path for path in files if "shards" in path.parts]
    sites = len((results / "variants.tsv").read_bytes().splitlines()) - 1
    print(f"\n{sites:,} sites; shards hold {sum(f.stat().st_size for f in shards) >> 20} MB")
    print(f"With nothing to do: {timed(READTREND, 'run', config, *options)}", flush=True)
    return seconds.cpu


def time_run(args, options):
    exome = SimulatedExome(args.genes or 20_000, args.people or 2000)
    name = f"exome-{len(exome.genome.genes)}x{len(exome.people)}{'-titin' * args.titin}"
    config = exome.write_study(WORK / name)
    if args.titin:
        names = [gene.name for gene in exome.genome.genes[:GENES_IN_TITIN]]
        join_first_genes(config.with_name("genes.gtf"), names)
    stores = write_counts(exome, config)
    time_from_counts(config, options)
    time_floor(stores)


def time_floor(paths):
    """Discovery has to read everybody's alleles before assembly can read all their counts."""
    stores = Stores(paths)
    blocks = range(len(stores.layout))

    def decompressed(person):
        for columns in ["cells"], COLUMNS[COLUMNS.index("depth_steps") :]:
            yield from read_rows(paths[person], blocks, *columns)

    def unpacked(person):
        yield from chain(stores.cells(person, blocks), stores.counts(person, blocks))

    for read in decompressed, unpacked:
        list(read(0))  # Loads the kernels.
        start = time.process_time()
        for person in range(len(paths)):
            deque(read(person), maxlen=0)
        print(f"The stores only verified and {read.__name__}: {time.process_time() - start:.1f} s")


def time_growth(args, options):
    exome = SimulatedExome(args.genes or 300, args.people or 100_000)
    add_rarer_sites(exome)
    config = exome.write_study(WORK / f"growth-{len(exome.genome.genes)}x{len(exome.people)}")
    write_counts(exome, config)
    header, *rows = config.with_name("samples.tsv").read_text().splitlines(keepends=True)
    config.with_name("fifth.tsv").write_text("".join([header, *rows[::5]]))
    fifth, whole = (
        time_from_counts(config, [*options, "--config", f"samples={sheet}"])
        for sheet in ("fifth.tsv", "samples.tsv")
    )
    print(f"Five times the people take {whole / fifth:.2f} times the CPU time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("what", choices=["run", "growth"])
    parser.add_argument("--genes", type=int)
    parser.add_argument("--people", type=int)
    parser.add_argument("--titin", action="store_true", help="include the largest human gene")
    args, options = parser.parse_known_args()
    compile_kernels()
    {"run": time_run, "growth": time_growth}[args.what](args, options)
