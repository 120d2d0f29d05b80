"""Time consequences, annotation files and masks on the real genes of chromosome 20.

    python benchmarks/masks.py [--sites 200000]

The sites are drawn from the coding bases; a twentieth are indels. Beside each step, bcftools does
the nearest thing on the same files. Imports are not timed.
"""

import argparse
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from timing import WORK, timed

from readtrend.pipeline.annotate_sites import annotate_table
from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.masks import study_masks
from readtrend.pipeline.select_sites import by_gene, site_table
from readtrend.variants.alleles import ALLELE, normalise

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
from gff3_files import write_gff3  # noqa: E402

DATA = ROOT.parent / "shared" / "data" / "1kg-chr20"
HEADER = "##fileformat=VCFv4.2\n##contig=<ID=20,length=63025520>\n"
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
KEYS = "Allele|Consequence|SYMBOL|Feature|BIOTYPE|HGVSp|" + "other|" * 38 + "LoF"
DAMAGING = {
    "frequency": "gnomad.AF",
    "max_maf": [0.01, 0.001],
    "any_of": [
        {"consequences": ["lof"], "where": {"LoF": "HC"}},
        {"consequences": ["missense"], "score": "revel.REVEL", "min_score": 0.5},
    ],
}


def draw_alleles(places, genome, n, rng):
    alleles = set()
    for at, kind, shift in zip(
        rng.choice(places, n).tolist(), rng.random(n), rng.random(n), strict=True
    ):
        ref = genome[at]
        alt = "ACGT".replace(ref, "")[int(3 * shift)]
        if kind < 0.05:
            ref, alt = (genome[at : at + 2 + int(5 * shift)], ref)[:: 1 if kind < 0.03 else -1]
        alleles.add(("20", *normalise(at + 1, ref, alt, lambda a, b: genome[a:b])))
    return pd.DataFrame(sorted(alleles), columns=list(ALLELE))


def write_vcf(path, alleles, infos, header=""):
    with pysam.BGZFile(str(path), "wb") as file:
        file.write((HEADER + header + COLUMNS).encode())
        for (_, pos, ref, alt), info in zip(alleles[list(ALLELE)].to_numpy(), infos, strict=True):
            file.write(f"20\t{pos}\t.\t{ref}\t{alt}\t.\t.\t{info}\n".encode())
    pysam.tabix_index(str(path), preset="vcf", force=True)


def write_gnomad(path, alleles, rng):
    """Records of 3 kB, with 150 counts and six transcripts each."""
    counts = [f"AC_group{n}" for n in range(150)]
    header = "".join(f"##INFO=<ID={name},Number=A,Type=Float>\n" for name in ["AF", *counts])
    header += f'##INFO=<ID=vep,Number=.,Type=String,Description="Format: {KEYS}">\n'
    rest = ";".join(f"{name}={n}" for n, name in enumerate(counts))

    def info(ref, alt, gene):
        spelled = alt if len(ref) == len(alt) else alt[1:] or "-"
        entry = f"{spelled}|stop_gained|{gene}|ENST{{}}|protein_coding|p.Arg1Ter|{'12|' * 38}HC"
        return f"AF={rng.random() ** 8:.5e};{rest};vep={','.join(map(entry.format, range(6)))}"

    write_vcf(path, alleles, map(info, alleles["ref"], alleles["alt"], alleles["gene"]), header)


def write_revel(path, places, genome):
    """Every possible substitution, zipped."""
    lines = (
        f"20,{at + 1},{at + 9},{genome[at]},{alt},A,V,0.{at % 997:03},ENST00000417324\n"
        for at in places.tolist()
        for alt in "ACGT".replace(genome[at], "")
    )
    text = "chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL,Ensembl_transcriptid\n"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("revel", text + "".join(lines))


def step(name, function, *arguments, beside=()):
    start = time.process_time()
    result = function(*arguments)
    seconds = time.process_time() - start
    peer = f"{timed('bcftools', *beside, '-Ou', '-o', '/dev/null').cpu:.1f}" if beside else ""
    print(f"| {name} | {seconds:.1f} | {peer} |", flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=200_000)
    n_sites, rng = parser.parse_args().sites, np.random.default_rng(1)
    work = WORK / f"masks-{n_sites}"
    work.mkdir(parents=True, exist_ok=True)
    fasta, gff3, listed = DATA / "20.fa.gz", work / "genes.gff3", work / "sites.vcf.gz"
    files = {"gnomad": work / "gnomad.vcf.gz", "revel": work / "revel.zip"}
    given = {"samples": "unused", "genes": DATA / "refFlat.chr20.txt", "reference": fasta}
    plain, paper = Config(**given), Config(**given, annotations=files, masks={"m": DAMAGING})
    model, genome = read_genes(plain), pysam.FastaFile(fasta).fetch("20").upper()
    places = np.unique(np.concatenate([*map(np.arange, model.regions.start, model.regions.end)]))
    alleles = draw_alleles(places, genome, n_sites, rng)
    if not files["revel"].exists():
        write_gff3(model, gff3)
        write_vcf(listed, alleles, ["."] * len(alleles))
        known = pd.concat([alleles[::2], draw_alleles(places, genome, n_sites // 2, rng)])
        known = by_gene(known.drop_duplicates(), model).drop_duplicates("row")
        write_gnomad(files["gnomad"], known.sort_values("pos"), rng)
        write_revel(files["revel"], places, genome)

    def select():
        return site_table(
            by_gene(alleles.assign(id="", excluded="", listed_row=-1), model), model, True
        )

    def annotate(config, found):
        sources = Sources(config, model)
        return annotate_table(sites, sources, study_masks(sources, 1000), None, found, {})

    print(f"| {len(alleles):,} alleles | CPU s | bcftools |\n|---|---|---|")
    sites = step("Sort them into genes", select)
    csq = "csq", "-l", "-f", fasta, "-g", gff3, listed
    step("Consequences and the default masks", annotate, plain, [], beside=csq)
    transfer = "annotate", "-a", files["gnomad"], "-c", "INFO/AF,INFO/vep", listed
    sources = Sources(paper, model)
    look_up, fields = sources.look_up, sources.fields.values()
    title = f"Look up a score in a zipped table of {3 * len(places):,} rows"
    found = [
        step("Look up AF and LoF in an indexed VCF", look_up, 0, fields, sites, beside=transfer),
        step(title, look_up, 1, fields, sites),
    ]
    step("Consequences and the mask of both files", annotate, paper, found)


if __name__ == "__main__":
    main()
