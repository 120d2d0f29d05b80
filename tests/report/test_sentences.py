"""What the page says, and the figures that are written beside it."""

import re
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from made_up_results import P_VALUES, MadeUpStudy, read_summary

from readtrend.report.figures import depth_and_errors
from readtrend.report.traits import write_comparison


def parse(report):
    text = report.read_text(encoding="utf-8").replace("template", "section")
    return BeautifulSoup(text, "html.parser")


def words(page, selector):
    return " ".join(" ".join(part.get_text() for part in page.select(selector)).split())


def small(genes=3, masks=("rare",), **more):
    return MadeUpStudy(genes, masks, **more)


def test_the_checks_count_a_batch_without_reads(tmp_path):
    study = small()
    empty = study.people["batch"] == "North, case"
    study.people.loc[empty, ["mean_depth", "error_rate"]] = 0, np.nan
    page = parse(study.write(tmp_path))
    assert f"far below their batch's {empty.sum()} people" in words(page, "table.compact")
    assert f"Check the quality of {empty.sum()} people." in words(page, ".caution")


def test_no_person_or_path_is_named(tmp_path):
    study = small()
    study.plant("GENE1")
    study.plant_variant("GENE2")
    study.people.loc[0, ["batch", "duplicate_of"]] = "person00000, case", "person00002"
    study.relatives.loc[0] = "person00000", "person00002", 0.5, "duplicate"
    for file in [study.write(tmp_path), *(tmp_path / "figures").iterdir()]:
        assert not re.search(f"person0|{tmp_path}", file.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("untested", "headline"),
    [([], "No gene passes the exome-wide threshold"), (["GENE0"], "No gene could be tested")],
)
def test_one_gene_or_none_makes_sense(tmp_path, untested, headline):
    study = small(1, people=20, sites=1)
    study.leave_untested(untested, "too few carriers")
    page = parse(study.write(tmp_path, shards=1))
    assert words(page, "h1") == headline
    assert "Calibration cannot be judged" in words(page, ".facts")
    assert not re.search(r"\b(nan|inf)\b", str(page.main) + words(page, "[data-mask]"), re.I)


def test_a_control_mask_alone_makes_sense(tmp_path):
    study = small(masks=["silent"])
    study.masks["silent"]["control"] = True
    study.plant("GENE1")
    page = parse(study.write(tmp_path))
    assert words(page, "h1") == "No gene passes the exome-wide threshold"
    assert "GENE1" in words(page, "#summary .notice")


def test_a_founder_allele_is_the_headline(tmp_path):
    study = small(people=50)
    study.plant_variant("GENE1", p=6e-7)
    page = parse(study.write(tmp_path))
    assert words(page, "h1") == "A stop gained variant in GENE1 is significant"
    assert "14 of 25 cases and 0 of 25 controls carry it" in words(page, ".card")
    assert "4.2 ± 0.56" in words(page, "#single-variants")


def test_an_inflated_run_casts_doubt_on_its_hits(tmp_path):
    study = small(100)
    study.genes[P_VALUES] **= 3
    study.plant("GENE1")
    text = words(parse(study.write(tmp_path)), "#summary")
    assert "P-values look inflated" in text
    assert "Check: the whole run looks inflated" in text
    assert "No sign of an artefact" not in text


@pytest.mark.parametrize(("middle", "side"), [(0.2, "above"), (0.9, "below")])
def test_an_odd_lambda_beside_a_clean_verdict_is_explained(tmp_path, middle, side):
    study = small(100)
    study.genes[P_VALUES] = middle
    page = parse(study.write(tmp_path))
    assert "P-values look calibrated" in words(page, ".facts")
    assert re.findall(r"is (\w+) its range", words(page, "#calibration")) == [side]


def test_an_associated_control_casts_doubt_on_its_gene(tmp_path):
    study = small(masks=["lof", "synonymous"])
    study.plant("GENE1")
    study.plant("GENE1", p=1e-5, mask="synonymous")
    assert "Check: synonymous variants are associated too" in words(
        parse(study.write(tmp_path)), ".card"
    )


@pytest.mark.parametrize(
    ("detectable", "said"),
    [(4, "2 if their odds ratio were 5 0 if their odds ratio were 2"), (None, "Very little")],
)
def test_a_study_without_hits_says_what_it_rules_out(tmp_path, detectable, said):
    study = small(2)
    study.genes["detectable_or"] = float(detectable or "nan")
    assert said in words(parse(study.write(tmp_path)), "#summary")


def test_counts_are_of_people_and_never_contradict_the_odds_ratio(tmp_path):
    study = small(4)
    study.genes["combined_p"] = 0.04
    study.set("GENE3", case_carriers=1.0, control_carriers=1.0, odds_ratio=5.0)
    study.set("GENE0", case_carriers=0.49, control_carriers=0.49)
    study.set("GENE1", case_carriers=0.49, control_carriers=3.0, odds_ratio=0.2)
    study.set("GENE2", case_carriers=1.0, control_carriers=3.0, odds_ratio=1.4)
    page = parse(study.write(tmp_path))
    said = ["Nobody's reads clearly show", "0 of 100 cases and 3 of 100 controls", "would mislead"]
    for n, sentence in enumerate([*said, said[-1]]):
        assert sentence in words(page, f"[data-gene=GENE{n}][data-mask] > p")


def test_many_noisy_sites_are_counted_and_hide_no_carrier(tmp_path):
    study = small(sites=80)
    study.plant_artefact("GENE1")
    study.variants.loc[80:157, ["case_error", "control_error"]] = 0.064, 0.001
    page = parse(study.write(tmp_path))
    assert "78 of 80 sites have far more errors in one arm" in words(page, ".card.artefact")
    carriers = (tmp_path / "carriers.tsv").read_text().splitlines()
    carried = {row.split("\t")[2] for row in carriers if row.startswith("GENE1")}
    listed = words(page.select_one("[data-gene=GENE1] table"), "tr > th[title]").split()
    assert set(listed[: len(carried)]) == carried


def test_a_view_shows_the_mark_that_gives_an_artefact_away(tmp_path):
    study = small()
    study.plant_artefact("GENE1")
    marks = parse(study.write(tmp_path)).select("[data-gene=GENE1] table")[1]
    (cell,) = marks.select(".caution")
    assert re.fullmatch(r"[89]\d% / [45]\d%", cell.get_text())
    assert (
        marks.select("thead th")[len(cell.find_previous_siblings())].get_text() == "Reverse strand"
    )


def test_people_left_out_and_checks_not_made_reach_the_first_screen(tmp_path):
    study = small()
    study.people.loc[:4, "excluded"] = "contaminated"
    study.unchecked = {"ancestry": "9 sites are too few"}
    study.people = study.people.drop(columns=["pc1", "pc2"])
    page = parse(study.write(tmp_path))
    assert "5 people left out (contaminated)" in words(page, "#summary")
    assert "Not fully checked: ancestry" in words(page, "#summary")
    assert "Ancestry could not be fully checked: 9 sites are too few." in words(page, "#quality")
    methods = words(page, "#paragraph")
    assert "Kinship and contamination were estimated" in methods
    assert "No covariates were used" in methods
    assert not re.search(r"[a-z)]\.[A-Z]| [.,;]", methods)


def test_masks_annotations_and_sets_are_accounted_for(tmp_path):
    study = small()
    study.set_site("GENE0", **{"class": "lof"})
    study.plant_sets([0.02, 1e-4, np.nan])
    page = parse(study.write(tmp_path))
    assert words(page, "#mask-sites td").endswith("1 11 0 0 0")
    assert "revel lacks 3 of the study's 12 variants" in words(page, "#variants")
    assert "Significant gene sets: PATHWAY_1 PATHWAY_0" in words(page, "#summary")
    assert "2 of 3 sets could be tested" in words(page, "#sets")


def test_traits_have_pages_of_their_own_and_one_together(tmp_path):
    status, ldl = small(), small()
    status.plant("GENE0")
    ldl.plant("GENE2", p=1e-12)
    ldl.make_quantitative("ldl")
    status.write(tmp_path)
    page = parse(ldl.write(tmp_path / "ldl"))
    assert "35 of 200 people carry a variant. Carriers differ by 2.1" in words(page, ".card")
    assert not re.search(
        "cases|controls|odds|PS4", words(page, "#summary, [data-mask], #paragraph")
    )

    folders = {"report.html": tmp_path, "ldl/report.html": tmp_path / "ldl"}
    summaries = {link: partial(read_summary, folder) for link, folder in folders.items()}
    write_comparison(summaries, status.everybody(), tmp_path / "traits.html")
    both = parse(tmp_path / "traits.html")
    assert words(both, "#across-traits tr > :first-child") == "Gene GENE2 GENE0 GENE1"
    assert [link["href"] for link in both.select("[data-finding] a")] == [
        "ldl/report.html#gene=GENE2&mask=rare",
        "report.html#gene=GENE0&mask=rare",
    ]


def test_the_figures_stand_alone_and_put_things_in_their_places(tmp_path):
    study = small(12)
    study.plant("GENE1", p=1e-8)
    study.plant("GENE10", p=1e-16)
    folder = study.write(tmp_path).with_name("figures")
    drawn = {file.stem: ElementTree.parse(file).getroot() for file in folder.iterdir()}
    assert set(drawn) == {"manhattan", "qq-rare", "ancestry", "gene-GENE1-rare", "gene-GENE10-rare"}
    assert {"Components of ancestry", "Cases", "Controls"} < set(drawn["ancestry"].itertext())

    def place(element, x, y):
        return float(element.get(x).rstrip("%")), float(element.get(y))

    plot = drawn["manhattan"]
    dots = {
        dot.get("data-open"): place(dot, "cx", "cy") for dot in plot.iterfind(".//*[@data-open]")
    }
    ticks = {text.text: place(text, "x", "y")[1] - 4 for text in plot.iterfind(".//*[@dx='-6']")}
    (left, low), (right, high) = dots["#gene=GENE1&mask=rare"], dots["#gene=GENE10&mask=rare"]
    assert left < 20 < 80 < right
    heights = np.array([low, high]) - ticks["0"]
    assert 10 * heights / (ticks["10"] - ticks["0"]) == pytest.approx([8, 16], abs=0.02)


def test_a_vanishing_error_rate_is_drawn_as_none():
    def drawn(least):
        people = {"status": ["case"] * 3, "mean_depth": [9, 20, 30], "outlier": [False] * 3}
        return depth_and_errors(people | {"error_rate": [least, 0.002, 0.01]}).svg()

    assert drawn(1e-20) == drawn(0) != drawn(1e-4)


def test_a_test_that_a_mask_lacks_is_not_in_the_legend_of_its_plot(tmp_path):
    study = small(12, ("rare", "both"))
    study.genes.loc[study.genes["mask"] == "both", "hard_call_p"] = np.nan
    folder = study.write(tmp_path).with_name("figures")
    assert "Hard calls" in (folder / "qq-rare.svg").read_text()
    assert "Hard calls" not in (folder / "qq-both.svg").read_text()
