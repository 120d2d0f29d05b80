"""The report in Chromium, as its readers use it."""

import re
import shutil
import subprocess
from decimal import Decimal
from xml.etree import ElementTree

import pandas as pd
import pytest
from browser import PHONE, opened
from made_up_results import MadeUpStudy
from playwright.sync_api import expect

MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</script><b>bold</b>",
    "=A1&\"{{7*7}}'+#%20",
    "<a href='x'>{gene}</a>",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    study = MadeUpStudy(genes=40)
    study.plant("GENE3")
    study.plant("GENE39", p=1e-20)
    study.plant_artefact("GENE7")
    study.plant_variant("GENE20")
    study.set("GENE5", odds_ratio=3.247, detectable_or=3.253)
    study.leave_untested(["GENE9"], "too few carriers")
    study.people.loc[1, "excluded"] = "status is missing"
    return study.write(tmp_path_factory.mktemp("study"))


@pytest.fixture
def page(browser, report):
    with opened(browser, report, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


def listed_genes(page):
    return page.locator("#all-genes tbody a").all_inner_texts()


def expect_no_view(page, report):
    """The dialog shuts at once, the address follows, and the title is the last to change."""
    expect(page.locator("dialog")).to_be_hidden()
    expect(page).to_have_url(report.as_uri())
    expect(page).not_to_have_title(re.compile(" · "))


def test_first_screen_search_and_sort(page):
    expect(page.locator(".facts b")).to_have_text(
        ["100 cases, 99 controls", "39 of 40 genes tested", "P-values look calibrated"]
    )
    expect(page.locator(".card h2 a")).to_have_text(["GENE39", "GENE20", "GENE7"])
    expect(page.locator(".card.artefact .evidence")).to_be_in_viewport(ratio=1)

    page.select_option("#mask", "lof")
    page.click("#all-genes th button:text-is('Gene')")
    assert listed_genes(page) == [f"GENE{n}" for n in range(15)]
    page.click("#next")
    assert listed_genes(page)[0] == "GENE15"
    page.click("#all-genes th button:text-is('Hard calls')")
    assert listed_genes(page)[:3] == ["GENE39", "GENE7", "GENE3"]
    page.click("#all-genes th button:text-is('Hard calls')")
    descending = [float(p) for p in page.locator("#all-genes td:nth-child(12)").all_inner_texts()]
    assert descending == sorted(descending, reverse=True)

    page.fill("#search", "too few")
    assert listed_genes(page) == ["GENE9"]
    expect(page.locator("#absent")).to_be_hidden()
    page.fill("#search", "BRCA1")
    expect(page.locator("#absent")).to_have_text("No gene named BRCA1 was in this study.")


def test_views_have_addresses_and_back_closes_them(page, report):
    view = page.locator("dialog")
    page.locator("#all-genes tbody a", has_text="GENE3").nth(1).click()
    expect(page.locator("dialog h2")).to_have_text("GENE3 lof")
    link, scrolled = page.url, page.evaluate("scrollY")
    page.go_back()
    expect_no_view(page, report)
    assert page.evaluate("scrollY") == scrolled

    page.go_forward()
    view.locator("tr", has_text="missense").last.locator("td").first.click()
    expect(view).to_contain_text("Significant through another mask")
    page.keyboard.press("Escape")
    expect_no_view(page, report)
    assert page.evaluate("scrollY") == scrolled

    page.goto("about:blank")
    page.goto(link)
    expect(view).to_contain_text("The variant that matters most is chr2:32076:A:G")
    view.locator("tr", has_text="synonymous").get_by_role("link").click()
    expect(view).to_contain_text("as befits a negative control")
    page.click("#close")
    expect_no_view(page, report)


def test_a_view_opened_just_after_back_stays_open(page, report):
    page.goto(f"{report.as_uri()}#gene=GENE5")
    expect(page.locator("dialog")).to_be_visible()
    # Browsers tell of a dialog's closing a frame late, when the address may have moved on.
    page.evaluate(
        """addEventListener("hashchange", () => {
            location.hash = "gene=GENE7";
            document.querySelector("dialog").dispatchEvent(new Event("close"));
        }, {once: true})"""
    )
    page.evaluate("history.back()")
    expect(page.locator("#gene-name")).to_have_text("GENE7")
    expect(page.locator("dialog")).to_be_visible()
    expect(page).to_have_url(f"{report.as_uri()}#gene=GENE7")


def test_a_view_opened_before_the_page_hears_of_back_closes_onto_the_page(page, report):
    page.goto(f"{report.as_uri()}#gene=GENE5")
    expect(page.locator("dialog")).to_be_visible()
    # popstate comes as the address changes, and hashchange when the browser finds the time.
    page.evaluate(
        """addEventListener("popstate", () => (location.hash = "gene=GENE7"), {once: true});
        history.back()"""
    )
    expect(page.locator("#gene-name")).to_have_text("GENE7")
    page.click("#close")
    expect_no_view(page, report)


def test_the_table_keeps_a_place_taken_while_the_page_loads(page):
    page.click("#next")
    page.evaluate(
        """dispatchEvent(new PageTransitionEvent("pageshow"));
        new Promise((done) => setTimeout(done))"""
    )
    assert page.inner_text("#shown") == "Rows 16 to 30 of 120"


def test_every_view_says_what_was_found_and_what_could_have_been(page, report):
    said = {
        "gene=GENE5&mask=lof": "Not significant.* odds ratio is 3.2 .* odds ratio of 3.3 or more",
        "gene=gene9": "Not tested: too few carriers. No effect .* could have been found",
        "gene=GENE7&mask=lof": "Not significant.* reads point to errors on one strand",
        "gene=GENE20": "1 variant of this gene is significant alone: p.Arg7Ter .in no mask",
        "gene=BRCA1": "No gene of this name was in this study",
        "variant=chr12:200001:A:G": "Significant.* 4.2, with a standard error of 0.56.* 14 of 100",
    }
    for address, sentence in said.items():
        page.goto(f"{report.as_uri()}#{address}")
        page.locator("dialog[open]").wait_for()
        text = " ".join(page.locator("#gene-view").inner_text().split())
        assert re.search(sentence, text), text
        assert ("No check of the reads" in text) == text.startswith("Significant")
        page.go_back()
        expect_no_view(page, report)


def test_box_and_table_agree_after_coming_back(page):
    page.fill("#search", "gene12")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#search")).to_have_value("gene12")
    expect(page.locator("#all-genes tbody a")).to_have_text(["GENE12"] * 3)


def test_cells_are_genes_tsv_rounded_once(page, report):
    genes = pd.read_csv(report.with_name("genes.tsv"), sep="\t", dtype=str).dropna(subset="ltt_p")
    rows = page.evaluate("ranks.map((rank) => [...tableRow(rank).cells].map((c) => c.textContent))")
    columns = """combined_p q_value odds_ratio ci_lower ci_upper case_carriers control_carriers
        ltt_p skat_p cmat_p skato_p acatv_p hard_call_p case_covered control_covered
        detectable_or"""
    for cells, exact in zip(rows, genes[columns.split()].to_numpy(), strict=False):
        printed = re.findall(r"[\d.]+(?:e-\d+)?", " ".join(cells[2:]).replace("%", "e-2"))
        for shown, value in zip(map(Decimal, printed), map(Decimal, exact), strict=True):
            assert abs(shown - value) <= Decimal(5).scaleb(shown.as_tuple().exponent - 1)


def test_the_keyboard_keeps_its_place(page, report):
    page.focus("#next")
    for _ in range(8):
        page.keyboard.press("Enter")
    expect(page.locator("#shown")).to_have_text("Rows 106 to 120 of 120")
    expect(page.locator("#next")).to_be_focused()
    link = page.locator("#all-genes tbody a").first
    link.press("Enter")
    page.locator("#gene-masks a").first.press("Enter")
    expect(page.locator("#gene-name")).to_be_focused()
    page.keyboard.press("Escape")
    expect_no_view(page, report)
    expect(link).to_be_focused()


def test_a_double_click_leaves_the_view_open(page, report):
    for place in [{"x": 1, "y": 5}, {"x": 600, "y": 10}]:
        page.locator("#all-genes tbody tr").nth(4).dblclick(position=place, delay=30)
        page.evaluate("new Promise((done) => setTimeout(done, 100))")
        expect(page.locator("dialog")).to_be_visible()
        page.mouse.click(3, 400)
        expect_no_view(page, report)


def test_on_a_phone(browser, report):
    with opened(browser, report, PHONE, has_touch=True, is_mobile=True) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        box = page.locator(".scroll:has(#all-genes)")
        box.scroll_into_view_if_needed()
        box.evaluate("(box) => (box.scrollLeft = 1000)")
        first = box.locator("tbody th").first
        assert first.inner_text().split() == ["GENE39", "lof"]
        assert 0 <= first.bounding_box()["x"] < 20
        assert "more columns" in box.evaluate("(box) => getComputedStyle(box, '::before').content")

        page.locator("[data-figure=manhattan] [data-open*='GENE39']").tap()
        page.evaluate("new Promise((done) => setTimeout(done, 400))")
        expect(page.locator("#gene-name")).to_have_text("GENE39")
        expect(page.locator("dialog")).to_be_visible()


def test_the_theme_follows_the_reader_but_not_onto_paper(page):
    def lightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"(e) => getComputedStyle(e).{style}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 765

    page.emulate_media(color_scheme="dark")
    assert lightness("body", "backgroundColor") < 0.2 < 0.6 < lightness(".plot text", "fill")
    page.emulate_media(media="print")
    assert lightness(".plot text", "fill") < 0.5 < lightness("body", "backgroundColor")


def test_the_methods_are_copied_with_their_references(page):
    page.get_by_text("Copy with references").click()
    expect(page.locator("#methods [role=status]")).to_have_text("Copied")
    paragraph, *references = filter(
        None, page.evaluate("navigator.clipboard.readText()").split("\n")
    )
    assert paragraph.startswith("We tested 39 genes for association in 100 cases and 99 controls")
    assert sorted(set(re.findall(r"\[\d+\]", paragraph))) == [line[:3] for line in references]


def test_a_saved_figure_is_the_file_in_the_results(page, report):
    for name in ["manhattan", "qq-lof", "ancestry"]:
        with page.expect_download() as download:
            page.click(f"[data-save='{name}.svg']")
        assert download.value.suggested_filename == f"{name}.svg"
        saved, written = download.value.path(), report.parent / "figures" / f"{name}.svg"
        assert ElementTree.canonicalize(from_file=saved) == ElementTree.canonicalize(
            from_file=written
        )


def printed(page, paper, pdf):
    """Each page's words. Poppler leaves out those that lie beyond the paper's edge."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    page.set_viewport_size({"width": 1900, "height": 1000})
    page.pdf(path=pdf, format=paper)
    text = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
    return [" ".join(sheet.split()) for sheet in text.split("\f")[:-1]]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_pdf_has_every_figure_whole_on_one_page(page, paper, tmp_path):
    figures = page.locator("main figure:has(.plot)").evaluate_all(
        """(all) => all.map((figure) =>
            [...figure.querySelectorAll("figcaption small, .plot .w280, .keyed")]
                .flatMap((part) => part.textContent.split(/\\s+/))
                .filter((word) => /^\\w+$/.test(word)))"""
    )
    sheets = printed(page, paper, tmp_path / "report.pdf")
    assert len(figures) == 8
    assert "GENE39" in figures[0]
    for words in figures:
        assert any(all(word in sheet for word in words) for sheet in sheets), words
    assert any("Detectable odds ratio GENE39" in sheet for sheet in sheets)


def test_printing_a_view_prints_that_view(page, tmp_path):
    page.click(".card.hit .more")
    expect(page.locator("dialog")).to_be_visible()
    sheets = printed(page, "A4", tmp_path / "gene.pdf")
    assert len(sheets) <= 2
    for words in ["Variants along the gene", "Likely carrier", "chr22:390001:A:G", "All masks"]:
        assert words in " ".join(sheets)
    assert "Calibration" not in " ".join(sheets)


def test_markup_in_names_stays_text(browser, tmp_path):
    study = MadeUpStudy(genes=MARKUP, masks=MARKUP[:2], people=80)
    for name in MARKUP:
        study.plant(name)
    study.genes["chrom"] = study.variants["chrom"] = MARKUP[1]
    study.variants["consequence"] = study.variants["protein_change"] = MARKUP[0]
    study.people["batch"] += MARKUP[1]
    study.people.loc[0, "excluded"] = MARKUP[0]
    study.settings["covariates"] = MARKUP
    report = study.write(tmp_path)
    with opened(browser, report) as page:
        assert set(listed_genes(page)) == set(MARKUP)
        assert page.locator("figure:has([data-figure=power]) .keyed").all_inner_texts() == sorted(
            MARKUP[:2]
        )
        expect(page.locator("#paragraph")).to_contain_text(MARKUP[2])
        for name in MARKUP:
            page.locator("#all-genes tbody").get_by_role("link", name=name).first.click()
            expect(page.locator("#gene-name")).to_have_text(name)
            expect(page.locator("dialog figure")).to_have_count(2)
            assert page.locator("img, a[href=x], b:text-is('bold')").count() == 0
            page.go_back()
            expect_no_view(page, report)
    drawn = [ElementTree.parse(file).getroot() for file in (tmp_path / "figures").iterdir()]
    assert len(drawn) == 8
    assert {text for root in drawn for text in root.itertext()} > {MARKUP[0]}
