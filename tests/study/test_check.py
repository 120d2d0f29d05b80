import pysam
import pytest
from study_files import configure, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check


def problems_of(tmp_path, **settings):
    with pytest.raises(InputError) as caught:
        check(configure(tmp_path, **settings))
    return caught.value.problems


def test_summary_counts_the_arms(tmp_path):
    summary = check(configure(tmp_path, samples="IID PHENO\nA 2\nB 1\nC 1\nD -9\n"))
    assert "People: 1 cases and 2 controls; left out: status is missing (1)" in summary
    assert "Mask rare: all variants with minor allele frequency up to 0.166667" in summary


def test_every_problem_comes_at_once(tmp_path):
    problems = problems_of(
        tmp_path,
        samples="sample,status,alignment,age\nA,case,gone.bam,1\nB,maybe,lost.bam,2\nC,case,,x\n",
        covariates=["age"],
        reference=">1\n" + "A" * 200 + "\n",
        sites=vcf("1 5 . A C . . .", samples="", header=["##contig=<ID=1,length=300>"]),
        masks={"m": {"consequences": ["missence"], "frequency": "AF"}},
        ps4={"gene_target_or": {"g": 4}},
        outdir="genes",
    )
    for cause in [
        "'maybe' is not a status",
        "'x' is not a number",
        "gone.bam",
        "lost.bam",
        "another genome build",
        "needs consequences",
        "Did you mean 'missense'",
        "needs the field 'AF'",
        "Did you mean 'G'",
        "`outdir`",
    ]:
        assert any(cause in problem for problem in problems), cause


@pytest.mark.parametrize(
    ("status", "covariates", "message"),
    [
        ("0 1 0 1 1", ["a", "b", "sum"], "sum is collinear with a, b."),
        ("0 0 1 1 1", ["a", "site"], "Status follows exactly from the covariates site=x."),
        ("0 0 0 0 NA", [], "leaves no cases to analyse; left out: status is missing (1)"),
    ],
)
def test_designs_that_cannot_be_fitted(tmp_path, status, covariates, message):
    others = ["A 1 5 6 x", "B 2 3 5 x", "C 3 8 11 y", "D 4 1 5 y", "E 9 2 11 y"]
    lines = (f"{line} {code}\n" for line, code in zip(others, status.split(), strict=True))
    [problem] = problems_of(
        tmp_path,
        samples="sample a b sum site status\n" + "".join(lines),
        covariates=covariates,
        allele_depths=vcf("1 5 . A C . . . AD" + " 1,1" * 5, samples="A B C D E"),
    )
    assert message in problem


def test_genes_that_match_no_contig_of_a_vcf_without_contig_lines(tmp_path):
    assert "no usable site" in problems_of(tmp_path, genes="7\t0\t100\tG\n")[0]


@pytest.mark.parametrize("key", ["samples", "genes", "reference", "allele_depths"])
def test_a_missing_file_is_named_once(tmp_path, key):
    settings = {"samples": "id status bam\nA 1 a\nB 0 b\n", key: "gone"}
    [problem] = [text for text in problems_of(tmp_path, **settings) if "gone" in text]
    assert "No such file" in problem


def test_all_missing_files_come_at_once(tmp_path):
    groups = {"annotations": "d", "masks": "e"}
    problems = problems_of(tmp_path, samples="a", genes="b", reference="c", groups=groups)
    assert [text.split(":")[0][-1] for text in problems] == list("abcde")


@pytest.mark.parametrize(
    "edited",
    [">chr1\n{0}\n>chr2\n{0}\n", ">1\n{0}\n>2\n{0}\n", ">c1\n{0}\n", ">c2\n{0}\n>c1\n{0}\n"],
)
def test_a_stale_fasta_index_is_noticed(tmp_path, edited):
    settings = {"allele_depths": vcf("1 10 . A C . . . AD 5,5 9,0 9,0"), "genes": "c1\t0\t99\tG\n"}
    (tmp_path / "reference").write_text(">c1\n{0}\n>c2\n{0}\n".format("A" * 200))
    pysam.faidx(str(tmp_path / "reference"))
    problems = problems_of(tmp_path, reference=edited.format("A" * 200), **settings)
    assert "does not fit its index" in problems[0]


def test_a_vcf_without_depths_is_sent_to_sites(tmp_path, shared_data):
    [problem] = problems_of(
        tmp_path,
        samples="id status\nHG00096 1\nHG00097 0\n",
        genes="15\t48413000\t48435000\tSLC24A5\n",
        allele_depths=shared_data / "vcf" / "vep-csq-no-ad-chr15.vcf.gz",
    )
    assert "has no FORMAT/AD" in problem


def test_mask_files_that_miss_the_annotations(tmp_path):
    groups = {"annotations": "1:10:A:C G LoF\n", "masks": "My masks\nM1 LoF\n"}
    assert "annotation of no variant: masks" in check(configure(tmp_path, groups=groups))
    unmasked = {"annotations": "1:10:A:C G LoF\n1:11:A:C G utr5\n"}
    assert "Annotations in no mask: utr5" in check(configure(tmp_path, groups=unmasked))
    [problem] = problems_of(tmp_path, groups=groups | {"masks": "M1 pLoF\n"})
    assert "names none of the annotations" in problem


def test_an_empty_covariate_is_given_as_the_cause(tmp_path):
    sheet = "sample,status,age,site\nA,1,,x\nB,0,,y\n"
    problems = problems_of(tmp_path, samples=sheet, covariates=["age", "site"])
    assert "covariate age is missing (2)" in problems[0]
