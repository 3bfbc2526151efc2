"""The results as one HTML page that needs no other file. `gentui.export.page` has what it shares with an export."""

from __future__ import annotations

from gentui.export.page.shell import render
from gentui.suite.reports.page.rows import describe_rows
from gentui.suite.reports.page.sides import sides_of
from gentui.suite.reports.page.summary import describe_summary
from gentui.suite.results.format import ResultsData

_STYLES = ("summary.css", "table.css", "attempt.css")
_SCRIPTS = ("summary.js", "attempt.js", "table.js", "filters.js", "main.js")


def render_page(results: ResultsData, baseline: ResultsData | None = None) -> str:
    """Return the page, which is to be written as UTF-8. `baseline` is the run that `results` was compared with."""
    sides = sides_of(results, baseline)
    content = {
        "summary": describe_summary(results, sides),
        "rows": describe_rows(sides, results.get("comparison")),
    }
    return render("test", content, __name__, [*_STYLES, *_SCRIPTS])
