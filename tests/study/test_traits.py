import numpy as np
import pytest
from study_files import configure, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check_study
from readtrend.pipeline.study.traits import Trait

NA = np.nan


def study_of(tmp_path, columns, /, **settings):
    cells = [text.split() if isinstance(text, str) else text for text in columns.values()]
    ids = [f"s{number:03}" for number in range(len(cells[0]))]
    lines = [["sample", *columns], *zip(ids, *cells, strict=True)]
    sheet = "".join("\t".join(map(str, line)) + "\n" for line in lines)
    depths = vcf("1 10 . A C . . . AD" + " 9,0" * len(ids), samples=" ".join(ids))
    return check_study(configure(tmp_path, samples=sheet, allele_depths=depths, **settings))


def values_of(study):
    return {trait.name: trait.people["value"].tolist() for trait in study.traits}


@pytest.mark.parametrize(
    ("cells", "binary", "values"),
    [
        ("1 0 NA 0", True, [1, 0, NA, 0]),
        ("2 1 -9 1", True, [1, 0, NA, 0]),
        ("Y n . N", True, [1, 0, NA, 0]),
        ("1,5 2 ? 0", False, [1.5, 2, NA, 0]),
        ("-9 -7 3 12", False, [-9, -7, 3, 12]),
    ],
)
def test_kinds_of_trait_need_no_status(tmp_path, cells, binary, values):
    study = study_of(tmp_path, {"phenotype x": cells}, traits=["phenotype x"])
    np.testing.assert_equal(values_of(study), {"phenotype_x": values})
    assert study.traits[0].binary is binary
    assert set(study.cohort["batch"]) == {"unnamed"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("0 1 2 1", "only 0, 1, 2. .* `quantitative`"),
        ("1 3 4 4", "only 1, 3, 4"),
        ("1,000 2,000 2,000 1,000", "may have a decimal mark or a thousands mark"),
        ("-0.5 -9 1.2 0.3", "line 3: t '-9' may be PLINK's code"),
        ("120 999 135 98", "line 3: t '999' may be a code"),
        ("1.5 <0.1 2.5 3.5", "line 3: t '<0.1' is not a number"),
        ("a b a NA", "line 4: t 'a' is read as a subtype, but this is a control"),
        ("yes yes NA NA", "no controls to analyse for t; left out: t is missing"),
        ("2.5 2.5 NA 2.5", "no differing values"),
    ],
)
def test_traits_that_could_be_misread_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        study_of(tmp_path, {"status": "1 1 0 0", "t": cells}, traits=["t"])


def test_a_batch_of_equal_values_is_left_out_of_a_quantitative_trait(tmp_path):
    columns = {"status": [1] * 20 + [0] * 20, "severity": [*range(20), *[0] * 20]}
    reasons = study_of(tmp_path, columns, traits=["severity"]).traits[1].people["excluded"]
    assert reasons.tolist() == [""] * 20 + ["severity is the same in their whole batch"] * 20


def test_few_whole_numbers_are_what_the_config_says(tmp_path):
    columns = {"status": "1 1 1 0", "t": "1 2 2 0"}
    scale = study_of(tmp_path, columns, traits=["t"], quantitative=["t"])
    assert values_of(scale)["t"] == [1, 2, 2, 0]
    subtypes = study_of(tmp_path, columns, traits=["t"], categorical=["t"])
    np.testing.assert_equal(values_of(subtypes)["t_2"], [NA, 1, 1, 0])


@pytest.mark.parametrize(
    "columns",
    [
        {"status": "1 1 1 1 0 0", "disease": "ER+ er+ ER- NA NA none"},
        {"disease": "ER+ er+ ER- NA Control healthy"},
    ],
)
def test_each_subtype_is_set_against_the_controls(tmp_path, columns):
    found = values_of(study_of(tmp_path, columns, traits=["disease"]))
    np.testing.assert_equal(found["disease_ER+"], [1, 1, NA, NA, 0, 0])
    np.testing.assert_equal(found["disease_ER-"], [NA, NA, 1, NA, 0, 0])
    assert len(found) == len(columns) + 1


def test_a_column_named_status_may_hold_something_else(tmp_path):
    cells = {"disease": "1 0 " * 20, "status": "yes yes no no no " * 8}
    settings = {"columns": {"status": "disease"}, "covariates": ["status"], "traits": ["status"]}
    main, smoking = study_of(tmp_path, cells, **settings).traits
    assert [*main.people.filter(like="covariate")] == ["covariate:status=yes"]
    assert smoking.people["value"].sum() == 16
    assert not [*smoking.people.filter(like="covariate")]


def test_a_trait_named_status_may_be_in_the_covariate_file(tmp_path):
    second = "sample\tstatus\n" + "".join(f"s{n:03}\t{int(n < 16)}\n" for n in range(40))
    study = study_of(tmp_path, {"disease": "1 0 " * 20}, covariate_file=second, traits=["status"])
    assert [trait.people["value"].sum() for trait in study.traits] == [20, 16]


def test_names_are_distinct_folders(tmp_path):
    names = ["../a/b", "A b?", "{status}", "%"]
    study = study_of(tmp_path, {"status": "1 0"} | dict.fromkeys(names, "1 0"), traits=names)
    assert list(values_of(study)) == ["status", "a_b", "A_b_2", "status_2", "trait"]


def test_people_are_left_out_of_one_trait_alone(tmp_path):
    columns = {
        "status": "1 0 1 0 1 0 NA 1 0",
        "psa": "4.1 2.2 0.5 NA NA NA 1.0 7.5 3.3",
        "sex": "M M M F F F M M M",
        "age": "50 NA 60 55 40 45 70 65 62",
    }
    study = study_of(tmp_path, columns, traits=["psa", "age"], covariates=["sex", "age"])
    status, psa, age = (trait.people for trait in study.traits)
    assert status["excluded"][[1, 6]].tolist() == ["covariate age is missing", "status is missing"]
    assert psa["excluded"][[3, 6]].tolist() == ["psa is missing", ""]
    assert list(psa.filter(like="covariate:")) == ["covariate:age"]
    assert list(age.filter(like="covariate:")) == ["covariate:sex=female"]
    study.traits[1].write(tmp_path / "trait")
    again = Trait.read(tmp_path / "trait")
    assert (again.name, again.binary, again.people.equals(psa)) == ("psa", False, True)


def test_covariates_that_tell_the_arms_apart_are_named(tmp_path):
    rng = np.random.default_rng(1)
    case = np.arange(400) < 100
    noise, pc1 = rng.normal(size=(2, 400)).round(3)
    columns = {
        "status": case.astype(int),
        "age": np.where(case, rng.integers(2, 18, 400), rng.integers(40, 70, 400)),
        "noise": noise,
        "pc1": pc1,
        "pc2": (pc1 + 0.3 * case + rng.uniform(0, 0.2, 400)).round(3),
        "shifted": (rng.normal(size=400) + 2 * case).round(3),
        "site": np.where(case, rng.choice(["a", "b"], 400), rng.choice(["c", "d"], 400)),
    }
    for covariates, message in [
        (["noise", "age"], r"covariate age \(2 to 17 in cases, 40 to 69 in controls\) can tell"),
        (["pc1", "noise", "pc2"], "covariates pc1, pc2 can tell"),
        (["site"], "follows exactly from the covariates site="),
    ]:
        with pytest.raises(InputError, match=message):
            study_of(tmp_path, columns, covariates=covariates)
    assert study_of(tmp_path, columns, covariates=["shifted", "noise"]).traits


def test_covariates_may_tell_a_rare_subtype_from_the_controls(tmp_path):
    def study(young):
        subtype = ["early"] * young + ["late"] * (100 - young) + ["NA"] * 100
        age = np.where(np.arange(200) < young, 5, 40) + np.arange(200) % 7
        columns = {"status": [1] * 100 + [0] * 100, "subtype": subtype, "age": age}
        return study_of(tmp_path, columns, covariates=["age"], traits=["subtype"])

    assert list(values_of(study(3))) == ["status", "subtype_early", "subtype_late"]
    with pytest.raises(InputError, match="can tell the cases of subtype: early from"):
        study(30)
