"""Contigs, variants and genes under the names that other tools give them."""

import pytest
from study_files import configure, rows, select, vcf

from readtrend.errors import InputError
from readtrend.formats.contigs import match_contigs
from readtrend.pipeline.genes import read_genes
from readtrend.pipeline.study.check import check
from readtrend.variants.gene_sets import read_gene_sets

READS = ". . . AD 1,1 1,1 1,1"
#            1234567890
REFERENCE = ">chr1\nGGCAAAATCG" + "T" * 190 + "\n"


def depths(*sites, header=()):
    return vcf(*(f"{site} {READS}" for site in sites), header=header)


@pytest.mark.parametrize(
    ("in_vcf", "in_genes", "copies"),
    [
        ("chrX", "23", "male one"),
        ("23", "X", "male one"),
        ("23", "23", "male one"),
        ("Y", "24", "male only"),
        ("26", "chrM", "one"),
    ],
)
@pytest.mark.parametrize("listed", [False, True])
def test_plinks_codes(tmp_path, in_vcf, in_genes, copies, listed):
    header = [f"##contig=<ID={name},length=9000000>" for name in ["1", in_vcf] if listed]
    text = depths("1 5 . A C", f"{in_vcf} 5000000 . A C", header=header)
    groups = {"annotations": f"1:5:A:C A lof\n{in_genes}:5000000:A:C G lof\n"}
    sites = select(configure(tmp_path, genes=None, groups=groups, allele_depths=text))
    assert rows(sites, "gene excluded copies") == [("A", "", "two"), ("G", "", copies)]


def test_plinks_pseudoautosomal_code_is_on_x(tmp_path):
    header = ["##contig=<ID=23,length=156040895>", "##contig=<ID=25,length=2781479>"]
    text = depths("23 5000000 . A C", "25 100000 . A C", header=header)
    sites = select(configure(tmp_path, genes="X\t0\t9000000\tG\n", allele_depths=text))
    assert rows(sites, "chrom pos copies") == [("X", 100000, "two"), ("X", 5000000, "male one")]


def test_other_species_have_a_chromosome_23_of_their_own(tmp_path):
    cattle = [*map(str, range(1, 30)), "X"]
    assert match_contigs(["chr23", "chrX"], cattle) == {"chr23": "23", "chrX": "X"}
    assert match_contigs(cattle, ["X"]) == {"X": "X"}
    text = depths("23 5 . A C", header=[f"##contig=<ID={name},length=900>" for name in cattle])
    sites = select(configure(tmp_path, genes="23\t0\t100\tG\n", allele_depths=text))
    assert rows(sites, "chrom copies") == [("23", "two")]
    zebrafish = "23\t0\t100\tG\n25\t0\t100\tH\n"
    text = depths("23 5 . A C", "25 5 . A C")
    sites = select(configure(tmp_path, genes=zebrafish, allele_depths=text))
    assert rows(sites, "gene chrom copies") == [("G", "23", "two"), ("H", "25", "two")]


def test_an_id_is_looked_up_before_it_is_read_as_a_position(tmp_path):
    both = "1:7:A:C;1:7:A:G"
    text = depths("1 5 . A C", "1 55 1:5:A:C A C", f"1 57 {both} A C", f"1 57 {both} A G")
    groups = {"annotations": "1:5:A:C G LoF\n1:7:A:C G missense(5/5)\n1:7:A:G G synonymous\n"}
    sites = select(configure(tmp_path, genes=None, groups=groups, allele_depths=text))
    assert rows(sites[sites["gene"] == "G"], "pos alt class") == [
        (55, "C", "lof"),
        (57, "C", "missense"),
        (57, "G", "synonymous"),
    ]


def test_labels_with_a_count_of_predictors_are_missense(tmp_path):
    labels = ["missense(5/5)", "missense(>=1/5)", "missense", "synonymous"]
    groups = {"annotations": "".join(f"1:{n}:A:C G {x}\n" for n, x in enumerate(labels, 1))}
    text = depths(*(f"1 {n} . A C" for n in range(1, 5)))
    sites = select(configure(tmp_path, groups=groups, allele_depths=text))
    assert list(sites["pos"][sites["mask:lof_missense"].notna()]) == [1, 2, 3]


def test_a_group_on_two_chromosomes_is_refused(tmp_path):
    groups = {"saige": "S var 1:10:A:C 2:10:A:C\n"}
    with pytest.raises(InputError, match=r"S has variants on 1, 2.*gene_sets"):
        read_genes(configure(tmp_path, genes=None, groups=groups))


@pytest.mark.parametrize(
    "unwanted",
    [
        "track name=bad\n1\t4\t5\n1\t19\t20\n",
        "chrom,start,end\r\nchr1,4,5\r\n\r\nchr1,19,20\r\n",
        vcf("1 5 . A . . . .", "1 20 . T C . . .", "1 21 . T G . . .", samples=""),
    ],
)
def test_excluded_sites(tmp_path, unwanted):
    text = depths(*(f"1 {site}" for site in ["4 . A C", "5 . A C", "20 . T C", "21 . T C"]))
    sites = select(configure(tmp_path, allele_depths=text, exclude_sites=unwanted))
    assert list(sites["pos"][sites["excluded"] == "listed in exclude_sites"]) == [5, 20]
    assert list(sites["pos"][sites["mask:rare"].notna()]) == [4, 21]


def test_an_excluded_indel_is_matched_however_it_is_written(tmp_path):
    text, unwanted = depths("1 3 . CA C", "1 3 . CAA C"), vcf("1 6 . AAT AT . . .", samples="")
    config = configure(tmp_path, reference=REFERENCE, allele_depths=text, exclude_sites=unwanted)
    assert list(select(config)["excluded"]) == ["listed in exclude_sites", ""]


def test_conditions_are_normalised_and_have_reads_even_outside_genes(tmp_path):
    text = depths("1 3 . CA C", "1 150 . T G")
    names = ["1-6-aa-a", "chr1:150:T:G", "1:3:CA:C"]
    config = configure(tmp_path, reference=REFERENCE, allele_depths=text, condition_on=names)
    conditions = read_genes(config).conditions
    sites = select(config).merge(conditions)
    assert rows(sites, "name gene pos ref alt excluded") == [
        ("1-6-aa-a", "G", 3, "CA", "C", ""),
        ("chr1:150:T:G", "chr1:150:T:G", 150, "T", "G", ""),
    ]
    assert list(sites["mask:rare"].notna()) == [True, False]


def test_a_condition_in_an_unnamed_region_is_not_lost(tmp_path):
    genes, text = "1\t0\t9\tG\n1\t140\t160\t.\n", depths("1 150 . T G")
    config = configure(tmp_path, genes=genes, allele_depths=text, condition_on=["1:150:T:G"])
    assert list(read_genes(config).conditions["pos"]) == [150]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"condition_on": ["rs123"]}, "write 'rs123' as chrom:pos:ref:alt"),
        ({"condition_on": ["2:5:A:C"]}, "no contig 2"),
        ({"condition_on": ["1:5:G:C"]}, "has A at 1:5:G:C"),
        ({"exclude_sites": "7\t1\t2\n"}, "No contig of"),
        ({"exclude_sites": "1\t5\t5\n"}, "line 1: .* BED starts count from 0"),
        ({"exclude_sites": "@HD\tVN:1.0\n1\t5\t6\t+\tx\n"}, "Picard interval list"),
        ({"gene_sets": "S\tna\tH\n"}, "names none of the study's genes"),
        ({"gene_sets": "S\tna\tG\t2-Sep\n"}, "line 1: '2-Sep' .* spreadsheet"),
        ({"gene_sets": "S\tna\tG\nS\tna\tH\n"}, "line 2: there is another set named S"),
        ({"gene_sets": "S\tG\tH\n"}, "line 1: the gene G stands where the description belongs"),
        ({"genes": "1-Mar\tNM\t1\t+\t0\t99\t0\t99\t1\t0,\t99,\n"}, "'1-Mar' is no gene name"),
        ({"genes": "1\t0\t9\tG\n#N/A\t#N/A\t#N/A\tH\n"}, "line 2: a BED line needs a contig"),
        ({"gene_sets": "S\tG\n"}, "line 1: expected a set's name, a description"),
    ],
)
def test_faults_in_what_the_user_singles_out(tmp_path, settings, message):
    text = depths("1 5 . A C")
    with pytest.raises(InputError, match=message):
        check(configure(tmp_path, reference=REFERENCE, allele_depths=text, **settings))


def test_gene_sets_match_names_ids_and_aliases(tmp_path):
    genes = "".join(
        f"{n}\tx\tgene\t1\t90\t.\t+\t.\tID={n};Name={name};{more}\n"
        f"{n}\tx\t{kind}\t1\t90\t.\t+\t0\tParent={n}\n"
        for n, name, kind, more in [
            (1, "SEPTIN2", "CDS", "Dbxref=GeneID:4735,HGNC:HGNC:7729;gene_synonym=SEPT2,p53,TP53"),
            (2, "TP53", "CDS", "gene_id=ENSG01.7;gene_synonym=p53"),
            (3, "XIST", "exon", ""),
        ]
    )
    gmt = "A\t\tsept2\tTP53\tp53\tXIST\tNONE\nB\tna\t4735\tHGNC:7729\tENSG01\t\t\n"
    config = configure(tmp_path, genes=genes, gene_sets=gmt)
    assert rows(read_gene_sets(config.gene_sets, read_genes(config)), "set gene left_out") == [
        ("A", "SEPTIN2", ""),
        ("A", "TP53", ""),
        ("A", "", "an alias of several genes"),
        ("A", "", "no coding exons (see noncoding_genes)"),
        ("A", "", "not among the study's genes"),
        ("B", "SEPTIN2", ""),
        ("B", "", "in the set already, under another name"),
        ("B", "TP53", ""),
    ]
    assert "not among the study's genes: NONE" in check(config)


def test_hallmark_sets_among_the_genes_of_chromosome_20(tmp_path, shared_data):
    gmt, genes = shared_data / "variant-resources/hallmark.gmt", "1kg-chr20/refFlat.chr20.txt"
    model = read_genes(configure(tmp_path, genes=shared_data / genes))
    sets = read_gene_sets(gmt, model)
    assert sets["set"].nunique() == 50
    tested = set(model.genes["gene"][model.genes["excluded"] == ""])
    for name, _, *members in map(str.split, gmt.read_text().splitlines()):
        assert list(sets["member"][sets["set"] == name]) == members
        assert set(sets["gene"][sets["set"] == name]) - {""} == tested.intersection(members)
    assert ("HALLMARK_TGF_BETA_SIGNALING", "BMP2") in rows(sets, "set gene")
