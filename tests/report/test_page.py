import pytest
from browser import PHONE, draw_every_figure, opened
from made_up_results import P_VALUES, MadeUpStudy
from markupsafe import Markup
from playwright.sync_api import expect

MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</script><b>bold</b>",
    "=A1&\"{{7*7}}'",
    "<a href='x'>%{x}</a>",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    study = MadeUpStudy(genes=40)
    study.plant("GENE3")
    study.plant_artefact("GENE7")
    study.leave_untested(["GENE9"], "too few carriers")
    study.people.loc[0, ["batch", "duplicate_of"]] = "person00000, case", "person00002"
    study.people.loc[1, "excluded"] = "status is missing"
    return study.write(tmp_path_factory.mktemp("study")) / "report.html"


def listed_genes(page):
    return page.locator("#all-genes td button").all_inner_texts()


def test_no_person_or_path_is_named(report):
    page = report.read_text(encoding="utf-8")
    assert "GENE3" in page
    for private in ["person0", "/secret", str(report.parent)]:
        assert private not in page


def test_first_screen_search_sort_and_gene_view(browser, report):
    with opened(browser, report) as page:
        expect(page.locator("h1")).to_have_text("GENE3 passes the exome-wide threshold")
        expect(page.locator(".facts b")).to_have_text(
            ["100 cases, 99 controls", "39 of 40 genes tested", "P-values look calibrated"]
        )
        for card, gene in [(".card.hit", "GENE3"), (".card.artefact", "GENE7")]:
            expect(page.locator(card)).to_contain_text(gene)
            expect(page.locator(f"{card} .evidence")).to_be_in_viewport(ratio=1)
        draw_every_figure(page)

        page.select_option("#mask", "lof")
        page.click("#all-genes th button:text-is('Gene')")
        assert listed_genes(page) == [f"GENE{n}" for n in range(15)]
        page.click("#next")
        assert listed_genes(page)[0] == "GENE15"
        page.click("#all-genes th button:text-is('Hard calls')")
        assert listed_genes(page)[:2] == ["GENE7", "GENE3"]
        page.click("#all-genes th button:text-is('Hard calls')")
        descending = [
            float(p) for p in page.locator("#all-genes td:nth-child(10)").all_inner_texts()
        ]
        assert descending == sorted(descending, reverse=True)

        page.fill("#search", "too few")
        assert listed_genes(page) == ["GENE9"]
        page.click("#all-genes td button")
        expect(page.locator("#gene-masks tbody tr")).to_have_count(3)
        page.keyboard.press("Escape")
        page.fill("#search", "gene7")
        page.click("#all-genes td button")
        view = page.locator("dialog")
        expect(view).to_contain_text("Errors in one arm")
        expect(view.locator("td.caution")).to_contain_text("8%")
        view.get_by_text("Close").click()
        expect(view).to_be_hidden()

        page.click(".card.hit .more")
        expect(view).to_contain_text("The variant that matters most is chr2:30004:A:G")
        expect(view.locator(".js-plotly-plot")).to_have_count(2)


def test_a_phone_needs_no_sideways_scrolling(browser, report):
    with opened(browser, report, PHONE) as page:
        draw_every_figure(page)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_markup_in_names_stays_text(browser, tmp_path):
    study = MadeUpStudy(genes=MARKUP, masks=MARKUP[:2])
    for name in MARKUP:
        study.plant(name)
    study.genes["chrom"] = study.variants["chrom"] = MARKUP[1]
    study.variants["consequence"] = MARKUP[0]
    study.people["batch"] += MARKUP[1]
    study.people.loc[0, "excluded"] = MARKUP[0]
    study.config = study.config.model_copy(update={"covariates": MARKUP})
    with opened(browser, study.write(tmp_path) / "report.html") as page:
        draw_every_figure(page)
        assert set(listed_genes(page)) == set(MARKUP)
        labels = page.locator("[data-figure=manhattan] .textpoint").all_text_contents()
        assert sorted(labels) == sorted(MARKUP)
        assert page.locator("[data-figure=power] .legendtext").all_text_contents() == sorted(
            MARKUP[:2]
        )
        expect(page.locator("#paragraph")).to_contain_text(MARKUP[2])
        page.fill("#search", "onerror")
        page.locator("#all-genes td button").first.click()
        expect(page.locator("#gene-name")).to_have_text(MARKUP[0])
        assert page.locator("img, a[href=x], b:text-is('bold')").count() == 0


@pytest.mark.parametrize(
    ("untested", "headline"),
    [([], "No gene passes the exome-wide threshold"), (["GENE0"], "No gene could be tested")],
)
def test_one_gene_or_none_makes_sense(browser, tmp_path, untested, headline):
    study = MadeUpStudy(genes=1, masks=["rare"], people=20, sites=1)
    study.leave_untested(untested, "too few carriers")
    with opened(browser, study.write(tmp_path, shards=1) / "report.html") as page:
        draw_every_figure(page)
        expect(page.locator("h1")).to_have_text(headline)
        expect(page.locator(".facts")).to_contain_text("Calibration cannot be judged")
        page.click("#all-genes td button")
        words = set(page.locator("body").inner_text().split())
        assert not words & {"NaN", "nan", "None", "null,", "undefined", "Infinity"}


def test_a_control_mask_alone_makes_sense(browser, tmp_path):
    study = MadeUpStudy(genes=3, masks=["synonymous"], people=20)
    study.plant("GENE1")
    with opened(browser, study.write(tmp_path) / "report.html") as page:
        draw_every_figure(page)
        expect(page.locator("h1")).to_have_text("No gene passes the exome-wide threshold")
        expect(page.locator("#summary .notice")).to_contain_text("GENE1")


def first_screen(study, outdir):
    page = (study.write(outdir) / "report.html").read_text(encoding="utf-8")
    return Markup(page[page.index("<h1>") : page.index('<section id="genes">')]).striptags()


def test_an_inflated_run_casts_doubt_on_its_hits(tmp_path):
    study = MadeUpStudy(genes=100, masks=["rare"])
    study.genes[P_VALUES] **= 3
    study.plant("GENE1")
    text = first_screen(study, tmp_path)
    assert "P-values look inflated" in text
    assert "Check: the whole run looks inflated" in text
    assert "No sign of an artefact" not in text


def test_an_associated_control_casts_doubt_on_its_gene(tmp_path):
    study = MadeUpStudy(genes=3)
    study.plant("GENE1")
    study.plant("GENE1", p=1e-5, mask="synonymous")
    assert "Check: synonymous variants are associated too" in first_screen(study, tmp_path)


@pytest.mark.parametrize(
    ("detectable", "said"),
    [(4, "2 if their odds ratio were 5 0 if their odds ratio were 2"), (None, "Very little")],
)
def test_a_study_without_hits_says_what_it_rules_out(tmp_path, detectable, said):
    study = MadeUpStudy(genes=2)
    study.genes["detectable_or"] = float(detectable or "nan")
    assert said in first_screen(study, tmp_path)
