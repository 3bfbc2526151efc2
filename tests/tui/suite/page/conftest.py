from pathlib import Path

import pytest

from gentui.suite.reports.page import render_page
from tests.tui.suite.page.browser import chromium


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as opened:
        yield opened


@pytest.fixture
def show(browser):
    """Opens the page of these results. By the test's end, it must have had no error and asked for no other file."""
    path = Path("report.html").resolve()

    def open(results, baseline=None, **options):
        path.write_text(render_page(results, baseline), encoding="utf-8")
        browser.open(path, **options)
        return browser

    yield open
    assert browser.complaints == []
    assert browser.requests == [path.as_uri()]
