"""What is taken for the same in two studies, and what is refused."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from summaries import carried_by, combine, draw_rare, edited, summarise

from readtrend.errors import InputError
from readtrend.meta.analysis import Meta
from readtrend.meta.summary import Study
from readtrend.pipeline.meta_command import combine_into, study_names
from readtrend.variants.annotated import MaskFacts

GENE = np.repeat(np.arange(160), 2)
CASE = np.arange(300) % 2 == 0
FIGURES = ["n_sites", "carriers", "beta", "ltt_p", "skat_p", "acatv_p", "heterogeneity_p"]


@pytest.fixture(scope="module")
def genotypes():
    rng = np.random.default_rng(0)
    frequency = np.exp(rng.uniform(np.log(0.001), np.log(0.05), len(GENE)))
    return [draw_rare(rng, frequency, len(CASE)) for _ in range(2)]


@pytest.fixture(scope="module")
def pair(genotypes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    return [summarise(folder / str(n), own, CASE, GENE) for n, own in enumerate(genotypes)]


def test_cut_offs_apply_to_all_the_people(tmp_path):
    small = carried_by(100, range(8), [50], [60])
    large = carried_by(900, [], range(100, 160), [1])
    one = summarise(tmp_path / "small", small, np.arange(100) < 50, gene=[0, 1, 2])
    other = summarise(tmp_path / "large", large, np.arange(900) < 450, gene=[0, 1, 2])
    assert combine(one)["n_sites"].tolist() == [0, 1, 1]
    assert combine(one, other)["n_sites"].tolist() == [1, 0, 1]
    unread = edited(other, tmp_path / "unread", genes={"excluded": ["no sites", "", ""]})
    assert combine(one, unread)["n_sites"].tolist() == [0, 0, 1]


def test_the_strictest_cut_off_of_a_mask_holds(pair, genotypes, tmp_path):
    lax = summarise(tmp_path / "lax", genotypes[0], CASE, GENE, max_maf=0.05)
    pd.testing.assert_frame_equal(combine(lax, pair[1]), combine(*pair))
    partly = edited(lax, tmp_path / "any_of", sites={"mask:rare": 0.03})
    pd.testing.assert_frame_equal(combine(partly, pair[1]), combine(*pair))


def test_a_group_that_one_study_could_not_place_keeps_its_name(pair, tmp_path):
    unplaced = {"chrom": lambda genes: genes["chrom"].mask(genes["name"] == "G0", "")}
    found = combine(edited(pair[0], tmp_path / "a", genes=unplaced), pair[1]).set_index("gene")
    assert len(found) == GENE.max() + 1
    assert found.loc["G0", "chrom"] == "1"


def test_scores_are_turned_where_the_minor_allele_differs(tmp_path):
    rng, case, paths = np.random.default_rng(0), np.arange(400) < 200, []
    for name, frequency in ("a", 0.1), ("b", 0.6):
        genotype = rng.binomial(2, frequency + 0.1 * case, (1, 400))
        paths.append(summarise(tmp_path / name, genotype, case, max_maf=0.5))
    alone, both = [combine(path).iloc[0] for path in paths], combine(*paths).iloc[0]
    assert alone[0]["beta"] > 0 > alone[1]["beta"]
    assert both["beta"] > 0
    assert both["heterogeneity_p"] > 0.05
    assert both["ltt_p"] < min(each["ltt_p"] for each in alone)


def swapped(sites):
    return sites["pos"] % 2 == 0


@pytest.mark.parametrize(
    "changes",
    [
        {"genes": {"chrom": "chr1"}},
        {"genes": {"name": lambda genes: genes["name"] + "@1"}},
        {"genes": {"chrom": "NC_000001.11", "name": lambda genes: genes["name"].str.lower()}},
        {
            "genes": {
                "gene_id": lambda genes: genes["name"],
                "name": lambda genes: genes.index.astype(str),
            }
        },
        {
            "sites": {
                "ref": lambda sites: np.where(swapped(sites), "C", "A"),
                "alt": lambda sites: np.where(swapped(sites), "A", "C"),
                "flipped": swapped,
            }
        },
    ],
)
def test_other_spellings_give_the_same_results(pair, tmp_path, changes):
    found, usual = combine(pair[0], edited(pair[1], tmp_path / "b", **changes)), combine(*pair)
    assert found["gene"].equals(usual["gene"])
    np.testing.assert_allclose(found[FIGURES], usual[FIGURES], rtol=1e-5)


@pytest.mark.parametrize(
    ("one", "other", "cause"),
    [
        ({"build": "GRCh37"}, {"build": "GRCh38"}, "genome builds: GRCh37 and GRCh38"),
        ({"lengths": {"1": 9000}}, {"lengths": {"chr1": 9500}}, "contig 1 has 9,000 bases in one"),
        ({"genes": {"end": 400}}, {"genes": {"start": 900}}, "most genes lie in other places"),
        ({}, {"sites": {"ref": "G"}}, "the reference base differs"),
        ({}, {"genes": {"name": "other"}}, "No two studies share a gene"),
        ({}, {"masks": {"rare": MaskFacts(0.01, None, "recessive")}}, "rare is additive in"),
        ({}, {"masks": {"lof": MaskFacts(0.01)}, "sites": {"mask:lof": 0.01}}, "share a mask"),
    ],
)
def test_studies_that_do_not_fit_are_refused(pair, tmp_path, one, other, cause):
    with pytest.raises(InputError, match=cause):
        combine(edited(pair[0], tmp_path / "a", **one), edited(pair[1], tmp_path / "b", **other))


def test_the_same_people_are_refused_in_any_guise(pair, genotypes, tmp_path):
    first, second = genotypes
    reruns = {
        "another trait and mask": (first, ~CASE, 0.05),
        "fewer people in another order": (first[:, :9:-1], CASE[10:], 0.01),
        "most of the people": (np.where(np.arange(300) % 3, first, second), CASE, 0.01),
    }
    for name, (genotype, case, max_maf) in reruns.items():
        rerun = summarise(tmp_path / name, genotype, case, GENE, max_maf=max_maf)
        with pytest.raises(InputError, match="are the same study"):
            combine(pair[0], rerun)


def test_traits_combine_by_name_and_kind(genotypes, tmp_path):
    level = np.random.default_rng(0).normal(size=len(CASE))
    given = [{"LDL": level, "pain": CASE}, {"ldl": level, "pain": level, "tall": CASE}]
    paths = [summarise(tmp_path / str(n), genotypes[n][:8], given[n]) for n in range(2)]
    left_out = [(k, label) for k, label, _ in Meta(list(map(Study, paths))).left_out]
    assert left_out == [(0, "pain"), (1, "pain"), (1, "tall")]
    combine_into(paths, tmp_path / "all")
    table = (tmp_path / "all/genes.tsv").read_text()
    assert table == (tmp_path / "all/traits/LDL/genes.tsv").read_text()
    with pytest.raises(InputError, match=r"No two studies share a trait.*no other study has it"):
        combine(paths[0], summarise(tmp_path / "status", genotypes[1][:8], CASE))


def test_subtypes_whose_folders_are_alike_are_kept_apart(genotypes, tmp_path):
    def study(name, genotype, *labels):
        path = summarise(tmp_path / name, genotype, {"age_50": CASE, "age_50_2": ~CASE})
        pairs = zip(Study(path).about.traits, labels, strict=True)
        return edited(path, path, traits=[trait._replace(label=label) for trait, label in pairs])

    first, second = (own[:8] for own in genotypes)
    paths = [
        study("a", first, "age: <50", "tall"),
        study("b", second, "age: >50", "age: <50"),
        study("c", first[:, ::-1], "Age_>50", "short"),
    ]
    found = Meta(list(map(Study, paths))).traits
    assert [list(trait) for trait in found] == [[0, 1], [1, 2]]
    combine_into(paths, tmp_path / "all")
    assert len(list(tmp_path.glob("all/traits/*/genes.tsv"))) == 2


def test_studies_with_nothing_to_test_still_get_a_report(pair, tmp_path):
    barred = [edited(path, tmp_path / path.name, sites={"mask:rare": np.nan}) for path in pair]
    combine_into(barred, tmp_path / "all")
    assert "No gene could be tested" in (tmp_path / "all/report.html").read_text(encoding="utf-8")
    assert set(pd.read_table(tmp_path / "all/genes.tsv")["status"]) == {"no sites in the mask"}


def test_a_damaged_file_is_refused_or_unharmed(pair, tmp_path):
    whole, path, usual = pair[0].read_bytes(), tmp_path / "damaged", Study(pair[0])
    places = [*range(0, len(whole), 211), *range(len(whole) - 420, len(whole), 3)]
    spoilt = [whole[:n] + bytes([whole[n] ^ 0x11]) + whole[n + 1 :] for n in places]
    refusals = []
    for content in [b"", b"gene\tp\n", whole[:-30], *spoilt]:
        path.write_bytes(content)
        try:
            assert vars(Study(path))["_packed"] == vars(usual)["_packed"]
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) > len(places) / 2
    assert all(text.startswith(f"{path} is damaged or is not") for text in refusals)


def test_a_later_version_is_refused(tmp_path):
    with ZipFile(tmp_path / "later", "w") as archive:
        archive.writestr("study.json", json.dumps({"format": "readtrend summary", "version": 2}))
    with pytest.raises(InputError, match=r"version 2 of the format.*Upgrade"):
        Study(tmp_path / "later")


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/x/a/results/study.summary", "/x/b/out/study.summary"], ["a", "b/out"]),
        (["/x/leeds.summary", "/x/oslo.summary"], ["leeds", "oslo"]),
        (["/x/study.summary", "/x/a/study.summary"], ["study 1", "a"]),
    ],
)
def test_studies_are_named_by_what_sets_their_paths_apart(paths, names):
    assert study_names(list(map(Path, paths))) == names


def test_a_summary_of_release_0_2_0_gives_the_results_of_its_study():
    study = Study(Path(__file__).with_name("version_1") / "study.summary")
    status, ldl = (table.set_index(["gene", "mask"]) for table in Meta([study]).test())
    figures = ["n_sites", "case_carriers", "control_carriers", "odds_ratio", "ltt_p"]
    for mask in "rare", "both":
        found = status.loc[("G2", mask), figures].tolist()
        assert found == pytest.approx([8, 7, 9, 0.75, 0.587], rel=0.05)
    assert ldl.loc[("G1", "rare"), "ltt_p"] == pytest.approx(2.57e-4, rel=0.05)
