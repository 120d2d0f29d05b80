"""Arms from different aligners, which do not see long and complex changes alike."""

import json

import pysam
import pytest
from workflow_runs import read_rows

from readtrend.counts.aligners import named_in
from readtrend.counts.gather import mixed_aligners

BWA_MEM = "ID:bwa\tPN:bwa\tVN:0.7.17-r1188\tCL:bwa mem -t 8 ref.fa 1.fq 2.fq"
BWA_ALN = "ID:bwa\tPN:bwa\tVN:0.7.17-r1188\tCL:bwa sampe ref.fa 1.sai 2.sai 1.fq 2.fq"
BOWTIE = "ID:bowtie2\tPN:bowtie2\tVN:2.5.0\tCL:/opt/bwa/bowtie2-align-s -x ref"
# Bases after the first exon's start: bases deleted.
CHANGES = {3: 1, 22: 4, 44: 15, 64: 0, 76: 0, 94: 2, 100: 1}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (BWA_MEM, {"bwa mem"}),
        ("ID:bwa-mem2\tPN:bwa-mem2\tVN:2.2.1", {"bwa mem"}),
        ("ID:bwamem.3\tPN:bwamem\tVN:0.7.7-r441", {"bwa mem"}),
        (BWA_ALN, {"bwa aln"}),
        ("ID:bwa\tVN:0.5.5", {"bwa aln"}),
        (BOWTIE, {"bowtie2"}),
        ("ID: DRAGEN SW build\tVN: 05.021", {"dragen"}),
        ("ID:MosaikAligner\tVN:2.2.3", {"mosaik"}),
        ("ID:samtools\tPN:samtools\tCL:samtools sort bwa.bam", set()),
        ("ID:restart\tPN:snapshot", set()),
    ],
)
def test_an_aligner_is_known_by_its_program_line(line, expected):
    assert named_in(f"@HD\tVN:1.6\n@PG\t{line}\n") == expected


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([[], []], {}),
        ([["star"]], {}),
        ([["star"], ["bwa mem", "star"]], {"bwa mem": 4, "star": 2}),
    ],
)
def test_it_takes_two_people_of_another_aligner(tmp_path, others, expected):
    entries = {n: {"aligners": own} for n, own in enumerate([["bwa mem"]] * 3 + others)}
    (tmp_path / "manifest").write_text(json.dumps(entries))
    assert mixed_aligners(tmp_path / "manifest") == expected


def left_out(finished, folder, of_controls, **settings):
    """The CHANGES that are left out if the cases are from bwa mem."""
    study = finished.copy(folder, results=False)
    for row in study.sheet():
        path, line = folder / row["alignment"], BWA_MEM if row["status"] == "case" else of_controls
        with pysam.AlignmentFile(path) as old:
            header, reads = f"{old.header}@PG\t{line}\n", list(old)
        with pysam.AlignmentFile(path, "wb", header=pysam.AlignmentHeader.from_text(header)) as new:
            for read in reads:
                new.write(read)
        pysam.index(str(path))
    rows = (line.split("\t") for line in (folder / "genes.gtf").read_text().splitlines())
    chrom, start = next((row[0], int(row[3])) for row in rows if row[2:3] == ["CDS"])
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    with pysam.FastaFile(folder / "genome.fa") as genome:
        for place, deleted in CHANGES.items():
            ref = genome.fetch(chrom, start + place - 1, start + place + deleted)
            alt = ref[0] if deleted else "AC"[ref == "A"]
            lines.append(f"{chrom}\t{start + place}\tat{place}\t{ref}\t{alt}\t.\t.\t.")
    (folder / "sites.vcf").write_text("\n".join(lines) + "\n")
    study.configure(sites="sites.vcf", **settings)
    variants = read_rows(study.run().results / "variants.tsv")
    assert len(variants) == len(CHANGES)
    return {int(row["id"][2:]) for row in variants if "see differently" in row["excluded"]}


@pytest.mark.parametrize(
    ("of_controls", "expected"),
    [(BWA_MEM, set()), (BOWTIE, {44, 64, 94, 100}), (BWA_ALN, {22, 44, 64, 94, 100})],
)
def test_what_the_aligners_see_differently_is_left_out(finished, tmp_path, of_controls, expected):
    assert left_out(finished, tmp_path / "study", of_controls) == expected


def test_the_user_may_vouch_for_the_aligners(finished, tmp_path):
    assert not left_out(finished, tmp_path / "study", BOWTIE, reads={"check_aligners": False})
