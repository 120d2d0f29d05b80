import pytest
from study_files import configure, rows, vcf
from xopen import xopen

from readtrend.errors import InputError
from readtrend.files import write_table
from readtrend.pipeline.study.cohort import analysed, read_alignments, read_cohort
from readtrend.pipeline.study.traits import read_traits


def with_status(config):
    """The cohort, with the covariates and the exclusions of its status."""
    cohort = read_cohort(config)
    people = read_traits(config, cohort)[0].people
    return people.set_index("sample").combine_first(cohort.set_index("sample")).reset_index()


def cohort_of(tmp_path, sheet, **settings):
    return with_status(configure(tmp_path, samples=sheet, reference="r.fa", **settings))


def with_columns(**columns):
    lines = zip(*([name, *cells.split()] for name, cells in columns.items()), strict=True)
    return "".join(
        ",".join([*((f"s{n}", f"{n}.bam") if n else ("sample", "alignment")), *cells]) + "\n"
        for n, cells in enumerate(lines)
    )


@pytest.mark.parametrize(
    "status",
    ["Case CONTROL NA", "affected unaffected .", "1 0 NA", "2 1 -9", "2.0 1.0 ?", "TRUE FALSE NA"],
)
def test_status_codings(tmp_path, status):
    cohort = cohort_of(tmp_path, with_columns(status=status))
    assert rows(cohort, "case excluded") == [(True, ""), (False, ""), (False, "status is missing")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"status": "0 1 2"}, "line 2: status '0' mixes the codings"),
        ({"status": "1 1 NA"}, "every status is 1"),
        ({"status": "case 1 control"}, "line 3: status '1' is not a status"),
        ({"state": "0 1"}, "no column 'status'"),
        ({"status": "0 1 0", "age": "30 4O 50"}, "line 3: age '4O' is not a number"),
        ({"status": "0 1 0", "age": "30 -9 50"}, "PLINK's code for missing"),
        ({"status": "0 1 0", "age": "30 30 30"}, "same for everybody"),
        ({"status": "0 1 0", "age": "30y 40y 50y"}, "text with 3 categories"),
        ({"status": "0 1", "ages": "1 2"}, "Did you mean 'ages'"),
    ],
)
def test_ambiguity_is_refused(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        cohort_of(tmp_path, with_columns(**columns), covariates=["age"])


@pytest.mark.parametrize("name", ["x.fam", "x.ped", "x.PSAM", "x.tfam", "x.fam.gz"])
@pytest.mark.parametrize(
    "text",
    [
        "f A 0 0 1 2\nf B 0 0 2 1\nf C 0 0 0 0\n",
        "f A 0 0 1 2 A C G G\nf B 0 0 2 1 A A 0 0\nf C 0 0 0 0 C C G T\n",
        "#IID\tSEX\tPHENO1\nA\t1\t2\nB\t2\t1\nC\t0\t0\n",
    ],
)
def test_plinks_own_files_with_and_without_a_header(tmp_path, name, text):
    with xopen(tmp_path / name, "w") as file:
        file.write(text)
    cohort = read_cohort(configure(tmp_path, samples=name))
    assert rows(cohort, "case sex excluded") == [
        (True, "male", ""),
        (False, "female", ""),
        (False, "", "status is missing"),
    ]


@pytest.mark.parametrize("stray", ["0", "9", "other"])
def test_a_sex_of_0_and_1_stays_unknown_beside_a_stray_code(tmp_path, stray):
    sheet = with_columns(status="1 1 0 0 0", sex=f"0 1 0 1 {stray}")
    assert set(cohort_of(tmp_path, sheet)["sex"]) == {""}


def test_a_sex_of_0_1_and_2_is_plinks_unless_0_outnumbers_2(tmp_path):
    cohort = cohort_of(tmp_path, with_columns(status="1 1 0 0", sex="0 1 2 1"))
    assert [*cohort["sex"]] == ["", "male", "female", "male"]
    with pytest.raises(InputError, match=r"line 2.*Write male, female and NA"):
        cohort_of(tmp_path, with_columns(status="1 1 0 0", sex="0 1 2 0"))


def test_a_row_that_is_commented_out_is_not_analysed(tmp_path):
    sheet = "id,status,bam\nA,1,a\n# from here on, controls\n#B,0,b\nC,0,c\n"
    assert rows(cohort_of(tmp_path, sheet), "sample excluded") == [
        ("#B", "commented out with #"),
        ("A", ""),
        ("C", ""),
    ]


@pytest.mark.parametrize(
    ("sample", "message"), [("", "is empty"), ('"a\tb"', "or tab"), ("2.01E+11", "was rounded")]
)
def test_unusable_ids_are_refused(tmp_path, sample, message):
    with pytest.raises(InputError, match=f"line 3: id .* {message}"):
        cohort_of(tmp_path, f"id,status,bam\nA,1,a\n{sample},0,b\n")


def test_rows_of_one_person_are_joined(tmp_path):
    sheet = (
        "Sample;Status;Alignment;Batch;Sex;Age\n"
        "NA;control;c.bam;broad;2;40,5\n007;case;b.bam;Broad;M;30\n007;;a.bam;;;\n"
        "x;case;x.bam;Broad;;\ny;case;;;F;50\n"
    )
    write_table(cohort_of(tmp_path, sheet, covariates=["age"]), tmp_path / "cohort")
    people = analysed(tmp_path / "cohort")
    assert rows(people, "sample batch sex covariate:age") == [
        ("007", "Broad, case", "male", 30),
        ("NA", "Broad, control", "female", 40.5),
    ]
    assert list(people["alignments"][0]) == [str(tmp_path / "a.bam"), str(tmp_path / "b.bam")]
    reasons = cohort_of(tmp_path, sheet, covariates=["age"])["excluded"][2:]
    assert list(reasons) == ["covariate age is missing", "no alignment is listed"]
    with pytest.raises(InputError, match=r"line 4.*differs from an earlier row of 007"):
        cohort_of(tmp_path, sheet.replace("007;;", "007;control;"))


def test_categories_are_coded_against_the_commonest(tmp_path):
    sheet = with_columns(status="0 1 0 1 0 1", site="3 3 3 1 2 1", sex="1 2 0 1 2 1")
    cohort = cohort_of(tmp_path, sheet, covariates=["site", "sex"], categorical=[])
    assert cohort["excluded"][2] == "covariate sex is missing"
    cohort = cohort_of(tmp_path, sheet, covariates=["site"], categorical=["site"])
    assert cohort.filter(like="covariate:").to_dict("list") == {
        "covariate:site=1": [0, 0, 0, 1, 0, 1],
        "covariate:site=2": [0, 0, 0, 0, 1, 0],
    }


def test_people_in_only_the_sheet_or_the_vcf_get_a_reason(tmp_path):
    cohort = read_cohort(configure(tmp_path, allele_depths=vcf(samples="Z B A")))
    assert list(cohort["excluded"]) == ["", "", "not in allele_depths", "not in the sample sheet"]
    config = configure(
        tmp_path, samples="id status\n7 1\nB 0\n", allele_depths=vcf(samples="007 B")
    )
    with pytest.raises(InputError, match=r"leading zeros: 7 \(007\)"):
        read_cohort(config)


def public_cohort(tmp_path, path, id_column, **settings):
    lines = [line.split() for line in path.read_text().splitlines()]
    ids = [cells[id_column] for cells in lines[path.suffix != ".fam" :]]
    depths = vcf(samples=" ".join(ids))
    return with_status(configure(tmp_path, samples=path, allele_depths=depths, **settings))


@pytest.mark.parametrize(
    ("name", "id_column", "status", "cases", "controls"),
    [
        ("epacts/1000G_dummy_pheno.ped", 1, None, 336, 322),
        ("regenie/phenotype_bin.txt", 1, "Y1", 121, 379),
        ("regenie/phenotype_bin_wNA.txt", 1, "Y1", 111, 339),
        ("rvtests/pheno", 1, "y4", 2, 7),
        ("saige/pheno_1000samples.txt_withdosages_withBothTraitTypes.txt", 4, "y_binary", 98, 902),
    ],
)
def test_other_tools_phenotypes(tmp_path, shared_data, name, id_column, status, cases, controls):
    path = shared_data / "pheno-and-groups" / name
    cohort = public_cohort(tmp_path, path, id_column, columns={"status": status})
    case = cohort["case"][cohort["excluded"] == ""]
    assert (case.sum(), (~case).sum()) == (cases, controls)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("regenie/example.fam", "line 1 .*'-0.4267761781290719' is not a status"),
        ("regenie/example_3chr.fam", "is not a status"),
        ("regenie/example.psam", "PHENO1 '-0.426776' is not a status"),
        ("regenie/phenotype.txt", "no column 'status', only FID, IID, Y1, Y2"),
        ("regenie/covariates.txt", "no column 'status'"),
        ("rvtests/covar", "no column 'status'"),
    ],
)
def test_files_without_a_binary_trait(tmp_path, shared_data, name, message):
    with pytest.raises(InputError, match=message):
        public_cohort(tmp_path, shared_data / "pheno-and-groups" / name, 1)


def test_regenie_covariate_file(tmp_path, shared_data):
    folder = shared_data / "pheno-and-groups" / "regenie"
    settings = {"covariate_file": folder / "covariates_wBin.txt", "covariates": ["V1", "V5"]}
    sheet = folder / "phenotype_bin.txt"
    cohort = public_cohort(tmp_path, sheet, 1, columns={"status": "Y1"}, **settings)
    covariates = cohort.set_index("sample").filter(like="covariate:")
    assert covariates.shape == (500, 3)
    assert covariates.loc["2", "covariate:V1"] == -1.2234390803815


def test_rvtests_covariate_file(tmp_path, shared_data):
    folder = shared_data / "pheno-and-groups" / "rvtests"
    settings = {"covariate_file": folder / "covar", "covariates": ["c2"]}
    cohort = public_cohort(tmp_path, folder / "pheno", 1, columns={"status": "y4"}, **settings)
    assert rows(cohort, "sample case covariate:c2")[1] == ("P2", True, 2.52437513680507)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pcs.txt", "#FID IID PC1\n0 A 1\n0 B 2\n0 C 4\n"),
        ("pcs.csv", "id,eid,PC1\nx,A,1\ny,B,2\nz,C,4\n"),
        ("plink.eigenvec", "0 A 1 7\n0 B 2 8\n0 C 4 9\n"),
    ],
)
def test_the_covariate_file_has_an_id_column_of_its_own(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    sheet = {"samples": "eid status\nA 1\nB 0\nC 0\n", "columns": {"sample": "eid"}}
    config = configure(tmp_path, covariate_file=name, covariates=["PC1"], **sheet)
    assert list(with_status(config)["covariate:PC1"]) == [1, 2, 4]


def test_covariates_and_traits_do_not_change_the_cohort(tmp_path):
    sheet = with_columns(status="1 0 1 NA", age="NA 40 50 60", ldl="1.5 NA 2.5 3", bmi="1 2 NA 3")

    def cohort(**settings):
        return read_cohort(configure(tmp_path, samples=sheet, reference="r.fa", **settings))

    assert cohort().equals(cohort(covariates=["age"]))
    assert cohort(traits=["ldl"]).equals(cohort(traits=["bmi", "ldl"], covariates=["age"]))
    assert list(cohort()["excluded"]) == ["", "", "", "status is missing"]
    assert rows(cohort(traits=["ldl"]), "batch excluded")[2:] == [("case", ""), ("no status", "")]


def test_each_file_may_have_its_own_batch(tmp_path):
    sheet = "id,status,bam,batch\nA,1,z.bam,454\nA,1,a.counts,hiseq\nB,0,b.bam,454\nB,,c.bam,\n"
    cohort = read_cohort(configure(tmp_path, samples=sheet, reference="r.fa"))
    assert list(cohort["batch"]) == ["454 + hiseq, case", "454, control"]


def test_a_batch_gets_its_commonest_spelling(tmp_path):
    sheet = with_columns(status="1 1 1 1 0 0", batch="LEEDS Leeds Leeds. Leeds v1 v.1")
    batches = list(cohort_of(tmp_path, sheet)["batch"])
    assert batches == ["Leeds, case"] * 4 + ["v1, control", "v.1, control"]


def test_counting_needs_no_status(tmp_path):
    sheet = "id,bam\nA,a.bam\n#B,b.bam\nC,\nD,d.bam\n"
    config = configure(tmp_path, samples=sheet, reference="r.fa", people={"exclude": "D\n"})
    assert read_alignments(config) == {"A": [str(tmp_path / "a.bam")]}


NUMBERED = "id,status,bam\n" + "".join(
    f"{name},{n % 2},{n}\n" for n, name in enumerate(["1", "2", "3", "04", "x y"])
)


@pytest.mark.parametrize(
    ("listed", "excluded"),
    [
        ("2\r\n\r\n3 \r\nstranger\r\n", ["2", "3"]),
        ("# withdrew in May\nx y\n", ["x y"]),
        ("#FID IID\n1 2\n", ["2"]),
        ("1 2\n1 3\n", ["2", "3"]),
        ("Withdrawn\nreason;Sample ID\nsame as 1;04\n", ["04"]),
        ("2,moved away\n3,\n", ["2", "3"]),
        ("Withdrawn sample list\n2\n", ["2"]),
        ("# by id\n2\n3\n", ["2", "3"]),
        ("2\n3 duplicate sample\n", ["2", "3"]),
        ("sample ,reason \n2,withdrew consent\n", ["2"]),
        ("1\t2\n1\t3\n", ["2", "3"]),
        ("IID,reason\n", []),
        ("# nobody so far\n", []),
    ],
)
def test_lists_of_people_to_exclude(tmp_path, listed, excluded):
    cohort = cohort_of(tmp_path, NUMBERED, people={"exclude": listed})
    assert list(cohort["sample"][cohort["excluded"] == "listed in people.exclude"]) == excluded


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("4\n2\n", r"zeros: 4 \(04\)"),
        ("2\nx.y\n", r"punctuation .* x.y \(x y\)"),
        ("1 2\n", "one id on each line"),
        ("1\n2, 3\n", "one id on each line"),
        ("s1\n", "none of its ids"),
    ],
)
def test_lists_that_could_let_somebody_stay_are_refused(tmp_path, listed, message):
    with pytest.raises(InputError, match=message):
        cohort_of(tmp_path, NUMBERED, people={"exclude": listed})
