"""Open a report in a real headless Chromium that is offline."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
PATIENCE_MS = 120_000
"""Long enough for a machine that is busy with other work."""
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def opened(browser, report, viewport=LAPTOP):
    """Yield the page. It must log no error or warning, and ask for nothing but itself."""
    problems = []
    with browser.new_context(offline=True, viewport=viewport) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda r: r.url == report.as_uri() or problems.append(r.url))
        page.goto(report.as_uri())
        yield page
    assert problems == []


def draw_every_figure(page):
    """Figures are drawn as they come into view."""
    for figure in page.locator("main [data-figure]").all():
        figure.scroll_into_view_if_needed()
        figure.locator(".main-svg").first.wait_for()
