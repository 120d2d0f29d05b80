"""Normalisation and consequences against bcftools, on real genes."""

import numpy as np
import pysam
import pysam.bcftools
import pytest
from gff3_files import write_gff3
from study_files import configure, rows, select, vcf

from readtrend.pipeline.genes import read_genes
from readtrend.variants.masks import UNCLEAR_ALLELE
from readtrend.variants.terms import CLASSES

SHEET = "id status bam\nA 1 a\nB 0 b\n"
GENES = ["NAA20", "CRNKL1", "C20orf26"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, shared_data):
    folder, data = tmp_path_factory.mktemp("effects"), shared_data / "1kg-chr20"
    lines = (data / "refFlat.chr20.txt").read_text().splitlines(keepends=True)
    genes = "".join(line for line in lines if line.split()[0] in GENES)
    settings = {"samples": SHEET, "genes": genes, "reference": data / "20.fa.gz"}
    return folder, settings, read_genes(configure(folder, **settings))


def both_ways(study, alleles):
    """Sites with consequences worked out here, and with those that bcftools csq gives."""
    folder, settings, model = study
    records = (f"20 {pos} . {ref} {alt} . . ." for pos, ref, alt in sorted(set(alleles)))
    text = vcf(*records, samples="", header=["##contig=<ID=20>"])
    ours = select(configure(folder, sites=text, **settings))
    write_gff3(model, folder / "genes.gff3")
    fasta = ["-f", str(settings["reference"])]
    (folder / "normal.vcf").write_text(pysam.bcftools.norm(*fasta, str(folder / "sites")))
    annotated = pysam.bcftools.csq(
        *fasta, "-l", "-g", f"{folder}/genes.gff3", f"{folder}/normal.vcf"
    )
    normal = [line.split("\t") for line in annotated.splitlines() if line[0] != "#"]
    assert set(rows(ours, "pos ref alt")) == {(int(c[1]), c[3], c[4]) for c in normal}
    bed = "".join(f"20\t{s}\t{e}\t{gene}\n" for gene, s, e in rows(model.regions, "gene start end"))
    theirs = select(configure(folder, sites=annotated, **settings | {"genes": bed}))
    ours, theirs = (sites[sites["excluded"] == ""] for sites in (ours, theirs))
    return ours.merge(theirs, on=["pos", "ref", "alt", "gene"], suffixes=("", "_csq"))


def positions(model):
    return [at for start, end in rows(model.regions, "start end") for at in range(start, end)]


def test_every_substitution_agrees_with_bcftools(study):
    with pysam.FastaFile(study[1]["reference"]) as fasta:
        bases = {at + 1: fasta.fetch("20", at, at + 1).upper() for at in positions(study[2])}
    sites = both_ways(
        study, [(p, ref, alt) for p, ref in bases.items() for alt in "ACGT" if alt != ref]
    )
    assert len(sites) == 3 * len(bases)
    assert sites["consequence"].nunique() == 8
    differing = sites[sites["consequence"] != sites["consequence_csq"]]
    assert rows(differing, "pos ref alt consequence consequence_csq") == []


def test_indels_agree_with_bcftools(study):
    rng, alleles = np.random.default_rng(1), []
    with pysam.FastaFile(study[1]["reference"]) as fasta:
        for at in rng.choice(positions(study[2]), 1000).tolist():
            bases = fasta.fetch("20", at, at + rng.integers(2, 8)).upper()
            inserted = bases[0] + "".join(rng.choice(list("ACGT"), len(bases) - 1))
            alleles += [(at + 1, bases, bases[0]), (at + 1, bases[0], inserted)]
    sites = both_ways(study, alleles)
    # Its entries for splice sites name no allele, and may have been copied from one to the other.
    told = sites["barred_csq"] != UNCLEAR_ALLELE
    assert told.mean() > 0.98
    sites = sites[told]
    is_lof = sites[["consequence", "consequence_csq"]].isin(CLASSES["lof"])
    differing = sites[is_lof["consequence"] != is_lof["consequence_csq"]]
    # bcftools judges an indel only where it is written; placed otherwise, a few spare the site.
    assert len(differing) < 0.01 * len(sites)
    assert not differing["consequence"].isin(CLASSES["lof"]).any()


@pytest.mark.parametrize(
    ("allele", "term"),
    [
        ("20 AG A", "frameshift_variant"),  # the acceptor's G, or equally the exon's first base
        ("19 CA C", "splice_acceptor_variant"),
        ("9 C CGTA", "intron_variant"),  # repeats the donor, which stays whole
        ("10 G GC", "splice_donor_variant"),
        ("6 G GTAA", "stop_gained"),
        ("7 CCC AAA", "missense_variant"),
    ],
)
def test_indels_at_the_edges_of_an_intron(tmp_path, allele, term):
    pos, ref, alt = allele.split()
    sites = select(
        configure(
            tmp_path,
            reference=">1\n" + "CCC" + "ATGCCC" + "GTATTTTTTCAG" + "GCATAA" + "CCC\n",
            genes="G\tT\t1\t+\t0\t30\t3\t27\t2\t0,21,\t9,30,\n",
            allele_depths=vcf(f"1 {pos} . {ref} {alt} . . . AD 1,1 1,1 1,1"),
        )
    )
    assert list(sites["consequence"]) == [term]
