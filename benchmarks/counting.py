"""CPU seconds to count every target base of a 50x exome-like file, beside decoding it with htslib.

    python benchmarks/counting.py [--genes 6000] [--rounds 3] [--pileups]

Each tool runs as a process of its own, so start-up is included. 6,000 genes are 10.6 Mb. The floor
counts and stores nothing. It starts Python with numba, pysam and pyarrow, and takes the records
from libdeflate or, for CRAM, through a pipe from the htslib inside pysam. `libraries` is
that start alone, which samtools is spared.
`--pileups` also times bcftools and samtools mpileup, with the same filters.
"""

import argparse
import sys

from timing import WORK, least_of, timed

from readtrend.simulate.deep import write_deep_study

EXOME_BASES = 35e6
# As in the workflow's job, which is given the reference's checksums and spares the garbage
# collector what it imported.
COUNT = """
import gc, sys
gc.disable()
from pathlib import Path
from readtrend.compiled import start_numba
from readtrend.counts.count import count_person
from readtrend.counts.header import Filters
from readtrend.counts.layout import read_layout
start_numba()
gc.freeze()
gc.enable()
alignment, reference, bed, store = map(Path, sys.argv[1:])
count_person("person", [alignment], reference, read_layout(bed), Filters(), store, {"": ""})
gc.freeze()
"""
FLOOR = """
import gc, subprocess, sys
gc.disable()
import pyarrow, pysam
from readtrend.compiled import start_numba
from readtrend.counts.bgzf import inflate
start_numba()
gc.freeze()
if sys.argv[-1].endswith(".bam"):
    sum(map(len, inflate(open(sys.argv[-1], "rb", buffering=1 << 17))))
elif sys.argv[-1].endswith(".cram"):
    view = "import pysam, sys; pysam.view('-uo', '/dev/fd/1', *sys.argv[1:], catch_stdout=False)"
    command = sys.executable, "-c", view, "-M", "-L", "all.bed", *sys.argv[1:]
    memory = {"MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=memory, pipesize=1 << 20) as child:
        assert sum(map(len, inflate(child.stdout)))
"""
FILTERS = "-B -d 1000000 -q 20 -Q 20 -f genome.fa"
# Without these, `samtools view -c` would skip a CRAM's bases and qualities.
ALL_BUT_TAGS = "--input-fmt-option required_fields=0x7FF --input-fmt-option decode_md=0"
PILEUPS = {
    "bcftools mpileup": f"bcftools mpileup {FILTERS} -a AD -Ou -o /dev/null -T all.bed",
    "samtools mpileup": f"samtools mpileup {FILTERS} -o /dev/null -l all.bed",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=6000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pileups", action="store_true")
    args = parser.parse_args()
    work = WORK / f"counting-{args.genes}"
    write_deep_study(work, people=1, genes=args.genes)
    bam, cram = "bams/case1.bam", "case1.cram"
    if not (work / f"{cram}.crai").exists():
        timed(*f"samtools view -C -T genome.fa --write-index -o {cram} {bam}".split(), cwd=work)
    exons = [line.split("\t")[:3] for line in (work / "exons.bed").read_text().splitlines()]
    for bed, rows in {"all.bed": exons, "one.bed": exons[:1]}.items():
        (work / bed).write_text("".join("\t".join(row) + "\n" for row in rows))

    def cpu(*command):
        return lambda: timed(*command, cwd=work).cpu

    def counting(alignment, bed):
        return cpu(sys.executable, "-c", COUNT, alignment, "genome.fa", bed, f"{bed}.counts")

    counting(bam, "one.bed")()  # Compiles the kernels.
    bases = sum(int(end) - int(start) for _, start, end in exons)
    print(f"{bases / 1e6:.1f} Mb of targets in {(work / bam).stat().st_size / 1e6:.0f} MB of BAM")
    for alignment, options in (bam, []), (cram, f"-T genome.fa {ALL_BUT_TAGS}".split()):
        seconds = least_of(
            args.rounds,
            decoding=cpu("samtools", "view", "-c", *options, alignment),
            readtrend=counting(alignment, "all.bed"),
            floor=cpu(sys.executable, "-c", FLOOR, *options, alignment),
            libraries=cpu(sys.executable, "-c", FLOOR),
        )
        seconds["readtrend less libraries"] = seconds["readtrend"] - seconds["libraries"]
        for name, command in PILEUPS.items() if args.pileups else ():
            seconds[name] = cpu(*command.split(), alignment)()
        print(f"\n{alignment}")
        for name, each in seconds.items():
            print(f"{name:26}{each:6.2f} CPU s{each / seconds['decoding']:6.2f} times decoding")
    size = (work / "all.bed.counts").stat().st_size
    print(f"\nStore: {size / bases * EXOME_BASES / 1e6:.0f} MB for an exome of 35 Mb")


if __name__ == "__main__":
    main()
