"""Files of annotations as their makers publish them, and as users save them."""

import gzip
import io
import zipfile

import numpy as np
import pysam
import pysam.bcftools
import pytest
from study_files import configure, rows, select, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check, check_study

GRCH37, GRCH38 = "##contig=<ID=2,length=243199373>", "##contig=<ID=2,length=242193529>"
#            1234567890
REFERENCE = ">chr1\nGGCAAAATCG" + "T" * 190 + "\n"
SITES = ["1 3 CA C", "1 8 T A", "1 8 T G", "1 9 C G", "1 20 T C"]
TABLE = "chrom\tpos\tref\talt\tscore\n1\t6\tAAT\tAT\t0.25\n1\t7\tAT\tAG\t0.5\n1\t20\tT\tC\t1\n"
SCORES = [0.25, -1, 0.5, -1, 1]


def study(tmp_path, file, fields, sites=SITES, gene="G", build=GRCH37, words=(), **settings):
    cells = [site.split() for site in sites]
    records = (f"{c} {pos} . {ref} {alt} . . . AD 1,1 1,1 1,1" for c, pos, ref, alt in cells)
    end = max(int(site[1]) for site in cells) + 50
    contigs = sorted({site[0] for site in cells})
    header = [build, *(f"##contig=<ID={chrom},length={end}>" for chrom in contigs)]
    masks = {name: {"score": f"db.{name}", "min_score": -99} for name in fields.split()}
    masks |= {name: {"where": {f"db.{name}": "x"}} for name in words}
    return configure(
        tmp_path,
        genes="".join(f"{chrom}\t0\t{end}\t{gene}\n" for chrom in contigs),
        allele_depths=vcf(*records, header=header * ("reference" not in settings)),
        annotations={"db": file},
        **{"masks": masks} | settings,
    )


def values(*given, **settings):
    table = select(study(*given, **settings)).filter(like="field:")
    return list(table.astype(object).fillna(-1).itertuples(index=False, name=None))


def test_gnomad_2(tmp_path, shared_data):
    delta32 = "3 46414943 TACAGTCAGTATCAATTCTGGAAGAATTTCCAG T"
    sites = ["3 46414443 C A", "3 46414443 C G", "3 46414443 CGGGT C", delta32]
    file = shared_data / "variant-resources/gnomad-v2-ccr5.vcf.bgz"
    mask = {"frequency": "db.AF", "max_maf": 0.001, "where": {"LoF": "HC", "CANONICAL": True}}
    config = study(tmp_path, file, "", sites, "CCR5", masks={"m": mask})
    table = select(config).fillna(-1)
    assert rows(table, "field:db.AF field:LoF protein_change found:db mask:m") == [
        (1.81152e-4, "HC", "p.Ser17Ter", True, 0.5),
        (8.05121e-6, "", "p.Ser17Trp", True, -1),
        (-1, "", "", False, -1),
        (0.0742612, "HC", "p.Ser185IlefsTer32", True, -1),
    ]
    assert table["transcript"][0] == "ENST00000343801"
    assert "Field db.AF: INFO/AF of db" in check(config)


def test_gnomad_4_in_a_file_for_each_chromosome(tmp_path, shared_data):
    files = [shared_data / f"variant-resources/gnomad-v4-chr{name}.vcf.bgz" for name in "1X"]
    # LoF stands two places further on in its entries than its header says.
    sites = ["1 55039893 T G", "1 55039903 C CTT", "X 253637 TC T"]
    assert values(tmp_path, files, "AF", sites, "PCSK9", GRCH38, ["LoF", "FILTER"]) == [
        (1.7243e-6, "", "PASS"),
        (7.11713e-7, "HC", "PASS"),
        (0, "", "AC0;AS_VQSR"),
    ]


def frequency_file(folder, chrom, kind, pos):
    """Its header lists every contig, as gnomAD's do."""
    header = [f"##contig=<ID=chr{name}>" for name in "134Y"]
    header.append('##INFO=<ID=AF,Number=A,Type=Float,Description="">')
    plain, path = folder / f"{chrom}.text", folder / f"{chrom}.{kind.split()[-1]}"
    if "tsv" in kind:
        plain.write_text(f"#chrom\tpos\tref\talt\tAF\nchr{chrom}\t{pos}\tT\tA\t0.3\n")
        pysam.tabix_compress(str(plain), str(path))
        if "indexed" in kind:
            pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1)
    else:
        plain.write_text(vcf(f"chr{chrom} {pos} . T A . . AF=0.3", samples="", header=header))
        index = ["--write-index"] * ("indexed" in kind)
        pysam.bcftools.view("-o", str(path), *index, str(plain), catch_stdout=False)
    return path


@pytest.mark.parametrize("indexed", ["", "indexed "])
@pytest.mark.parametrize("kind", ["tsv.gz", "vcf.gz", "bcf"])
def test_an_allele_is_rare_only_where_the_files_have_its_chromosome(tmp_path, kind, indexed):
    places = {"1": 8, "3": 8, "4": 900_000}
    files = [frequency_file(tmp_path, c, indexed + kind, pos) for c, pos in places.items()]
    sites, masks = ["1 8 T A", "4 8 T A", "Y 8 T A"], {"m": {"frequency": "db.AF"}}
    assert list(select(study(tmp_path, files, "", sites, masks=masks))["barred"]) == [
        "meets the conditions of no mask",
        "",
        "its contig is not in the files that give db.AF",
    ]
    for stage, given in (check, files[:2]), (select, files[:2]), (select, files[0]):
        with pytest.raises(InputError, match="every allele on 4 for rare"):
            stage(study(tmp_path, given, "", sites, masks=masks))


def test_frequencies_are_needed_where_there_are_sites_and_with_their_field(tmp_path):
    first, fourth = (f"chrom,pos,ref,alt,{more}\n" for more in ["AF\n1,9,A,C,0", "AC\n4,9,A,C,0"])
    settings = {"genes": "1\t0\t99\tG\n4\t0\t99\tH\n", "masks": {"m": {"frequency": "AF"}}}
    assert "m takes 1" in check(configure(tmp_path, annotations={"db": first}, **settings))
    settings["allele_depths"] = vcf("4 10 . A C . . . AD 5,5 9,0 9,0")
    with pytest.raises(InputError, match="every allele on 4 for rare"):
        check(configure(tmp_path, annotations={"db": [first, fourth]}, **settings))


@pytest.mark.parametrize(
    ("keys", "message"),
    [("Allele|SYMBOL|AF", "is unlike the others'"), ("", "has no AF, so its alleles would count")],
)
def test_the_files_of_a_studys_vcf_must_be_annotated_alike(tmp_path, keys, message):
    line = '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {}">'
    parts = [
        vcf(f"1 {pos} . A C . . . AD 5,5 9,0 9,0", header=[line.format(each)] * bool(each))
        for pos, each in [(5, keys), (9, "Allele|AF|SYMBOL")]
    ]
    with pytest.raises(InputError, match=message):
        check(configure(tmp_path, allele_depths=parts, masks={"m": {"frequency": "AF"}}))


def test_every_gnomad_frequency_is_the_one_that_bcftools_reads(tmp_path, shared_data):
    file = shared_data / "variant-resources/gnomad-v4-chrX.vcf.bgz"
    lines = pysam.bcftools.query("-f", "X %POS %REF %ALT\t%AF\n", str(file)).splitlines()[::3]
    expected = dict(line.split("\t") for line in lines)
    table = select(study(tmp_path, file, "AF", list(expected), build=GRCH38))
    found = {f"X {p} {r} {a}": f for p, r, a, f in rows(table, "pos ref alt field:db.AF")}
    wanted = {site: float("nan" if f == "." else f) for site, f in expected.items()}
    assert found == pytest.approx(wanted, rel=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "build", "site", "numbers", "words", "expected"),
    [
        ("revel.csv.zip", GRCH38, "1 35143 T C", "REVEL", [], (0.034,)),
        ("cadd.tsv.gz", GRCH37, "chr10 14981854 G C", "PHRED RawScore", [], (24, 4.338871)),
        (
            *("alphamissense.tsv", GRCH38, "1 69094 G A"),
            *("am_pathogenicity", ["am_class"], (0.3296, "likely_benign")),
        ),
        (
            *("dbnsfp.tsv.gz", GRCH38, "22 17072302 G T"),
            *("SIFT_score Polyphen2_HDIV_score", ["SIFT_pred"], (0.004, 0.992, "D")),
        ),
        ("clinvar.vcf.gz", GRCH37, "1 879375 C T", "ID", ["CLNSIG"], (950448, "Pathogenic")),
    ],
)
def test_published_scores(tmp_path, shared_data, name, build, site, numbers, words, expected):
    file = shared_data / "variant-resources" / name
    assert values(tmp_path, file, numbers, [site], build=build, words=words) == [expected]


@pytest.mark.parametrize(
    ("name", "build"),
    [("alphamissense.tsv", GRCH37), ("clinvar.vcf.gz", GRCH38), ("gnomad-v4-chr1.vcf.bgz", GRCH37)],
)
def test_published_files_of_another_build(tmp_path, shared_data, name, build):
    with pytest.raises(InputError, match=r"is for the genome build GRCh3., but the study is"):
        check(study(tmp_path, shared_data / "variant-resources" / name, "", build=build))


def zipped(text):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("scores", text)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TABLE.encode(), mtime=0),
        TABLE.upper().replace("\n", "\r").encode(),
        zipped(TABLE.replace("\t", ",")),
        "\ufeffScores\r\n\r\n" + TABLE.replace("\t", ";").replace(".", ",").replace("\n", "\r\n"),
        '"Chr","Start","Ref","Alt","score","note"\nchr1,5,a,-,0.25,"a, b"\n,,,,,\n1,8,t,g,0.5\n'
        "1,20,T,C,0.1;.;1,\n1,.,C,G,7,\n",
        vcf(
            *("1 6 . AAT AAG,AT . . score=0.5,0.25", "1 20 . T C . . score=1"),
            samples="",
            header=['##INFO=<ID=score,Number=A,Type=Float,Description="">'],
        ),
    ],
    ids=["gzip", "capitals", "zip", "spreadsheet", "annovar", "vcf"],
)
def test_alleles_match_however_they_are_written(tmp_path, content):
    assert values(tmp_path, content, "score", reference=REFERENCE) == [(x,) for x in SCORES]


@pytest.mark.parametrize(
    ("table", "field"),
    [
        ("chr pos ref alt x\n1 3 CA C 2\n1 8 T G,A 3,1\n", "x"),
        ("chr start end pos ref alt x\n1 2 4 3 CA C 2\n1 7 8 8 T A 1\n", "x"),
        ("Chr Start Ref Alt x x\n1 4 A - 9 2\n1 8 T A 9 1\n", "x_6"),
    ],
)
def test_each_allele_gets_its_own_value_from_a_table_without_a_reference(tmp_path, table, field):
    assert values(tmp_path, table, field, SITES[:2]) == [(2,), (1,)]


def test_spliceais_scores_are_not_mixed_with_its_positions(tmp_path):
    keys = "ALLELE|SYMBOL|DS_AG|DP_AG"
    file = vcf(
        "1 3 . CA C . . SpliceAI=C|G|0.25|40",
        "1 8 . T A,G . . SpliceAI=A|G|0.5|31,A|H|0.9|2,G|G|0|7",
        samples="",
        header=[f'##INFO=<ID=SpliceAI,Number=.,Type=String,Description="Format: {keys}">'],
    )
    assert values(tmp_path, file, "DS_AG", SITES[:3]) == [(0.25,), (0.5,), (0,)]
    with pytest.raises(InputError, match=r"one number in db.SpliceAI, which holds ALLELE, SYMBOL"):
        check(study(tmp_path, file, "SpliceAI"))


def test_a_whole_number_matches_with_a_decimal_point(tmp_path):
    table, masks = "chr,pos,ref,alt,x\n1,8,T,A,1.0\n1,8,T,G,1.05\n", {"m": {"where": {"x": 1}}}
    sites = select(study(tmp_path, table, "", SITES[1:3], masks=masks))
    assert list(sites["mask:m"].notna()) == [True, False]


def test_a_frequency_that_annotation_left_empty_is_refused(tmp_path):
    records = (f"1 {pos} . A C . . . AD 5,5 9,0 9,0" for pos in range(1, 1001))
    depths = vcf(*records, header=['##INFO=<ID=POP,Number=A,Type=Float,Description="">'])
    with pytest.raises(InputError, match="POP has no value in the VCF's first records"):
        check(configure(tmp_path, allele_depths=depths, masks={"m": {"frequency": "POP"}}))


@pytest.mark.parametrize(
    ("header", "build", "score"),
    [
        ("chr,hg19_pos,grch38_pos", GRCH37, 1),
        ("chr,hg19_pos,grch38_pos", GRCH38, 2),
        ("#chr,pos(1-based),hg19_pos(1-based)", GRCH37, 2),
        ("#chr,pos(1-based),hg19_pos(1-based)", GRCH38, 1),
    ],
)
def test_the_positions_of_the_studys_build_are_taken(tmp_path, header, build, score):
    table = f"{header},ref,alt,score\n1,8,30,T,A,1\n1,40,8,T,A,2\n"
    assert values(tmp_path, table, "score", ["1 8 T A"], build=build) == [(score,)]


def test_a_build_that_is_not_stated_shows_in_the_reference_bases(tmp_path):
    table = "chr,pos,ref,alt,score\n" + "".join(f"1,{pos},G,A,1\n" for pos in (8, 9, 20))
    with pytest.raises(InputError, match=r"differs from .*reference at 3 of 3 positions"):
        check(study(tmp_path, table, "score", reference=REFERENCE))
    with pytest.raises(InputError, match="differs from the study's sites at 3 of 3 positions"):
        select(study(tmp_path, table, "score"))


@pytest.mark.parametrize("csi", [False, True])
def test_an_indexed_file_is_read_only_at_the_sites(tmp_path, csi):
    """The rows far from them cannot be parsed."""
    scores = np.random.default_rng(1).random(100_000).round(3)
    lines = (f"1\t{n}\tA\tC\t{x}" + "\tx" * (n == 50_000) for n, x in enumerate(scores, 1))
    (tmp_path / "scores").write_text("\n".join(["#Chrom\tPos\tRef\tAlt\tx", *lines]))
    pysam.tabix_index(f"{tmp_path}/scores", seq_col=0, start_col=1, end_col=1, csi=csi)
    places = [1, 16_384, 16_385, 19_000, 100_000]
    given = tmp_path, tmp_path / "scores.gz", "x", [f"chr1 {pos} A C" for pos in places]
    assert values(*given) == [(scores[pos - 1],) for pos in places]
    next(tmp_path.glob("scores.gz.*")).unlink()
    with pytest.raises(InputError, match="Every row needs the columns of the header"):
        values(*given)


@pytest.mark.parametrize("indexed", [False, True])
def test_bcf(tmp_path, indexed):
    header = ["##contig=<ID=1>", '##INFO=<ID=x,Number=A,Type=Integer,Description="">']
    (tmp_path / "a.vcf").write_text(vcf("1 8 . T G,A . . x=1,2", samples="", header=header))
    options = ["-o", f"{tmp_path}/a.bcf", *["--write-index"] * indexed]
    pysam.bcftools.view(*options, f"{tmp_path}/a.vcf", catch_stdout=False)
    assert values(tmp_path, tmp_path / "a.bcf", "x", SITES[1:4]) == [(2,), (1,), (-1,)]


@pytest.mark.parametrize(
    ("content", "field", "message"),
    [
        ("gene\tscore\nG\t1\n", "score", "neither a VCF nor a table with the columns"),
        (TABLE, "scores", "field 'db.scores'.* Did you mean 'db.score'"),
        (TABLE.replace("\t20\t", "\t2E+01\t"), "score", "position in plain digits"),
        (TABLE, "ref", "needs a number in db.ref, which holds text such as 'AAT'"),
        (TABLE.splitlines(True)[0], "score", "has no rows"),
        (gzip.compress(TABLE.encode(), mtime=0)[:-9], "score", "truncated or damaged"),
    ],
)
def test_faulty_files(tmp_path, content, field, message):
    with pytest.raises(InputError, match=message):
        check(study(tmp_path, content, field))


@pytest.mark.parametrize("pos", [-5, 2**32 + 20])
def test_impossible_positions_are_refused(tmp_path, pos):
    with pytest.raises(InputError, match=f"{pos} is not a position"):
        check(study(tmp_path, f"{TABLE}1\t{pos}\tT\tC\t1\n", "score", reference=REFERENCE))
    assert check(study(tmp_path, f"{TABLE}1\t0\tT\tC\t1\n", "score", reference=REFERENCE))


@pytest.mark.parametrize("value", ["30%", "#VALUE!"])
def test_a_frequency_that_is_no_number_does_not_pass_for_a_rare_one(tmp_path, value):
    table = f"chrom\tpos\tref\talt\tAF\n1\t8\tT\tA\t{value}\n1\t8\tT\tG\t0\n1\t9\tC\tG\t-\n"
    config = study(tmp_path, table, "", SITES[1:4], masks={"m": {"frequency": "AF"}})
    assert list(select(config)["barred"]) == ["has no value of AF that is a number", "", ""]


@pytest.mark.parametrize("row", ['1,8,T,A,1,"x', '1,8,T,A,"1,x', '1,8,T,A"b,"1'])
def test_an_open_quote_does_not_swallow_rows(tmp_path, row):
    table = f"chrom,pos,ref,alt,score,note\n{row}\n1,9,C,G,2,y\n"
    with pytest.raises(InputError, match=r"quote is not closed|needs the columns"):
        check(study(tmp_path, table, "score"))


@pytest.mark.parametrize(("before", "after"), [(50, 60), (60, 50), (5000, 5500), (5500, 5000)])
@pytest.mark.parametrize(("kind", "flag"), [("vcf.gz", "-t"), ("vcf.gz", "-c"), ("bcf", "-c")])
def test_an_index_of_another_version_of_the_file_is_refused(tmp_path, kind, flag, before, after):
    header = ["##contig=<ID=1>", '##INFO=<ID=x,Number=A,Type=Integer,Description="">']
    path = tmp_path / f"a.{kind}"

    def write(count):
        records = (f"1 {100 * n} . T C . . x={n}" for n in range(1, count + 1))
        (tmp_path / "a.text").write_text(vcf(*records, samples="", header=header))
        pysam.bcftools.view("-o", str(path), f"{tmp_path}/a.text", catch_stdout=False)

    write(before)
    pysam.bcftools.index(flag, str(path))
    write(after)
    given = tmp_path, path, "x", [f"1 {100 * after} T C"]
    for stage in check_study, select:
        with pytest.raises(InputError, match=f"does not fit its index.* delete a.{kind}"):
            stage(study(*given))
    pysam.bcftools.index("-f", flag, str(path))
    assert values(*given) == [(after,)]
