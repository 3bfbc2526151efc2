"""The results as one HTML page that needs no other file.

Python decides what the page says, and hands it over as JSON. The scripts in `assets/` only draw that, always as text
nodes, and draw a test's details only when it is opened.
"""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files
from string import Template

from gentui.suite.reports.page.packing import pack
from gentui.suite.reports.page.rows import describe_rows
from gentui.suite.reports.page.sides import sides_of
from gentui.suite.reports.page.summary import describe_summary
from gentui.suite.results.format import ResultsData

_STYLES = ("theme.css", "summary.css", "table.css", "attempt.css", "trace.css")
# They are joined into one script, so each may use what the others define.
_SCRIPTS = ("elements.js", "summary.js", "trace.js", "attempt.js", "table.js", "filters.js", "main.js")


def render_page(results: ResultsData, baseline: ResultsData | None = None) -> str:
    """Return the page, which is to be written as UTF-8. `baseline` is the run that `results` was compared with."""
    sides = sides_of(results, baseline)
    content = {
        "summary": describe_summary(results, sides),
        "rows": describe_rows(sides, results.get("comparison")),
    }
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        content=pack(content),
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath("assets", name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    """Return the hash by which the Content-Security-Policy allows this style or script, and no other."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"
