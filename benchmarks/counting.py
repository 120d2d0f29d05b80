"""CPU seconds to count every target base of a 50x exome-like file, beside bcftools and samtools.

    python benchmarks/counting.py [--genes 6000]

Each tool runs as a process of its own, so start-up is included. 6,000 genes are 10.6 Mb.
"""

import argparse
import sys

from timing import WORK, timed

from readtrend.simulate.deep import write_deep_study

EXOME_BASES = 35e6
PANEL_EXONS = 200
# As in the workflow's job, which spares the garbage collector what it imported.
COUNT = """
import gc, sys
from pathlib import Path
from readtrend.counts.count import count_person
from readtrend.counts.header import Filters
from readtrend.counts.layout import read_layout
gc.freeze()
alignment, reference, bed, store = map(Path, sys.argv[1:])
count_person("person", [alignment], reference, read_layout(bed), Filters(), store)
gc.freeze()
"""


def cpu_seconds(command, directory):
    return timed(*command, cwd=directory).cpu


def commands(alignment, bed, by_index):
    filters = "-B -d 1000000 -q 20 -Q 20 -f genome.fa"
    regions = "-R" if by_index else "-T"
    return [
        [sys.executable, "-c", COUNT, alignment, "genome.fa", bed, f"{bed}.arrow"],
        f"bcftools mpileup {filters} -a AD -Ou -o /dev/null {regions} {bed} {alignment}".split(),
        f"samtools mpileup {filters} -o /dev/null -l {bed} {alignment}".split(),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=6000)
    genes = parser.parse_args().genes
    work = WORK / f"counting-{genes}"
    write_deep_study(work, people=1, genes=genes)
    bam, cram = "bams/case1.bam", "case1.cram"
    if not (work / f"{cram}.crai").exists():
        cpu_seconds(f"samtools view -C -T genome.fa --write-index -o {cram} {bam}".split(), work)
    exons = [line.split("\t")[:3] for line in (work / "exons.bed").read_text().splitlines()]
    panel = [exon for number, exon in enumerate(exons) if number % (len(exons) // 20) < 10][
        :PANEL_EXONS
    ]
    for bed, rows in {"all.bed": exons, "panel.bed": panel, "one.bed": exons[:1]}.items():
        (work / bed).write_text("".join("\t".join(row) + "\n" for row in rows))
    # The first round compiles the kernels.
    start_up = min(cpu_seconds(commands(bam, "one.bed", True)[0], work) for _ in range(2))

    bases = sum(int(end) - int(start) for _, start, end in exons)
    print(f"{bases / 1e6:.1f} Mb of targets in {(work / bam).stat().st_size / 1e6:.0f} MB of BAM\n")
    print("| input | readtrend | bcftools mpileup | samtools mpileup |\n|---|---|---|---|")
    for label, alignment, bed in [
        ("BAM", bam, "all.bed"),
        ("CRAM", cram, "all.bed"),
        (f"BAM, {PANEL_EXONS} exons", bam, "panel.bed"),
        (f"CRAM, {PANEL_EXONS} exons", cram, "panel.bed"),
    ]:
        own, *peers = (cpu_seconds(c, work) for c in commands(alignment, bed, bed != "all.bed"))
        print(f"| {label} | {own:.2f} |", *(f"{peer:.2f} ({peer / own:.1f}x) |" for peer in peers))
    size = (work / "all.bed.arrow").stat().st_size
    print(f"\nOf readtrend's time, {start_up:.2f} s is start-up")
    print(f"Store: {size / bases * EXOME_BASES / 1e6:.0f} MB for an exome of 35 Mb")


if __name__ == "__main__":
    main()
