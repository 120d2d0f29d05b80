import gzip

import pytest
from study_files import configure, rows, select, vcf

from readtrend.pipeline.annotation_sources import Sources
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.masks import study_masks

READS = "AD 1,1,1 1,1,1 1,1,1"
TWO_GENES = "1\t0\t100\tA\n1\t0\t100\tENSG2.4\n"
LAYOUTS = {
    "CSQ": "Consequence annotations. Format: Allele|Consequence|SYMBOL|Gene|BIOTYPE|CADD",
    "ANN": "Functional annotations: 'Allele | Annotation | Gene_Name | Gene_ID'",
    "BCSQ": "Format: Consequence|gene|transcript|biotype|strand|amino_acid_change|dna_change",
}


def info_line(name, number=".", description=""):
    return f'##INFO=<ID={name},Number={number},Type=String,Description="{description}">'


def members(sites):
    """The positions and alternates in each mask."""
    return {
        column[5:]: [f"{pos}{alt}" for pos, alt in rows(sites[sites[column].notna()], "pos alt")]
        for column in sites.filter(like="mask:")
    }


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (
            "CSQ",
            "-|frameshift_variant|A||protein_coding,TT|intron_variant|A||protein_coding,"
            "TT|splice_donor_variant|A||retained_intron,-|intron_variant||ENSG2,"
            "TT|splice_region_variant&stop_gained||ENSG2",
        ),
        (
            "ANN",
            "C|intron_variant|A|,C|frameshift_variant|A|,CTT|intron_variant|A|,"
            "C|intron_variant|B|ENSG2,CTT|stop_gained|B|ENSG2",
        ),
        (
            "BCSQ",
            "intron|A,frameshift|A|||+||5CT>C,intron|ENSG2,*stop_gained|ENSG2|||+||5CT>CTT,@3",
        ),
    ],
)
def test_annotations_go_to_their_own_gene_and_allele(tmp_path, field, value):
    header = [info_line(field, description=LAYOUTS[field])]
    text = vcf(f"1 5 . CT C,CTT . . {field}={value} {READS}", header=header)
    sites = select(configure(tmp_path, genes=TWO_GENES, allele_depths=text))
    intron = "" if field == "BCSQ" else "intron_variant"  # bcftools does not say whose it is
    assert sorted(rows(sites, "gene alt consequence")) == [
        ("A", "C", "frameshift_variant"),
        ("A", "CT", intron),
        ("ENSG2.4", "C", intron),
        ("ENSG2.4", "CT", "stop_gained"),
    ]
    assert members(sites) == {"lof": ["5C", "5CT"], "lof_missense": ["5C", "5CT"], "synonymous": []}
    assert list(members(select(configure(tmp_path, allele_depths=text)))) == ["rare"]


def test_frequencies_scores_and_terms(tmp_path):
    csq = "CSQ=C|missense_variant|G|||25,T|splice_region_variant&synonymous_variant|G|||3"
    text = vcf(
        f"1 5 . A C,T . . POP=1e-4,0.2;REVEL=0,.,0.7&0.1;{csq} {READS}",
        f"1 6 . A C,T . . XPOP=0.3,0.3;POP=.,0.999 {READS}",
        header=[
            info_line("CSQ", ".", LAYOUTS["CSQ"]),
            info_line("POP", "A"),
            info_line("REVEL", "R"),
        ],
    )
    masks = {
        "absent": {"frequency": "POP", "max_maf": 0.01},
        "cadd": {"score": "CADD", "min_score": 25, "max_maf": 0.02},
        "revel": {"score": "REVEL", "min_score": 0.5, "max_score": 0.8},
        "=edge": {"consequences": ["splice_region_variant"]},
    }
    sites = select(configure(tmp_path, allele_depths=text, masks=masks))
    assert members(sites) == {
        "absent": ["5C", "6C", "6T"],
        "cadd": ["5C"],
        "revel": ["5T"],
        "=edge": ["5T"],
    }
    assert sites.filter(like="mask:").max().tolist() == [0.5, 0.02, 1 / 6, 1 / 6]


def test_default_frequency_follows_the_size_of_the_study(tmp_path):
    config = configure(tmp_path)
    caps = [
        study_masks(Sources(config, read_genes(config)), n)["rare"].facts().max_maf
        for n in (2, 249, 250)
    ]
    assert caps == [0.25, 0.05, 0.01]


@pytest.mark.parametrize(
    ("name", "field", "chrom", "gene"),
    [("vep-csq-no-ad-chr15", "CSQ", "15", "SLC24A5"), ("mouse-snpeff-ann", "ANN", "1", "Xkr4")],
)
def test_real_annotations(tmp_path, shared_data, name, field, chrom, gene):
    lines = (
        gzip.decompress((shared_data / "vcf" / f"{name}.vcf.gz").read_bytes()).decode().splitlines()
    )
    records = [line.split("\t") for line in lines if line[0] != "#"]

    def having(term):
        return {
            int(cells[1])
            for cells in records
            for entry in cells[7].partition(f"{field}=")[2].split(",")
            if term in entry and f"|{gene}|" in entry and "|protein_coding|" in entry
        }

    with_depths = [
        " ".join([*cells[:8], "AD", *[",".join("1" * (2 + cells[4].count(",")))] * 3])
        for cells in records
    ]
    text = vcf(*with_depths, header=[line for line in lines if line.startswith("##INFO")])
    sites = select(
        configure(tmp_path, genes=f"{chrom}\t0\t200000000\t{gene}\n", allele_depths=text)
    )
    missense = set(sites["pos"][sites["consequence"] == "missense_variant"])
    assert (
        missense
        == having("missense_variant") - having("stop_gained") - having("start_lost")
        != set()
    )
    assert (
        set(sites["pos"][sites["mask:synonymous"].notna()])
        == having("synonymous_variant") - missense
    )


def test_real_cohort_gets_missense_and_synonymous_masks(tmp_path, shared_data):
    data = shared_data / "1kg-chr20"
    config = configure(
        tmp_path,
        samples="id status bam\nA 1 a\nB 0 b\n",
        genes=data / "refFlat.chr20.txt",
        reference=data / "20.fa.gz",
        sites=data / "gotcloud.sites.vcf.gz",
    )
    sites = select(config)
    assert len(sites) == 436
    assert sites[sites["gene"] != ""].groupby(["gene", "consequence"]).size().to_dict() == {
        ("C20orf26", "missense_variant"): 1,
        ("CRNKL1", "missense_variant"): 5,
        ("CRNKL1", "stop_gained"): 1,
        ("CRNKL1", "synonymous_variant"): 3,
        ("NAA20", "synonymous_variant"): 1,
    }
    assert sites.filter(like="mask:").count().tolist() == [1, 7, 4]
