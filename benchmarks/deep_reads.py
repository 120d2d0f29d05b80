"""The carriers that readtrend finds in real reads, beside the calls of bcftools and a truth set.

    python benchmarks/deep_reads.py DATA

DATA has the folders deep-chr20 (Genome in a Bottle's NA12878 and HG002) and 1kg-chr20 (people of
the 1000 Genomes Project). A carrier is somebody more likely than not to have the allele.
"""

import argparse
import subprocess
from pathlib import Path

import pandas as pd
import pysam
from timing import WORK
from workflow_run import run_workflow

REGIONS = [(10_000_000, 10_100_000), (18_790_000, 18_850_000), (44_890_000, 44_965_000)]
WINDOW = 5000
ALL = {"all": {"max_maf": 0.5}}
CALL = """
set -o pipefail
bcftools mpileup -Ou -f {reference} -t {region} {bam} | bcftools call -mv -Ou |
    bcftools view -i 'QUAL>=30' -Ou | bcftools norm -f {reference} -m- -o {output}
"""


def carrier_probabilities(folder, sheet, **config):
    """A column for each person, and a row for each position, REF and ALT."""
    folder.mkdir(parents=True, exist_ok=True)
    sheet.to_csv(folder / "samples.csv", index=False)
    run_workflow(folder, samples="samples.csv", export_vcf=True, **config)
    with pysam.VariantFile(str(folder / "results" / "posteriors.vcf.gz")) as vcf:
        rows = {
            (site.pos, *site.alleles): {
                name: 1 - (1 if own["GP"][0] is None else own["GP"][0])
                for name, own in site.samples.items()
            }
            for site in vcf
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def genotypes(path):
    """The copies of each allele that a VCF's one person has."""
    with pysam.VariantFile(str(path)) as vcf:
        found = {(site.pos, *site.alleles): site.samples[0]["GT"].count(1) for site in vcf}
    return {allele: copies for allele, copies in found.items() if copies}


def called(bam, reference, folder):
    """By bcftools at its default settings, with QUAL of 30 or more."""
    output, renamed = folder / f"{bam.stem}.vcf", folder / bam.name
    if not output.exists():
        rename = f"samtools view -h {bam} | sed 's/chr20/20/g' | samtools view -bo {renamed}"
        region = ",".join(f"20:{start + 1}-{end}" for start, end in REGIONS)
        call = CALL.format(reference=reference, region=region, bam=renamed, output=output)
        subprocess.run(["bash", "-c", f"{rename}\n{call}"], check=True, capture_output=True)
    return genotypes(output)


def deep_people(data, reference):
    folder, bams = WORK / "deep-reads", sorted(data.glob("deep-chr20/[HN]*.bam"))
    folder.mkdir(parents=True, exist_ok=True)
    windows = (at for start, end in REGIONS for at in range(start, end, WINDOW))
    (folder / "windows.bed").write_text("".join(f"20\t{a}\t{a + WINDOW}\tw{a}\n" for a in windows))
    sheet = pd.DataFrame({"sample": [bam.name.split(".")[0] for bam in bams], "alignment": bams})
    sheet["status"] = sheet["sample"].map({"NA12878": "case", "HG002": "control"})
    carrier = carrier_probabilities(
        folder, sheet, genes="windows.bed", reference=str(reference), masks=ALL
    )
    calls = {bam: called(bam, reference, folder) for bam in bams}

    source, normalised = data / "deep-chr20" / "NA12878.truth.vcf.gz", folder / "truth.vcf"
    norm = ["bcftools", "norm", "-m-", "-f", reference, "-o", normalised, source]
    subprocess.run(norm, check=True, capture_output=True)
    truth, (_, end) = set(genotypes(normalised)), REGIONS[0]
    print(f"| NA12878 | of the truth set's {len(truth)} | not in it |\n|---|---|---|")
    own = carrier.loc[[position <= end for position, *_ in carrier.index], "NA12878"]
    finds = {f"readtrend, over {p}": set(own.index[own > p]) for p in (0.5, 0.9)}
    for name, found in (finds | {"bcftools call": set(calls[bams[-1]])}).items():
        print(f"| {name} | {len(found & truth)} | {len(found - truth)} |")

    kept = pd.Series(
        {
            (person, "indels" if len(ref) != len(alt) else "substitutions", position, ref, alt): (
                carrier[person].get((position, ref, alt), 0) > 0.5
            )
            for bam, person in zip(bams, sheet["sample"], strict=True)
            for (position, ref, alt), copies in calls[bam].items()
            if copies == 1
        }
    )
    print(f"\nOf bcftools' {len(kept)} heterozygotes, {kept.mean():.1%} are carriers")
    print(kept.groupby(level=[0, 1]).agg(["sum", "size"]))


def frameshifts_of_454(data, reference):
    """NA12249's 454 file alone, against one other person's Illumina file."""
    bams = data / "1kg-chr20" / "bams"
    files = {"NA12249": bams / "NA12249.LS454.bam", "NA06984": bams / "NA06984.ILLUMINA.bam"}
    sheet = pd.DataFrame({"sample": [*files], "status": [1, 0], "alignment": [*files.values()]})
    folder, genes = WORK / "454-reads", data / "1kg-chr20" / "refFlat.chr20.txt"
    carrier = carrier_probabilities(
        folder, sheet, genes=str(genes), reference=str(reference), masks=ALL
    )
    indel = [len(ref) != len(alt) for _, ref, alt in carrier.index]
    print("\nNA12249's chance of carrying each coding indel that is a site:")
    print(carrier.loc[indel, "NA12249"].round(2).to_string() if any(indel) else "There is none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    for measure in deep_people, frameshifts_of_454:
        measure(data, data / "1kg-chr20" / "20.fa.gz")
