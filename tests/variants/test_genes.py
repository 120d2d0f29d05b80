import gzip

import pandas as pd
import pytest
from study_files import configure, rows, vcf

from readtrend.errors import InputError
from readtrend.pipeline.genes import read_genes
from readtrend.variants.gene_model import GeneModel

REFFLAT = "G\tNM_1\tchr1\t-\t100\t400\t150\t340\t2\t100,300,\t200,400,\n"
GTF = "".join(
    f'1\tx\t{kind}\t{start}\t{end}\t.\t-\t0\tgene_id "ID"; transcript_id "T"; gene_name "G";\n'
    for kind, start, end in [
        ("exon", 101, 200),
        ("exon", 301, 400),
        ("CDS", 301, 340),
        ("CDS", 154, 200),
        ("stop_codon", 151, 153),
    ]
)
GFF3 = """##gff-version 3
NC_000001.11 x CDS 151 200 . - 2 Parent=T,U
NC_000001.11 x CDS 301 340 . - 0 Parent=T,U
NC_000001.11 x gene 101 400 . - . ID=ID;Name=%47
NC_000001.11 x mRNA 101 400 . - . ID=T;Parent=ID;Name=NM_1
NC_000001.11 x mRNA 101 400 . - . ID=U;Parent=ID;Name=NM_2
###
##FASTA
>1
ACGT
""".replace(" ", "\t")


def genes_of(tmp_path, genes, **settings):
    return read_genes(configure(tmp_path, genes=genes, **settings))


@pytest.mark.parametrize(
    "content",
    [
        REFFLAT,
        REFFLAT.replace("100\t400", "NA\t400"),
        "#geneName\tname\n" + REFFLAT,
        "585\t" + REFFLAT[2:].strip() + "\t0\tG\tcmpl\tcmpl\t1,0,\n",
        GTF,
        gzip.compress(GTF.replace("\n", "\r\n").encode("utf-8-sig"), mtime=0),
        GFF3,
        GFF3.replace("0\tParent=T,U", "0\tParent=T,U "),
        GFF3.replace("###", GFF3.splitlines()[3].replace("101", "301")),
    ],
)
def test_every_format_gives_coding_exons_and_splice_sites(tmp_path, content):
    model = genes_of(tmp_path, content)
    assert rows(model.regions, "gene chrom start end") == [
        ("G", "1", 150, 202),
        ("G", "1", 298, 340),
    ]
    assert set(rows(model.coding, "strand start end phase")) == {
        ("-", 150, 200, 0),
        ("-", 300, 340, 0),
    }


@pytest.mark.parametrize(
    "content",
    [
        "1\t20\t30\tA\n1\t25\t40\tA,B\n",
        "track name=x\r\nchr1  20  30  A\r\n\r\nchr1  25  40  A,B\r\n",
        '\ufeffMy panel\nchrom,start,end,gene\n1,20,30,A\n1,25,40,"A,B"\n,,,\n',
        "1\t20\t40\tA\t0\t+\t20\t40\t0\t2\t5,15,\t0,5,\n1\t25\t40\tB\n",
    ],
)
def test_saved_forms_of_bed(tmp_path, content):
    assert rows(genes_of(tmp_path, content).regions, "gene start end") == [
        ("A", 20, 40),
        ("B", 25, 40),
    ]


def test_one_name_on_two_contigs_and_genes_left_out(tmp_path):
    reference = "".join(f">{name}\n{'A' * 500}\n" for name in ["1", "Y", "X"])
    coding = [REFFLAT.replace("chr1", chrom) for chrom in ["chr1_alt", "chrX", "chr1"]]
    noncoding = REFFLAT.replace("G", "RNA").replace("150\t340", "400\t400")
    model = genes_of(tmp_path, "".join([*coding, noncoding]), reference=reference)
    assert rows(model.genes, "gene excluded") == [
        ("RNA", "no coding exons (see noncoding_genes)"),
        ("G", ""),
        ("G@X", ""),
        ("G@chr1_alt", "its contig is not in the reference"),
    ]
    model.write(tmp_path / "model")
    pd.testing.assert_frame_equal(GeneModel.read(tmp_path / "model").genes, model.genes)
    model.write_targets(tmp_path / "bed")
    assert (tmp_path / "bed").read_text().splitlines()[1:3] == ["1\t298\t340", "X\t150\t202"]
    model = genes_of(tmp_path, REFFLAT + noncoding, noncoding_genes=True)
    assert rows(model.regions, "gene start end")[:2] == [("RNA", 100, 200), ("RNA", 300, 400)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\t1,000\t2,000\tA\n1\t5\t9\tB\n", "line 1: '1,000' is not a position"),
        ("1\t5\t9\tB\n1\t1E+06\t2E+06\tA\n", "line 2: '1E\\+06' is not a position"),
        ("1\t5\t5\tA\n", "BED starts count from 0"),
        ("1\t5\t9\t1-Sep\n", "Has a spreadsheet changed it"),
        ("1\t5\t9\n", "no gene name in column 4"),
        ("1\t5\t9\t+\tA\n", "no gene name in column 4"),
        ("1\tNA\tNA\tA\n1\t5\t9\tB\n", "line 1: 'NA' is not a position"),
        ("Chr,Start,End,Exon,Gene\n1,5,9,1,A\n1,20,30,1,B\n", "the genes are not in column 4"),
        ("1\t5\t900\tA\n", "A would lie beyond the end of a contig"),
        ("7\t5\t9\tA\n", "No contig of"),
        (GTF + GTF.replace("\t", " "), "nine tab-separated columns"),
        (GTF[:-60], "Is the file whole"),
        (gzip.compress(GTF.encode(), mtime=0)[:-9], "truncated or damaged"),
        (gzip.compress(GTF.encode(), mtime=0)[:12] + bytes(range(7, 99)), "truncated or damaged"),
        ("\n", "holds no genes"),
    ],
)
def test_broken_gene_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        genes_of(tmp_path, content, reference=f">1\n{'A' * 500}\n")


def test_another_build_is_refused(tmp_path, shared_data):
    grch37 = vcf("1 5 . A C . . . AD 1,1 1,1 1,1", header=["##contig=<ID=1,length=249250621>"])
    with pytest.raises(InputError, match=r"build GRCh38, but .* is GRCh37"):
        genes_of(tmp_path, "#!genome-build GRCh38.p14\n" + GTF, allele_depths=grch37)
    by_name = vcf("1 10 . A C . . . AD 5,5 9,0 9,0", header=["##reference=hs37d5.fa"])
    with pytest.raises(InputError, match=r"GRCh38, but .* is GRCh37"):
        genes_of(tmp_path, "#!genome-build GRCh38.p14\n" + GTF, allele_depths=by_name)
    folder = shared_data / "1kg-chr20"
    model = genes_of(tmp_path, folder / "refFlat.chr20.txt", reference=folder / "20.fa.gz")
    assert model.build == "GRCh37"
    shifted = "".join(
        f'20\tx\tCDS\t{start + 5001}\t{end + 5000}\t.\t{strand}\t0\tgene_id "{gene}";\n'
        for gene, start, end, strand in rows(model.coding[:3000], "gene start end strand")
    )
    with pytest.raises(InputError, match="not for the genome build"):
        genes_of(tmp_path, shifted, reference=folder / "20.fa.gz")


@pytest.mark.parametrize(
    ("name", "n_genes", "n_tested", "gene", "extent"),
    [
        ("cnvkit/GRCh37_BRAF.gff.gz", 3, 1, "BRAF", ("7", 140434396, 140624503)),
        ("cnvkit/amplicon.bed", 79, 79, "LY9", ("1", 160786623, 160786747)),
        ("cnvkit/baits-funky.bed", 26, 26, "WASH7P_DUPE", ("1", 14360, 14409)),
        ("cnvkit/refflat-mini.txt", 72, 40, "SAMD11", ("1", 861321, 879533)),
        ("ensembl-vep/refseq.gff.gz", 31, 9, "MRPL39", ("21", 25585706, 25607475)),
        ("ensembl-vep/refseq_v2.gff.gz", 1, 1, "MIR10396A", ("21", 25576732, 25577909)),
        ("ensembl-vep/test.gff.gz", 814, 234, "MRPL39", ("21", 25585706, 25607475)),
        ("ensembl-vep/test.gtf.gz", 42, 8, "MRPL39", ("21", 25585706, 25607475)),
        ("ensembl-vep/test_MT.gtf.gz", 1, 1, "MT-ND2", ("MT", 4469, 5511)),
        ("gatk/manyTranscripts.gtf.gz", 6, 4, "MYT1L", ("2", 1791235, 1979777)),
        ("gffutils/ensembl_gtf.txt", 2, 1, "amx-2", ("I", 12759744, 12764937)),
        ("gffutils/gencode-v19.gtf", 1, 1, "DDX11L1", ("1", 11868, 14412)),
    ],
)
def test_public_gene_files(tmp_path, shared_data, name, n_genes, n_tested, gene, extent):
    genes = genes_of(tmp_path, shared_data / "annotation" / name).genes.set_index("gene")
    assert (len(genes), (genes["excluded"] == "").sum()) == (n_genes, n_tested)
    assert tuple(genes.loc[gene, ["chrom", "start", "end"]]) == extent


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cnvkit/agilent.bed", "line 3: there is no gene name in column 4"),
        ("cnvkit/nv2_baits.interval_list", "Picard interval list"),
        ("gffutils/ncbi_gff3.txt", "several genes have the ID NC_008596.1:speB"),
    ],
)
def test_public_files_that_cannot_give_genes(tmp_path, shared_data, name, message):
    with pytest.raises(InputError, match=message):
        genes_of(tmp_path, shared_data / "annotation" / name)


def test_ensembl_gtf_and_gff3_agree(tmp_path, shared_data):
    folder = shared_data / "annotation" / "ensembl-vep"
    gtf, gff3 = (
        genes_of(tmp_path, folder / name).regions for name in ["test.gtf.gz", "test.gff.gz"]
    )
    columns = "gene start end"
    assert rows(gtf, columns) == rows(gff3[gff3["gene"].isin(gtf["gene"])], columns)


@pytest.mark.parametrize(
    "attributes",
    [
        'gene_id "{0}"; transcript_id "t{0}"; gene_name "";',
        'gene_id "{0}"; transcript_id "unknown_transcript_1";',
        "ID=c{0};Parent={0}",
    ],
)
def test_genes_without_names_or_transcripts_of_their_own_stay_apart(tmp_path, attributes):
    lines = (f"1\tx\tCDS\t{n}\t{n + 8}\t.\t+\t0\t{attributes.format(f'g{n}')}\n" for n in (1, 51))
    model = read_genes(configure(tmp_path, genes="".join(lines)))
    assert list(model.genes["gene"]) == ["g1", "g51"]
