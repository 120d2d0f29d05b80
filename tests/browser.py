"""Open a report in a real headless Chromium that is offline."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 740}
PATIENCE_MS = 60_000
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
def opened(browser, report, viewport=LAPTOP, address="", **options):
    """Yield the page. It must log no error or warning, and ask for nothing but local files."""
    problems = []
    with browser.new_context(offline=True, viewport=viewport, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))
        page.goto(report.as_uri() + address)
        yield page
    assert problems == []
